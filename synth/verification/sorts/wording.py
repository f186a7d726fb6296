"""A report in words, and as a row of a table."""

from collections.abc import Iterator

from synth.verification.sorts.inputs import SHAPES
from synth.verification.sorts.profile import Profile
from synth.verification.sorts.refutation import Refutation, short_literal
from synth.verification.sorts.report import Report

WIDTH = 400
"""Of a list that is shown. The JSON holds it whole."""
LONGEST_TEST = 2000
MOST_EARLIER_CALLS = 4


def describe(report: Report) -> str:
    """The verdict on the first line, then one labelled fact to a line."""
    style = f"  ({report.style})" if report.style else ""
    facts = [("call", report.call + style)] if report.call else []
    facts += [("order", report.order)] if report.order else []
    facts += _failure(report.failure) if report.failure else _tried(report)
    if report.profile:
        facts += _profile(report.profile)
    facts += [("unmet", f"{name}: {reason}") for name, reason in report.unmet.items()]
    facts += [("note", note) for note in report.notes]
    headline = report.failure.message if report.failure else report.summary
    lines = (f"  {label:<12} {text}" for label, text in facts)
    return "\n".join([f"{report.verdict}: {headline}", *lines])


def cells(report: Report) -> dict[str, object]:
    """What a table shows of a report. None where there is nothing to say."""
    profile = report.profile
    cost = profile.headline if profile else None
    compared = cost if profile and profile.compares else None
    remarks = [f"unmet: {', '.join(report.unmet)}"] if report.unmet else []
    if report.verdict != "passed":
        remarks.append(report.summary)
    if report.only_builtin:
        remarks.append("only calls sorted or list.sort")
    else:
        remarks += (note[0].lower() + note[1:-1].replace("`", "") for note in report.notes)
    if profile and profile.randomized:
        remarks.append("randomized")
    if profile and not profile.compares:
        remarks.append("does not compare")
    return {
        "verdict": report.verdict,
        "function": report.function,
        "style": "in place" if report.style and report.in_place else report.style,
        "longest": None if report.failure else report.longest,
        "stable": {True: "yes", False: "no", None: None}[profile.stable if profile else None],
        "growth": profile.growth if profile else None,
        "length": cost.length if cost else None,
        "comparisons": cost.comparisons if cost else None,
        "times_bound": round(compared.times_bound, 2) if compared else None,
        "writes": cost.writes if cost and cost.writes else None,
        "unmet": ",".join(report.unmet),
        "counterexample": report.counterexample,
        "remarks": "; ".join(remarks),
    }


def _failure(failure: Refutation) -> Iterator[tuple[str, str]]:
    for values in failure.earlier[:MOST_EARLIER_CALLS]:
        yield "first call", short_literal(values, WIDTH)
    if more := len(failure.earlier[MOST_EARLIER_CALLS:]):
        yield "", f"and {more:,} more"
    yield "input", short_literal(failure.input, WIDTH)
    if failure.output is not None:
        yield "output", short_literal(failure.output, WIDTH)
    yield "expected", short_literal(failure.expected, WIDTH)
    if len(failure.test) > LONGEST_TEST:
        yield "test", "too long to show; --json has it, as failure.test"
    elif failure.test:
        yield "test", failure.test


def _tried(report: Report) -> Iterator[tuple[str, str]]:
    shapes: dict[int, list[str]] = {}
    label = "tried"
    for tried in report.tried:
        if tried.check in SHAPES:
            shapes.setdefault(tried.longest, []).append(tried.check)
            continue
        of = "" if tried.lists == tried.planned else f" of {tried.planned:,}"
        yield label, f"{tried.check}: {tried.lists:,}{of} lists, up to length {tried.longest:,}"
        label = ""
    for longest, names in sorted(shapes.items()):
        yield label, f"{', '.join(names)}: up to length {longest:,}"


def _profile(profile: Profile) -> Iterator[tuple[str, str]]:
    if witness := profile.witness:
        order = f"{short_literal(witness.origins)} from {witness.call}"
        given = short_literal(witness.input)
        yield "stable", f"no: the elements of {given} come out in the order {order}"
    else:
        yield "stable", "yes" if profile.stable else "cannot be told from its output"
    growths = (
        f"{growth or 'not measured'} on {shape}" for shape, growth in profile.growths.items()
    )
    yield "growth", ", ".join(growths)
    if profile.randomized:
        yield "randomized", "its work on one list changes from run to run, as with random pivots"
    if worst := profile.worst:
        counts = f"{worst.cost.comparisons:,} comparisons and {worst.cost.steps:,} steps"
        yield "worst input", f"{worst.shape}, {counts}: {short_literal(worst.input)}"
    if not (cost := profile.headline):
        return
    where = f"on a shuffle of {cost.length:,}"
    if profile.compares:
        yield "comparisons", f"{cost.comparisons:,} {where}, {cost.times_bound:.2f} times log2(n!)"
    else:
        yield (
            "comparisons",
            f"it does not sort by comparing elements ({cost.comparisons:,} {where})",
        )
    if cost.writes:
        yield "writes", f"{cost.writes:,} {where}"
