"""Checks on arrays from a run folder or a user's learner. Compiled kernels check no index."""

import numpy as np
from numpy.typing import ArrayLike

from synth.contract import Finding, Space, State, Tables
from synth.support.errors import InputError


def into_space(tables: ArrayLike, space: Space) -> Tables:
    """Wrap each number round into its range, so that any integers of the right shape will do."""
    tables = np.asarray(tables)
    if tables.shape[1:] != space.shape or tables.dtype.kind not in "iub":
        raise InputError(
            f"the learner must ask with integers of shape (programs, {space.rows}, "
            f"{space.shape[1]}), not {tables.dtype} of shape {tables.shape}"
        )
    if not space.holds(tables):
        tables = tables % space.sizes[tables[..., 0] % space.actions]
    return np.ascontiguousarray(tables, dtype=np.int32)


def require_in_space(findings: list[Finding | None], space: Space) -> None:
    for finding in filter(None, findings):
        _require_tables("a program", finding.table[None], space)


def require_like(saved: State, fresh: State, space: Space) -> None:
    """A built-in learner's saved arrays are of the kinds that it starts with, and fit the space."""
    for name, model in fresh.items():
        if name not in saved or (saved[name].dtype, saved[name].ndim) != (model.dtype, model.ndim):
            raise ValueError(f"the learner's {name} is missing, or not the right kind of array")
    for name, array in saved.items():
        if array.ndim == 3 and (array.dtype == np.int32 or name == "tables"):
            _require_tables(f"the learner's {name}", array, space)


def _require_tables(label: str, tables: Tables, space: Space) -> None:
    if tables.dtype != np.int32 or tables.ndim != 3 or not space.holds(tables):
        raise ValueError(f"{label} lies outside the target's space")
