"""Phrases that the terminal and the report share."""

from synth.runs.outcome import Outcome

_ENDINGS = {
    "solved": "Solved after",
    "budget": "The budget ran out after",
    "exhausted": "The learner had nothing left to try after",
    "interrupted": "Interrupted after",
    None: "Unfinished, after",
}


def ending(outcome: Outcome) -> str:
    count = f"{outcome.evaluations:,} evaluation{'s' * (outcome.evaluations != 1)}"
    work = f"{count} in {outcome.seconds:.1f} s"
    only_fits = (outcome.stopped, outcome.verdict) == ("solved", "fits")
    lead = "Fitted the examples after" if only_fits else _ENDINGS[outcome.stopped]
    return f"{lead} {work}. {outcome.remark}".rstrip()


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:z,.5g}"
