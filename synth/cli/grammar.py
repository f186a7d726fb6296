"""`synth grammar`: check a grammar, and show its actions."""

import json as json_format
from dataclasses import asdict
from decimal import Decimal
from textwrap import indent

from synth.cli.display import say, show_code
from synth.reports.survey import ActionSurvey, Survey, survey_grammar


def command(
    grammar: str,
    /,
    *,
    signature: str | None = None,
    samples: int = 3,
    seed: int = 0,
    json: bool = False,
) -> int:
    """Check a grammar, and show its actions, the size of its space and some sample programs.

    Args:
        grammar: classic, standard, primitive, general, or a grammar file.
        signature: Fit it to a task such as "list, int -> bool". Without this it is read as a
            grammar for sorts, unless it extends general.
        samples: How many random programs to show.
        seed: Chooses them.
        json: Print one JSON object.
    """
    survey = survey_grammar(grammar, signature=signature, samples=samples, seed=seed)
    if json:
        print(json_format.dumps(asdict(survey)))
    else:
        _show(survey)
    return 0


def _show(survey: Survey) -> None:
    purpose = "sorts" if survey.signature is None else f"tasks of the form {survey.signature}"
    say((survey.name, "bold"), f": a valid grammar for {purpose}")
    for action in survey.actions:
        _show_action(action)
    if survey.left_out:
        say(
            (
                f"\nLeft out, for its types or for want of examples: {', '.join(survey.left_out)}",
                "dim",
            )
        )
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
