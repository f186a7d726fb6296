"""Learners by seeds, on one or more targets, under one budget."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

from synth.contract import Learner, Target
from synth.learners import choose_learner, name_of, setting_named, settings_of
from synth.reports.standings import Comparison, Refusal, Trial
from synth.runs.history import rank
from synth.runs.island import UnsuitedLearner
from synth.runs.start import budget_for, search
from synth.runs.targets import close, copier, target_name
from synth.support.errors import InputError, unknown


@dataclass(frozen=True)
class _Entry:
    """A learner with its settings, on a target."""

    target: str
    label: str
    make_target: Callable[[], Target]
    learner: Learner


def compare(
    targets: Target | Mapping[str, Target],
    learners: Sequence[Learner | str | None] = (None,),
    *,
    seeds: int | Sequence[int] = 10,
    seconds: float | None = None,
    evaluations: int | None = None,
    goal: float | None = None,
    settings: Mapping[str, Any] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Comparison:
    """Run every learner on every target with every seed. Ctrl-C returns the trials so far.

    Args:
        targets: An unused target, or several by name. Each trial gets its own copy.
        learners: As `search` takes them; None is the target's default.
        seeds: How many, counting from 0, or which.
        seconds: Each trial's budget in time.
        evaluations: Each trial's budget in work. With neither, the target's default applies.
        goal: A verified score that counts as solved, for targets that never call a search solved.
        settings: Changes for every learner that has such a setting.
        sweep: Values to try for each of these settings, in every combination.
        workers: Cores for each trial; all of them by default. On Ray a trial has one.
        ray: The address of a Ray cluster to spread the trials over, or "local".
        progress: Called with the number of trials done, and the total.
    """
    if not isinstance(targets, Mapping):
        targets = {target_name(targets): targets}
    seeds = range(seeds) if isinstance(seeds, int) else seeds
    if not (targets and learners and seeds):
        raise InputError("a comparison needs at least one target, one learner and one seed")
    entries = _entries(targets, learners, settings or {}, sweep or {})
    # Seed by seed, so that stopping early still leaves the learners level.
    jobs = [(entry, seed) for seed in seeds for entry in entries]
    play = partial(_trial, seconds, evaluations, goal, 1 if ray else workers)
    trials: list[Trial] = []
    refused: dict[Refusal, None] = {}
    interrupted = False
    with ExitStack() as stack:
        results: Iterator[Trial | Refusal] = map(play, jobs)
        if ray is not None:
            from synth.support.cluster import Cluster

            results = stack.enter_context(Cluster(ray, workers=workers)).map(play, jobs)
        try:
            for done, result in enumerate(results, start=1):
                if isinstance(result, Trial):
                    trials.append(result)
                else:
                    refused[result] = None
                if progress:
                    progress(done, len(jobs))
        except KeyboardInterrupt:
            interrupted = True
    order = [(entry.target, entry.label) for entry in entries]
    trials.sort(key=lambda trial: order.index((trial.target, trial.learner)))
    return Comparison(trials, list(refused), interrupted)


def _entries(
    targets: Mapping[str, Target],
    learners: Sequence[Learner | str | None],
    settings: Mapping[str, Any],
    sweep: Mapping[str, Sequence[Any]],
) -> list[_Entry]:
    entries: dict[tuple[str, str], _Entry] = {}
    known: set[str] = set()
    for name, target in targets.items():
        make_target = copier(target)
        for number, asked_for in enumerate(learners, start=1):
            base = choose_learner(target, asked_for)
            own = {key for key in [*settings, *sweep] if setting_named(base, key)}
            known.update(own, settings_of(base))
            fixed = {key: value for key, value in settings.items() if key in own}
            swept = [[(key, value) for value in sweep[key]] for key in sweep if key in own]
            for choice in product(*swept):
                label = " ".join([name_of(base), *(f"{key}={value}" for key, value in choice)])
                label += f" #{number}" if (name, label) in entries else ""
                learner = choose_learner(target, base, fixed | dict(choice))
                entries[name, label] = _Entry(name, label, make_target, learner)
        close(target)
    for key in [*settings, *sweep]:
        if key not in known:
            raise unknown("setting", key, known)
    return list(entries.values())


def _trial(
    seconds: float | None,
    evaluations: int | None,
    goal: float | None,
    workers: int | None,
    job: tuple[_Entry, int],
) -> Trial | Refusal:
    entry, seed = job
    target = entry.make_target()
    try:
        outcome = search(
            target,
            learner=deepcopy(entry.learner),
            seed=seed,
            seconds=seconds,
            evaluations=evaluations,
            workers=workers,
            until=None if goal is None else lambda best: rank(best)[1] >= goal,
        )
    except UnsuitedLearner as refusal:
        return entry.target, entry.label, str(refusal)
    if outcome.stopped == "interrupted":
        raise KeyboardInterrupt
    return Trial(
        target=entry.target,
        learner=entry.label,
        seed=seed,
        budget="seconds" if budget_for(target, seconds, evaluations).seconds else "evaluations",
        solved=outcome.found and outcome.stopped == "solved",
        stopped=outcome.stopped,
        verdict=outcome.verdict,
        evaluations=outcome.evaluations,
        seconds=outcome.seconds,
        score=outcome.best.score if outcome.best and outcome.found else None,
        curve=outcome.curve,
    )
