"""Starting a search, and taking one up again."""

import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from copy import deepcopy
from pathlib import Path
from typing import Any

from msgspec import structs

from synth.contract import Finding, Learner, SearchDefaults, Target, with_defaults
from synth.learners import choose_learner
from synth.runs.executors import Executor, IslandFactory, LocalExecutor, RayExecutor
from synth.runs.folder import RunFolder, checkpoint_name
from synth.runs.island import Island, IslandPlan
from synth.runs.loop import Search
from synth.runs.outcome import Outcome
from synth.runs.plan import (
    MAX_ISLANDS,
    Budget,
    Plan,
    learner_part,
    library_versions,
    rebuild_learner,
    rebuild_target,
    target_part,
)
from synth.runs.targets import as_target, close, copier
from synth.support.compilation import Clock
from synth.support.errors import InputError
from synth.support.kernels import Cores

DEFAULT_EVALUATIONS = 1_000_000
MAX_WORKERS = 1024


def search(
    target: Target,
    *,
    learner: Learner | str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    seconds: float | None = None,
    evaluations: int | None = None,
    islands: int = 1,
    workers: int | None = None,
    ray: str | None = None,
    out: Path | str | None = None,
    until: Callable[[Finding], bool] | None = None,
    progress: Callable[[Outcome], object] | None = None,
    python: str | None = None,
    command: list[str] | None = None,
    waited: float = 0.0,
) -> Outcome:
    """Search for a program. Ctrl-C stops it and returns the best so far.

    Args:
        target: What to search for. A target learns from its search, so give each a new one.
        learner: A learner, its name or `FILE.py:NAME`. By default, the target's choice.
        settings: Changes to the learner's settings.
        seed: With `evaluations` and `islands`, it fixes the result.
        seconds: The budget in time. With neither budget, the target's default applies.
        evaluations: The budget in work.
        islands: Independent searches that share the budget. The best one is reported.
        workers: Cores to use; all of them by default.
        ray: The address of a Ray cluster to spread the islands over, or "local".
        out: A new or empty folder in which to keep the run.
        until: Stop as solved when this is true of the best verified program.
        progress: Called several times a second with the outcome so far. During a long round
            the calls come from another thread, one at a time.
        python: The `FILE.py:NAME` that the target came from, so that `resume` can check its hash.
        command: The command line to show in the run's report.
        waited: Seconds of start-up before this call, which the search is to make up for.
    """
    clock = Clock(waited)
    as_target(target, repr(target))
    with ExitStack() as stack:
        stack.callback(close, target)
        _require_between("seed", seed, 0, 2**64 - 1)
        _require_between("islands", islands, 1, MAX_ISLANDS)
        chosen = choose_learner(target, learner, settings)
        plan = Plan(
            command=command,
            seed=int(seed),
            islands=islands,
            budget=budget_for(target, seconds, evaluations),
            versions=library_versions() if out is not None else {},
            learner=learner_part(chosen, learner),
            target=target_part(target, python),
        )
        folder = None if out is None else RunFolder(out)
        if folder:
            stack.enter_context(folder.created(plan))
        executor = _executor(stack, target, chosen, _island_plans(plan, until), workers, ray)
        return Search(plan, target, executor, folder, progress, clock).run()


def resume(
    run: Path | str,
    *,
    seconds: float | None = None,
    evaluations: int | None = None,
    target: Any = None,
    learner: Learner | str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    until: Callable[[Finding], bool] | None = None,
    progress: Callable[[Outcome], object] | None = None,
    waited: float = 0.0,
) -> Outcome:
    """Continue the search in a run folder, as `search` would have if it had never stopped.

    `seconds` and `evaluations` replace its budget, and count the work already done. If the run
    used your own Python, give it again as `target` or `learner`: the object, or `FILE.py:NAME`.
    """
    clock, folder = Clock(waited), RunFolder(run)
    with ExitStack() as stack:
        stack.enter_context(folder.opened())
        plan, outcome = folder.read_plan(), folder.read_outcome()
        states = [folder.read_checkpoint(plan, index) for index in range(plan.islands)]
        target = rebuild_target(plan.target, target)
        stack.callback(close, target)
        chosen = rebuild_learner(plan.learner, target, learner)
        folder.describe(outcome, target)
        stored = plan.budget
        if seconds is not None or evaluations is not None:
            plan = structs.replace(plan, budget=budget_for(target, seconds, evaluations))
        if _is_finished(outcome, plan.budget, extended=plan.budget != stored):
            return outcome
        _mention_new_versions(plan)
        plans = _island_plans(plan, until)
        saved = {index: state for index, state in enumerate(states) if state}
        if not (plan.target.needs_python or plan.learner.needs_python):
            # With no code of the user's to blame, a round that fails shows that the arrays misfit.
            factory = IslandFactory(copier(target), chosen)
            for index, state in saved.items():
                with folder.reading(checkpoint_name(index)):
                    factory.try_next_round(plans[index], state)
        executor = _executor(stack, target, chosen, plans, workers, ray)
        for index, state in saved.items():
            with folder.reading(checkpoint_name(index)):
                executor.restore(index, state)
        folder.reopen(plan, outcome)
        earlier = _checked(outcome) if plan.budget.seconds else []
        return Search(plan, target, executor, folder, progress, clock, earlier).run()


def budget_for(target: Target, seconds: float | None, evaluations: int | None) -> Budget:
    if seconds is None and evaluations is None:
        defaults = with_defaults(SearchDefaults, target)
        seconds = defaults.default_seconds
        evaluations = defaults.default_evaluations or (None if seconds else DEFAULT_EVALUATIONS)
    if isinstance(evaluations, float) and evaluations.is_integer():  # As in 1e6.
        evaluations = int(evaluations)
    return Budget(seconds, evaluations)


def _is_finished(outcome: Outcome, budget: Budget, *, extended: bool) -> bool:
    # The budget may have ended the rounds that a good enough program leaves for a better one.
    in_grace = outcome.best is not None and outcome.best.grace_rounds is not None
    if outcome.stopped != "budget" and not (outcome.stopped == "solved" and in_grace and extended):
        return outcome.stopped in ("solved", "exhausted")
    spent = (outcome.seconds, budget.seconds), (outcome.evaluations, budget.evaluations)
    if extended and not any(limit is not None and used >= limit for used, limit in spent):
        return False
    print(
        f"The run has used {outcome.evaluations:,} evaluations and {outcome.seconds:.1f} s. "
        "To go on, give it a larger total with --evaluations or --seconds.",
        file=sys.stderr,
    )
    return True


def _checked(outcome: Outcome) -> list[Finding]:
    """A search that was killed had not yet taken its last look at its programs."""
    is_checked = outcome.stopped and outcome.found
    return [outcome.best, *outcome.front] if is_checked and outcome.best else []


def _mention_new_versions(plan: Plan) -> None:
    now = library_versions()
    if changed := [name for name in now if plan.versions.get(name, now[name]) != now[name]]:
        print(
            f"The run began under another version of {', '.join(changed)}, "
            "so it may not end as an unbroken run would have.",
            file=sys.stderr,
        )


def _island_plans(plan: Plan, until: Callable[[Finding], bool] | None) -> list[IslandPlan]:
    total, islands = plan.budget.evaluations, plan.islands
    shares = [total and (total + islands - 1 - index) // islands for index in range(islands)]
    return [IslandPlan(plan.seed, index, share, until) for index, share in enumerate(shares)]


def _executor(
    stack: ExitStack,
    target: Target,
    learner: Learner,
    plans: list[IslandPlan],
    workers: int | None,
    ray: str | None,
) -> Executor:
    if workers is not None:
        _require_between("workers", workers, 1, MAX_WORKERS)
    if ray is not None:
        from synth.support.cluster import Cluster

        cluster = stack.enter_context(Cluster(ray, workers=workers))
        return RayExecutor(cluster, IslandFactory(copier(target), learner), plans)
    cores = stack.enter_context(closing(Cores(workers)))
    # Taken before the first island has changed its target and learner.
    others = IslandFactory(copier(target), deepcopy(learner)) if len(plans) > 1 else None

    def make(plan: IslandPlan) -> Island:
        if others is None or plan.index == 0:
            return Island(target, learner, plan, cores)
        own = others.make_target()
        stack.callback(close, own)
        return Island(own, deepcopy(others.learner), plan, cores)

    return LocalExecutor(make, plans)


def _require_between(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise InputError(f"{name} must be from {least} to {most}, not {value}")
