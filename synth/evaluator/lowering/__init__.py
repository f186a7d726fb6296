"""From a grammar's syntax trees to bytecode.

`Expressions`, `Loops`, `Calls` and `Statements` each add a part of Python to the one before.
The machine trusts a word to be of the kind that its instruction says, so every operand is asked
for by type. A hole may turn out to be any variable, so nothing assumes that two names differ.
"""
