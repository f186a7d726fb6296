"""What a function has to do, and the inputs that put it to the test.

Start at `specification.py`. Nothing is imported here, so that a user of one part does not wait for
Hypothesis, numpy or Numba on behalf of another.
"""
