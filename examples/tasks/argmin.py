"""A task from properties, which allow several answers: synth run examples/tasks/argmin.py"""

from hypothesis import strategies as st

from synth import Task


def is_a_position(a, result):
    return 0 <= result < len(a)


def holds_the_least(a, result):
    return a[result] == min(a)


task = Task(
    properties=[is_a_position, holds_the_least],
    strategy=st.lists(st.integers(-100, 100), min_size=1, max_size=12),
    returns=int,
)
