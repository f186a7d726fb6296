"""From a sort's source to a report on it."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from sandbox import Sandbox
from synth.source.cutting import global_reads
from synth.source.syntax import parse
from synth.support.errors import InputError, unknown
from synth.verification.sorts.domains import DOMAINS, Elements, Values
from synth.verification.sorts.examine import Examination
from synth.verification.sorts.inputs import EFFORTS, SHAPES, TINY, Effort
from synth.verification.sorts.inside.records import ITEM
from synth.verification.sorts.layouts import lay_out, spelled
from synth.verification.sorts.locating.locate import Located, locate
from synth.verification.sorts.locating.probing import probe
from synth.verification.sorts.locating.questions import not_taken_for_sort, range_in_doubt
from synth.verification.sorts.networks import verify_network
from synth.verification.sorts.profile import GROWTH, Cost, Profile, measure, take_profile
from synth.verification.sorts.refutation import Refutation, explain
from synth.verification.sorts.report import Report, Tried, summarize
from synth.verification.sorts.shrink import FailingCalls
from synth.verification.sorts.subject import EXHAUSTED, Subject

REQUIREMENTS = "stable", "in-place", "nlogn"
EffortName: TypeAlias = Literal["full", "light"]


def verify_sort(
    source: str,
    *,
    function: str | None = None,
    elements: Elements = "ints",
    reverse: bool = False,
    key: str | None = None,
    require: str | Iterable[str] = (),
    effort: EffortName = "full",
    profile: bool | None = None,
    seed: int = 0,
    sandbox: Sandbox | None = None,
) -> Report:
    """Check a sort in the sandbox, or prove a comparator network.

    Args:
        source: The text of a Python file, or a network as pairs of wires.
        function: `name`, `Class.method`, or a call such as `qsort(a, 0, len(a))`. Needed only
            where the file holds several sorts.
        elements: What the lists hold.
        reverse: Expect descending order.
        key: Source of the function by which the output must be in order, such as
            `lambda r: r["age"]`. Needed only where that cannot be told from the sort.
        require: Any of `stable`, `in-place` and `nlogn`.
        effort: `light` has fewer and shorter lists.
        profile: Measure cost and stability. By default, at full effort only.
        seed: Chooses the random lists.
        sandbox: One to share between calls. Its limits are not used.

    Raises:
        InputError: It is unclear which function is the sort, or the sandbox refuses it.
    """
    required = parse_requirements(require)
    if effort not in EFFORTS:
        raise unknown("effort", effort, EFFORTS)
    if not isinstance(source, str):
        raise InputError(
            f"source must be the text of a file, not {type(source).__name__}; "
            "assert_sorts takes a path or a function"
        )
    if profile is None:
        profile = effort == "full"
    profiled = profile or bool({"stable", "nlogn"} & set(required))
    report = verify_network(source, function, reverse=reverse)
    if report is None:
        with locate(
            source,
            function,
            elements=elements,
            reverse=reverse,
            key=key,
            seed=seed,
            sandbox=sandbox,
        ) as found:
            report = _verify(found, EFFORTS[effort], profiled, worst_case="nlogn" in required)
    if report.failure:
        return report
    unmet = {name: reason for name in required if (reason := _shortfall(name, report))}
    return replace(report, unmet=unmet)


def profile_sort(source: str, *, seed: int = 0, sandbox: Sandbox | None = None) -> Profile:
    """The profile alone, of a sort of integers that is known to be right."""
    with locate(source, seed=seed, sandbox=sandbox) as found:
        return take_profile(found.subject, cpu_s=30)


def measure_cost(
    source: str,
    length: int,
    *,
    shape: str = "random",
    steps: int = 50_000_000,
    seed: int = 0,
    sandbox: Sandbox | None = None,
) -> Cost | None:
    """The work of sorting one list. None if it comes out wrong or takes more than `steps`."""
    if shape not in SHAPES:
        raise unknown("shape", shape, SHAPES)
    if length < 2:
        raise InputError(f"length must be at least 2, not {length}")
    with locate(source, seed=seed, sandbox=sandbox) as found:
        costs = measure(found.subject, shape, [length], steps=steps, cpu_s=10 + steps * 5e-6)
    return costs[0] if costs else None


def parse_requirements(require: str | Iterable[str]) -> list[str]:
    words = ",".join([require] if isinstance(require, str) else require).lower().split(",")
    names = [word.strip() for word in words if word.strip()]
    for name in names:
        if name not in REQUIREMENTS:
            raise unknown("requirement", name, REQUIREMENTS)
    return names


def _verify(found: Located, effort: Effort, profiled: bool, *, worst_case: bool) -> Report:
    subject = found.subject
    examination = Examination(subject, effort)
    example = examination.run()
    report = _report(found.name, examination, example)
    if example and report.failure:
        report = replace(report, notes=tuple(_hints(report.failure, example.values, subject)))
        # It fails on particular values and not on their order, and the field may never hold those.
        if found.range_is_guessed and example.values != subject.domain.plainest(example.values):
            raise range_in_doubt(report, subject)
    else:
        report = _with_other_arguments(report, found, effort)
    if report.failure and not found.refutable:
        raise not_taken_for_sort(report, subject, found.others)
    if report.failure:
        return report
    # The five parts of a profile share what the checks left, and half as much again.
    share_s = max((1.5 * effort.cpu_s - subject.spent_s) / 5, 0.15)
    profile = take_profile(subject, cpu_s=share_s, worst_case=worst_case) if profiled else None
    uses_builtin = _uses_builtin(subject)
    only_builtin = uses_builtin and _leaves_all_to_builtin(subject)
    notes = {
        "It only calls `sorted` or `list.sort`.": only_builtin,
        "It calls `sorted` or `list.sort` along the way.": uses_builtin and not only_builtin,
        "For some lists it returns None.": (
            subject.style.known and subject.style.reading == "either" and not examination.returns
        ),
        f"Not checked: {', '.join(found.callers)}.": bool(found.callers),
    }
    return replace(
        report,
        profile=profile,
        only_builtin=only_builtin,
        notes=(*(note for note, holds in notes.items() if holds), *report.notes),
    )


def _report(name: str, examination: Examination, example: FailingCalls | None) -> Report:
    style = examination.subject.style
    in_place = style.reading == "argument" or (style.reading == "either" and examination.in_place)
    returns = style.reading == "result" or (style.reading == "either" and examination.returns)
    known = style.known or examination.longest >= 2
    report = Report(
        "passed",
        _passed(examination),
        name,
        examination.subject.call,
        _style(in_place, returns, style.lazy) if known else None,
        in_place=in_place,
        returns=returns,
        longest=examination.longest,
        tried=tuple(examination.tried),
        order=_order(examination.subject),
    )
    if not example:
        return report
    failure = explain(example, examination.subject)
    report = replace(report, summary=summarize(failure), failure=failure)
    if example.attempt.fault in EXHAUSTED and len(failure.input) > TINY:
        return replace(report, verdict="stalled", stalled_on=len(failure.input))
    return replace(report, verdict="refuted")


def _with_other_arguments(report: Report, found: Located, effort: Effort) -> Report:
    """The report of the first other key or order that fails, or else this one with them added."""
    name, subject, light = found.name, found.subject, replace(EFFORTS["light"], cpu_s=effort.cpu_s)
    on_records = _on_records(subject)
    for variant in *found.by_other_fields, *subject.variants(), *on_records:
        probed = probe(name, variant)
        if variant in on_records and not probed.sorts:
            continue  # It may be meant for plain elements only.
        if found.by_other_fields and variant.form.takes_key and not probed.finishes:
            continue  # Its `key` is the name of a field.
        examination = Examination(probed.subject, light)
        other = _report(name, examination, examination.run())
        if other.failure:
            return other
        lists = sum(tried.lists for tried in other.tried)
        tried = Tried(probed.subject.call, lists, lists, other.longest)
        report = replace(report, tried=(*report.tried, tried))
    return report


def _on_records(subject: Subject) -> list[Subject]:
    """Dicts have no order of their own, on which a sort could fall back when keys are equal."""
    if subject.key or not subject.form.takes_key:
        return []
    field = ((ITEM, "key"),)
    layout = lay_out(field, [field], classes={})
    return [replace(subject, layout=layout, key=f"lambda r: {spelled(field)}", spent_s=0)]


def _order(subject: Subject) -> str | None:
    """Where the call does not show it."""
    if not subject.key or subject.form.takes_key:
        return None
    return f"{'descending' if subject.reverse else 'ascending'} by {subject.key}"


def _passed(examination: Examination) -> str:
    count = sum(tried.lists for tried in examination.tried)
    first = examination.tried[0]
    complete = TINY if first.lists == first.planned else max(first.longest - 1, 0)
    elements = "records" if examination.subject.layout else examination.subject.domain.name
    return (
        f"{count:,} lists of {elements}: every ordering of up to "
        f"{complete}, and lengths up to {examination.longest:,}"
    )


def _style(in_place: bool, returns: bool, lazy: bool) -> str:
    if in_place:
        return "in place and returns it" if returns else "in place"
    return "yields" if lazy else "returns a list"


def _hints(failure: Refutation, values: Values, subject: Subject) -> Iterator[str]:
    """Whether the sort may be right for another order or other elements than were asked for."""

    def sorts(other: Subject, values: Values) -> bool:
        return not other.run([values], steps=1_000_000, cpu_s=0.3).fault

    domain = subject.domain
    sample = domain.from_ranks([2, 0, 3, 1, 4])
    opposite = replace(subject, reverse=not subject.reverse)
    if failure.kind == "unordered" and not subject.form.takes_order and sorts(opposite, sample):
        yield "It seems to sort the other way; " + (
            "leave out --reverse." if subject.reverse else "if that is meant, pass --reverse."
        )
    if failure.kind == "unordered" and subject.style.reading == "argument":
        unsorted = subject.run([sample], steps=1_000_000, cpu_s=0.3)
        if unsorted.detail == subject.filled(sample):
            yield "It gives back no list, and leaves the one that it was given as it was."
    unnatural = domain.name == "ints" and not all(map(DOMAINS["naturals"].holds, values))
    naturals = [domain.plainest(values), [*DOMAINS["naturals"].awkward] * 2]
    if unnatural and all(sorts(subject, each) for each in naturals):
        yield "If it is meant for small natural numbers only, pass --elements naturals."


def _uses_builtin(subject: Subject) -> bool:
    nodes = list(ast.walk(subject.module))
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    calls_sorted = "sorted" in global_reads(parse(subject.code.text)) - functions
    return calls_sorted or any(
        isinstance(node, ast.Attribute)
        and node.attr == "sort"
        and ast.unparse(node.value) not in ("self", "cls", *subject.call.split("(")[0].split("."))
        for node in nodes
    )


def _leaves_all_to_builtin(subject: Subject) -> bool:
    """Its own code makes a pass or two at most, and it compares as often as a whole sort does."""
    length = 256
    costs = measure(subject, "random", [length], steps=3 * length, cpu_s=0.5)
    return any(cost.steps < 10 or cost.times_bound > 0.95 for cost in costs)


def _shortfall(requirement: str, report: Report) -> str | None:
    profile = report.profile
    if requirement == "in-place":
        return None if report.in_place else "it does not sort the list that it is given"
    if profile is None:
        return "that is not measured for a network"
    if requirement == "stable":
        if profile.witness:
            witness = profile.witness
            return f"equal elements of {witness.input} change places in {witness.call}"
        return None if profile.stable else "its output does not show which equal element is which"
    if profile.growth is None:
        return "it is too slow to measure"
    shape, growth = max(
        ((shape, growth) for shape, growth in profile.growths.items() if growth),
        key=lambda pair: list(GROWTH).index(pair[1]),
    )
    return None if growth in ("n", "n log n") else f"its work grows as {growth} on {shape} input"
