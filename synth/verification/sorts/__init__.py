"""Is a sort right, and what does it cost? Start at `verify.py`."""
