"""From a sort's source to a report on it."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from sandbox import Sandbox
from synth.errors import InputError, unknown
from synth.verification.domains import DOMAINS, LARGEST_NATURAL, Elements, Values
from synth.verification.examine import Examination
from synth.verification.failure import Failure, explain
from synth.verification.inputs import EFFORTS, SHAPES, TINY
from synth.verification.locate import locate
from synth.verification.networks import verify_network
from synth.verification.profile import GROWTH, Cost, Profile, measure
from synth.verification.profile import profile as take_profile
from synth.verification.report import Report, summarize
from synth.verification.source import global_reads
from synth.verification.subject import Subject, borrowed

REQUIREMENTS = "stable", "in-place", "nlogn"
EffortName: TypeAlias = Literal["full", "light"]

NOT_A_LIST_SORT = {
    r"'list' object has no attribute '(next|val|head|keys|items|values)'": "does not take a list",
    r"'int' object has no attribute '(lower|upper|casefold)'": "needs --elements strings",
    r"^raises EOFError": "reads standard input, so it cannot be checked on a list alone",
}
"""Failures on the first few lists that say nothing of whether it sorts."""


def verify_sort(
    source: str,
    *,
    function: str | None = None,
    elements: Elements = "ints",
    reverse: bool = False,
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
        require: Any of `stable`, `in-place` and `nlogn`.
        effort: `light` has fewer and shorter lists, for use inside a search.
        profile: Measure cost and stability. By default, at full effort only.
        seed: Chooses the random lists.
        sandbox: One to share between calls. Its limits are not used.

    Raises:
        InputError: The source holds no sort or several, or the sandbox refuses it.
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
        with borrowed(sandbox) as box:
            name, subject = locate(
                source, function, elements=elements, reverse=reverse, seed=seed, sandbox=box
            )
            report = _verify(name, subject, effort, profiled)
    if report.failure:
        return report
    unmet = {name: reason for name in required if (reason := _shortfall(name, report))}
    return replace(report, unmet=unmet)


def profile_sort(source: str, *, seed: int = 0, sandbox: Sandbox | None = None) -> Profile:
    """The profile alone, of a sort of integers that is known to be right."""
    with borrowed(sandbox) as box:
        _, subject = locate(source, seed=seed, sandbox=box)
        return take_profile(subject, cpu_s=30)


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
    with borrowed(sandbox) as box:
        _, subject = locate(source, seed=seed, sandbox=box)
        costs = measure(subject, shape, [length], steps=steps, cpu_s=10 + steps * 5e-6)
    return costs[0] if costs else None


def parse_requirements(require: str | Iterable[str]) -> list[str]:
    words = ",".join([require] if isinstance(require, str) else require).lower().split(",")
    names = [word.strip() for word in words if word.strip()]
    for name in names:
        if name not in REQUIREMENTS:
            raise unknown("requirement", name, REQUIREMENTS)
    return names


def _verify(name: str, subject: Subject, effort: str, profiled: bool) -> Report:
    examination = Examination(subject, EFFORTS[effort])
    example = examination.run()
    report = Report(
        "passed",
        _passed(examination),
        name,
        subject.call,
        _style(examination),
        longest=examination.longest,
        stalled_on=examination.stalled_on,
        tried=tuple(examination.tried),
    )
    if example:
        failure = explain(example, subject)
        for symptom, reason in NOT_A_LIST_SORT.items():
            if len(failure.input) <= 2 and re.search(symptom, failure.message):
                raise InputError(f"{name} {reason}: it {failure.message}")
        hints = tuple(_hints(failure, subject))
        return replace(
            report, verdict="refuted", summary=summarize(failure), failure=failure, notes=hints
        )
    # The five parts of a profile share what the checks left, and half as much again.
    share_s = max((1.5 * EFFORTS[effort].cpu_s - subject.spent_s) / 5, 0.15)
    profile = take_profile(subject, cpu_s=share_s) if profiled else None
    uses_builtin = _uses_builtin(subject)
    only_builtin = uses_builtin and _leaves_all_to_builtin(subject)
    notes = {
        "It only calls `sorted` or `list.sort`.": only_builtin,
        "It calls `sorted` or `list.sort` along the way.": uses_builtin and not only_builtin,
        "For some lists it returns None.": (
            subject.style.known and subject.style.reading == "either" and not examination.returns
        ),
    }
    return replace(
        report,
        profile=profile,
        only_builtin=only_builtin,
        notes=tuple(note for note, holds in notes.items() if holds),
    )


def _passed(examination: Examination) -> str:
    count = sum(tried.lists for tried in examination.tried)
    first = examination.tried[0]
    complete = TINY if first.lists == first.planned else max(first.longest - 1, 0)
    summary = (
        f"{count:,} lists of {examination.subject.domain.name}: every ordering of up to "
        f"{complete}, and lengths up to {examination.longest:,}"
    )
    if examination.stalled_on:
        summary += f"; it did not finish a list of {examination.stalled_on:,}, and may hang there"
    return summary


def _style(examination: Examination) -> str | None:
    style = examination.subject.style
    if not style.known and examination.longest < 2:
        return None
    if style.reading == "argument":
        return "in place"
    if style.lazy:
        return "yields"
    if style.reading == "either" and examination.in_place:
        return "in place and returns it" if examination.returns else "in place"
    return "returns a list"


def _hints(failure: Failure, subject: Subject) -> Iterator[str]:
    """Whether the sort may be right for another order or other elements than were asked for."""

    def sorts(other: Subject, values: Values) -> bool:
        return not other.run([values], steps=1_000_000, cpu_s=0.3).fault

    domain = subject.domain
    sample = domain.from_ranks([2, 0, 3, 1, 4])
    if failure.kind == "unordered" and sorts(replace(subject, reverse=not subject.reverse), sample):
        yield "It seems to sort the other way; " + (
            "leave out --reverse." if subject.reverse else "if that is meant, pass --reverse."
        )
    if failure.kind == "unordered" and subject.style.reading == "argument":
        unsorted = subject.run([sample], steps=1_000_000, cpu_s=0.3)
        if unsorted.detail == sample:
            yield "It gives back no list, and leaves the one that it was given as it was."
    unnatural = domain.name == "ints" and not all(0 <= x <= LARGEST_NATURAL for x in failure.input)
    naturals = [domain.plainest(failure.input), [*DOMAINS["naturals"].awkward] * 2]
    if unnatural and all(sorts(subject, values) for values in naturals):
        yield "If it is meant for small natural numbers only, pass --elements naturals."


def _uses_builtin(subject: Subject) -> bool:
    nodes = list(ast.walk(subject.module))
    functions = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    calls_sorted = "sorted" in global_reads(subject.code.text) - functions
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
        in_place = (report.style or "").startswith("in place")
        return None if in_place else "it does not sort the list that it is given"
    if profile is None:
        return "that is not measured for a network"
    if requirement == "stable":
        if profile.witness:
            return f"equal elements of {profile.witness.input} change places"
        return None if profile.stable else "its output does not show which equal element is which"
    if profile.growth is None:
        return "it is too slow to measure"
    shape, growth = max(
        ((shape, growth) for shape, growth in profile.growths.items() if growth),
        key=lambda pair: list(GROWTH).index(pair[1]),
    )
    return None if growth in ("n", "n log n") else f"its work grows as {growth} on {shape} input"
