"""From the syntax trees of a sketch and a grammar to bytecode.

`Values`, `Expressions`, `Conditions`, `Assignments`, `Loops`, `Calls`, `Containers`, `Functions`
and `Statements` each add a part of Python to the one before, and `Written` adds what only a
sketch's written part has.

The machine trusts a word to be of the kind that its instruction says, so every operand is asked
for by type. A hole may turn out to be any variable, so nothing assumes that two names differ.
"""
