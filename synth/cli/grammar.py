"""`synth grammar`: check a grammar and show its actions, or learn one from runs."""

import os
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path
from textwrap import indent

from cyclopts import App

from synth.cli.display import show_code
from synth.cli.options import Json
from synth.cli.terminal import notify, print_json, say
from synth.grammar import Grammar
from synth.learning.learn import DEFAULT_LIMIT, learn_grammar
from synth.reports.survey import ActionSurvey, Survey, survey_grammar
from synth.support.errors import InputError
from synth.support.outputs import require_writable, write_output

command = App(name="grammar")


@command.default
def show(
    grammar: str,
    /,
    *,
    signature: str | None = None,
    sketch: str | None = None,
    samples: int = 3,
    seed: int = 0,
    json: Json = False,
) -> int:
    """Check a grammar, and show its actions, the size of its space and some sample programs.

    Args:
        grammar: A grammar file, or a built-in name such as standard, general or sketch.
        signature: Fit it to a task such as "list, int -> bool". Without this it is read as a
            grammar for sorts, unless it extends general.
        sketch: Fit it to each `...` of this file.
        samples: How many random programs to show.
        seed: Chooses them.
    """
    survey = survey_grammar(grammar, signature=signature, sketch=sketch, samples=samples, seed=seed)
    if json:
        print_json(asdict(survey))
    else:
        _show(survey)
    return 0


@command.command
def learn(
    runs: list[Path],
    /,
    *,
    out: Path | None = None,
    extends: str | None = None,
    limit: int = DEFAULT_LIMIT,
    json: Json = False,
) -> int:
    """Write the fragments that recur in solved programs as a new grammar file.

    Args:
        runs: Run folders, all of tasks or all of sorts.
        out: A new file to write. Without this the grammar is printed.
        extends: The grammar to add to. By default it is the one that the runs share.
        limit: The most actions to add, and the most expressions.
    """
    if out:
        if os.path.lexists(out):
            raise InputError(f"{out} exists; choose another name, or remove it first")
        require_writable(out, inputs=())
    learned = learn_grammar(runs, extends=extends, limit=limit)
    for run, why in learned.skipped.items():
        notify(f"Skipped {run}: {why}")
    is_new = bool(learned.actions or learned.expressions)
    if out and is_new:
        write_output(out, learned.text.encode())
    if json:
        parts = Grammar(learned.actions, expressions=learned.expressions).as_data()
        record = {
            "grammar": learned.text,
            "out": str(out) if out and is_new else None,
            "actions": parts["actions"],
            "expressions": parts["expressions"],
            "runs": list(map(str, learned.runs)),
            "skipped": {str(run): why for run, why in learned.skipped.items()},
        }
        print_json(record)
    elif is_new and not out:
        print(learned.text, end="")
    notify(learned.summary + f" Saved in {out}" * bool(out and is_new))
    return 0 if is_new else 1


def _show(survey: Survey) -> None:
    purpose = "sorts" if survey.signature is None else f"tasks of the form {survey.signature}"
    purpose = survey.sketch or purpose
    say((survey.name, "bold"), f": a valid grammar for {purpose}")
    for action in survey.actions:
        _show_action(action)
    if survey.left_out:
        left_out = ", ".join(survey.left_out)
        say(f"\nLeft out, for its types or for want of examples: {left_out}", style="dim")
    if survey.expressions:
        say(("\nCost  Expression", "bold"))
    for one in survey.expressions:
        types = ", ".join(f"{hole}: {own}" for hole, own in one.holes.items())
        say(f"{one.cost:4}  {one.name} = {one.code}  ", (types, "dim"))
    say(("\nLength  Programs", "bold"))
    for length, count in survey.programs.items():
        say(f"{length:6}  {_amount(count)}")
    for number, source in enumerate(survey.samples, 1):
        say((f"\nSample {number}", "bold"))
        show_code(indent(source, "    "))


def _show_action(action: ActionSurvey) -> None:
    ways = f"{_amount(action.expansions)} expansion{'s' * (action.expansions != 1)}"
    path = (f"sandbox: {action.reason}", "yellow") if action.reason else ("compiled", "green")
    say((f"\n{action.name}", "bold"), f"  {ways}, ", path)
    if action.doc:
        say((indent(action.doc.strip(), "  "), "italic"))
    show_code(indent(action.code, "    "))
    alike: dict[str, list[str]] = {}
    for hole, choices in action.holes.items():
        alike.setdefault(", ".join(choices), []).append(hole)
    for listed, holes in alike.items():
        say((f"  {', '.join(holes)}: {listed}", "dim"))


def _amount(count: int) -> str:
    return f"{count:,}" if count < 10**12 else f"{Decimal(count):.1e}"
