"""A task from a reference function: synth run examples/tasks/leaders.py"""

from hypothesis import strategies as st

from synth import Task


def leaders(a):
    """The elements that are no smaller than any to their right."""
    return [x for i, x in enumerate(a) if x == max(a[i:])]


task = Task(leaders, st.lists(st.integers(-100, 100), max_size=12))
