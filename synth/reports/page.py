"""A run as one self-contained HTML page."""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from synth.contract import Presentation, with_defaults
from synth.reports import charts
from synth.runs.folder import RESULT, RunFolder
from synth.runs.outcome import Outcome, number
from synth.runs.plan import Budget, Plan, rebuild_target, upgraded
from synth.runs.targets import close
from synth.support.errors import InputError
from synth.support.outputs import write_output
from synth.support.pages import render


def report(run: Path | str, *, out: Path | str | None = None, target: Any = None) -> Path:
    """Write the page, by default as `report.html` in the run folder, and return its path.

    A run that used your own Python shows its target's picture only if given `target` again.
    """
    folder = RunFolder(run)
    plan, outcome = folder.read_plan(), folder.read_outcome()
    path = folder.path / "report.html" if out is None else Path(out)
    if path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} exists and is not an HTML page; choose another name")
    picture = no_picture = description = None
    with ExitStack() as stack:
        if outcome.best and (target is not None or not plan.target.needs_python):
            target = rebuild_target(plan.target, target)
            stack.callback(close, target)
            description = folder.describe(outcome, target)
            with folder.reading(RESULT):
                try:
                    picture = with_defaults(Presentation, target).picture(outcome.best)
                except InputError as refusal:  # As for a closest program that never ends.
                    no_picture = str(refusal)
                outcome = outcome.titled(target)
        elif not outcome.title:  # Version 0.2.0 stored none.
            outcome = replace(outcome, title=f"{plan.target.name}: {outcome.verdict}")
    with folder.reading(RESULT):
        charted = len(outcome.front) > 1 and len(outcome.front[0].costs or ()) > 1
        front = charts.front_chart(outcome) if charted else None
        curve = outcome.draw_curve(with_defaults(Presentation, target).baselines)
    budget = repeating_budget(plan, outcome)
    page = render(
        "synth.reports",
        "report.html",
        number=number,
        plan=plan,
        outcome=outcome,
        description=description,
        picture=picture,
        no_picture=no_picture,
        curve=curve,
        front=front,
        refutations=[event for event in outcome.events if event.event == "refuted"],
        repeat=repeating_command(plan, budget),
        exact=budget.seconds is None,
    )
    write_output(path, page.encode())
    return path


def repeating_budget(plan: Plan, outcome: Outcome) -> Budget:
    """Work repeats exactly where time does not, so count the work wherever that is possible."""
    if not outcome.evaluations:
        return plan.budget
    replay, allowed = max(1, outcome.replay_evaluations), plan.budget.evaluations
    if outcome.stopped in ("solved", "exhausted"):
        return Budget(evaluations=allowed or replay + plan.islands)
    if outcome.stopped == "budget" and outcome.seconds < (plan.budget.seconds or float("inf")):
        return Budget(evaluations=allowed)
    # Islands that were stopped by the clock had each got a different distance.
    return Budget(evaluations=replay) if plan.islands == 1 else plan.budget


def repeating_command(plan: Plan, budget: Budget) -> str:
    limits = {"seconds": budget.seconds, "evaluations": budget.evaluations}
    limits = {name: limit for name, limit in limits.items() if limit is not None}
    if plan.command is None:
        settings = {"learner": upgraded(plan.learner).name, "settings": plan.learner.settings}
        arguments = settings | {"seed": plan.seed, "islands": plan.islands} | limits
        lines = [f"    {name}={value!r},\n" for name, value in arguments.items()]
        return f"synth.search(\n    target,\n{''.join(lines)})"
    kept, words = [], iter(plan.command)
    for word in words:
        flag, has_value, _ = word.partition("=")
        if flag not in ("--out", "--seconds", "--evaluations", "--seed"):
            kept.append(word)
        elif not has_value:
            next(words, None)
    for name, value in ({"seed": plan.seed} | limits).items():
        kept += [f"--{name}", str(value)]
    return shlex.join(kept)
