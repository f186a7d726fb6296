"""The compiled machine, which links programs from a grammar's bytecode and runs them.

It has registers and a heap. Every index is checked, and every loop turn, cell and scan is paid
for, so no table can make it read astray or run for ever. What it cannot do exactly as CPython
does, it declines.
"""
