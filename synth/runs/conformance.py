"""Checks that a learner or a target keeps the contract. Run them in your own tests.

Each plays a few rounds several ways, and requires every way to give the same record.
"""

from collections.abc import Callable
from contextlib import closing
from copy import deepcopy
from typing import Any, get_args

import numpy as np

from synth.contract import (
    Batch,
    Finding,
    Improving,
    Learner,
    Proposal,
    Resumable,
    Space,
    Target,
    Turn,
    Verdict,
)
from synth.learners import LEARNERS, choose_learner, name_of
from synth.runs.bounds import into_space
from synth.runs.codec import as_plain, from_npz, to_npz
from synth.runs.island import next_proposal
from synth.runs.targets import as_target, close, copier
from synth.support.errors import InputError
from synth.support.kernels import Cores

SPACES = [
    Space(6, np.array([[1, 1], [3, 1], [2, 4], [5, 5]], dtype=np.int32), blocks=(1,)),
    Space(9, np.ones((5, 0), dtype=np.int32), sequence=False),
]

_AXES = {"tables": 3}
_AXES |= dict.fromkeys(["errors", "costs", "steps", "rewards"], 2)
_AXES |= dict.fromkeys(["scores", "fingerprints", "promising"], 1)


class ContractError(AssertionError):
    """A learner or a target breaks the contract, in the way that the message says."""


def check_learner(learner: Learner | str, *, rounds: int = 8) -> None:
    """Raise `ContractError` unless the learner asks well-formed tables, draws randomness only from
    the generator that it is given, starts afresh, and resumes exactly from its snapshot.

    It is tried on both kinds of space, and may refuse one of them by raising `InputError`.
    """
    unused = choose_learner(None, learner)
    refusals = []
    for space in SPACES:
        try:
            deepcopy(unused).start(space, np.random.default_rng(0))
        except InputError as refusal:
            refusals.append(str(refusal))
        else:
            _check_learner_on(space, unused, rounds)
    _require(len(refusals) < len(SPACES), f"it refuses every space: {'; '.join(refusals)}")


def check_target(target: Target, *, rounds: int = 4, batch: int = 16) -> None:
    """Raise `ContractError` unless the target scores, renders and verifies any table in due form,
    gives the same results on any number of cores, and resumes exactly from its snapshot.

    Give it an unused target: it works on copies, made as a run folder would make them.
    """
    _attempt(lambda: as_target(target, repr(target)), "it lacks the core of the contract")
    space = target.space
    _require(isinstance(space, Space), "its `space` is not a synth.Space")
    _require(space.rows > 0 and space.actions > 0, "its space is empty")
    _require(bool((space.choices > 0).all()), "each of `space.choices` must be at least 1")
    make = copier(target)

    def play(subject: Target, numbers: range, workers: int = 1) -> list[Any]:
        with closing(Cores(workers)) as cores:
            turns = (Turn(number, np.random.default_rng(number), cores) for number in numbers)
            return [_target_round(subject, turn, batch) for turn in turns]

    subjects = first, second, third = make(), make(), make()
    try:
        record = play(first, range(rounds))
        half = rounds // 2
        again = play(second, range(half), workers=3)
        _require(again == record[:half], _UNREPEATABLE + ", and ignore the number of cores")
        _carry_over(second, third)
        _require(play(third, range(half, rounds)) == record[half:], _FORGETFUL)
    finally:
        for subject in subjects:
            close(subject)


_UNREPEATABLE = "the same seed gave different results; draw only from the generator that is given"
_FORGETFUL = "it does not resume exactly; `snapshot` and `restore` must carry all of its state"


def _check_learner_on(space: Space, unused: Learner, rounds: int) -> None:
    def started(learner: Learner) -> Learner:
        learner.start(space, np.random.default_rng(0))
        return learner

    def play(learner: Learner, numbers: range) -> list[Any]:
        return [_learner_round(learner, space, number) for number in numbers]

    first, half = started(deepcopy(unused)), rounds // 2
    record = play(first, range(rounds))
    second = started(deepcopy(unused))
    _require(play(second, range(half)) == record[:half], _UNREPEATABLE)
    _carry_over(second, third := started(deepcopy(unused)))
    _require(play(third, range(half, rounds)) == record[half:], _FORGETFUL)
    forgot = play(started(first), range(half)) == record[:half]
    _require(forgot, "`start` does not forget the search before")


def _learner_round(learner: Learner, space: Space, number: int) -> object:
    rng = np.random.default_rng(number + 1)
    if (proposal := next_proposal(learner, rng)) is None:
        return None
    tables = _attempt(lambda: into_space(proposal.tables, space), "`ask` must give tables")
    if name_of(learner) in LEARNERS:  # The loop takes these on trust.
        _require(np.array_equal(tables, proposal.tables), "it asked a table outside the space")
    floors = proposal.floors
    _require(floors is None or floors.shape == (len(tables),), "`floors` needs one per table")
    asked_for = tables.tobytes(), None if floors is None else floors.tobytes(), proposal.improve

    if proposal.meanwhile:
        proposal.meanwhile()
    errors = np.abs(tables.sum(axis=2) - np.arange(space.rows) % 4).astype(np.float32)
    costs = np.column_stack([(tables[..., 0] > 0).sum(axis=1), errors.sum(axis=1)])
    fingerprints = errors.astype(np.uint64) @ 31 ** np.arange(space.rows, dtype=np.uint64)
    batch = Batch(tables, -costs[:, 1], errors, costs, fingerprints, stale=number % 3 == 2)
    learner.tell(batch, rng)
    return asked_for


def _target_round(target: Target, turn: Turn, count: int) -> object:
    space = target.space
    improve = target.improve if isinstance(target, Improving) and turn.number % 2 else None
    proposal = Proposal(space.sample(count, turn.rng), improve=3 if improve else 0)
    batch = (improve or target.score)(proposal, turn)
    _require(isinstance(batch, Batch), "scoring must return a synth.Batch")
    for name, dimensions in _AXES.items():
        if (array := vars(batch)[name]) is not None:
            fits = isinstance(array, np.ndarray) and (array.ndim, len(array)) == (dimensions, count)
            _require(fits, f"`Batch.{name}` must be an array of {dimensions} axes, a table each")
    _require(bool(np.isfinite(batch.scores).all()), "every score must be finite")
    _require(batch.promising is None or batch.promising.dtype == bool, "`promising` must be bool")
    inside = np.array_equal(into_space(batch.tables, space), batch.tables)
    _require(inside, "it gave back a table outside its own space")

    sources = [target.render(table) for table in batch.tables]
    for source in sources:
        _attempt(lambda text=source: compile(text, "<render>", "exec"), "`render` must give Python")
    finding = target.verify(batch.tables[batch.scores.argmax()], turn)
    verdicts = get_args(Verdict)
    _require(
        isinstance(finding, Finding) and finding.verdict in verdicts,
        f"a verdict is one of {verdicts}",
    )
    _require(finding.table.shape == space.shape, "a finding's table must have the space's shape")
    return as_plain([batch, sources, finding])


def _carry_over(used: object, fresh: object) -> None:
    """Through the bytes of a checkpoint."""
    if isinstance(used, Resumable) and isinstance(fresh, Resumable):
        saved = _attempt(lambda: to_npz(used.snapshot()), "`snapshot` must give arrays of numbers")
        fresh.restore(from_npz(saved))


def _attempt(action: Callable[..., Any], rule: str) -> Any:
    try:
        return action()
    except (SyntaxError, TypeError, ValueError) as error:
        raise ContractError(f"{rule}: {error}") from error


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise ContractError(complaint)
