"""Which function of a file is its sort, how to call it, and on what. Start at `locate.py`."""
