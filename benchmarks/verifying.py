"""`synth verify`: known faults, mutants, and how long it takes."""

import multiprocessing
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks import Figure, _mutants, run_command
from sandbox import Sandbox
from synth.verification import Report, verify_sort
from synth.verification.sorts.wording import cells

EXAMPLES = Path(__file__).parents[1] / "examples"
SORTS = sorted((EXAMPLES / "sorts").glob("*.py"))
SEEDS = 20


def _fails(kind: str, holds: Callable[[list[int]], bool]) -> Callable[[Report], bool]:
    return lambda r: r.failure is not None and r.failure.kind == kind and holds(r.failure.input)


# For each file of examples/faulty_sorts, what its report must say.
FAULTS: dict[str, Callable[[Report], bool]] = {
    "loses_ties": _fails("not a permutation", lambda a: a == [0, 0]),
    "needs_an_element": _fails("raises", lambda a: a == []),
    "no_base_case": _fails("recursion", lambda a: a == [0]),
    "stuck_on_ties": _fails("endless", lambda a: a == [0, 0]),
    "short_comb": _fails("unordered", lambda a: len(a) == 7),
    "bad_merge": _fails("not a permutation", lambda a: len(a) == 33),
    "bad_merge:64": _fails("not a permutation", lambda a: len(a) == 65),
    "values_as_indices": _fails("raises", lambda a: a == [-1]),
    "through_float": _fails("unordered", lambda a: a == [2**53 + 1, 2**53]),
    "default_argument": lambda r: r.failure is not None and len(r.failure.earlier) == 1,
    "deep_recursion": _fails("recursion", lambda a: 950 < len(a) < 1050 and a == sorted(a)),
    "cubic": lambda r: r.verdict == "passed" and 32 < r.longest < 1000,
}


def faulty_source(name: str) -> str:
    stem, _, cutoff = name.partition(":")
    source = (EXAMPLES / "faulty_sorts" / f"{stem}.py").read_text()
    return source.replace("CUTOFF = 32", f"CUTOFF = {cutoff or 32}")


def bench_faults() -> Iterator[Figure]:
    """Each known fault on 20 seeds: the verdict, the kind of failure and the smallest input."""
    with Sandbox() as box, ThreadPoolExecutor(box.workers) as threads:
        for name, is_right in FAULTS.items():

            def verify(seed: int, name: str = name) -> Report:
                return verify_sort(faulty_source(name), seed=seed, profile=False, sandbox=box)

            right = sum(map(is_right, threads.map(verify, range(SEEDS))))
            yield Figure(name, f"{SEEDS} of {SEEDS} seeds", f"{right} of {SEEDS}", right == SEEDS)


def bench_mutants(sorts: list[Path] = SORTS) -> Iterator[Figure]:
    """The share of wrong mutants that is refuted, by us and by a plain Hypothesis test.

    Plain CPython decides which mutants are wrong. It replays each of our counterexamples, and
    gives every mutant that this does not convict to brute force. A mutant that we refute and
    that neither convicts is a false refutation. One that stalls counts as refuted.
    """
    with Sandbox() as box, ThreadPoolExecutor(box.workers) as threads:

        def verify(source: str, call: str | None = None) -> Report:
            return verify_sort(source, function=call, profile=False, sandbox=box)

        sources = [path.read_text() for path in sorts]
        originals = list(threads.map(verify, sources))
        pairs = [
            (mutant, original.call)
            for source, original in zip(sources, originals, strict=True)
            for mutant in _mutants.mutants(source)
        ]
        reports = list(threads.map(verify, *zip(*pairs, strict=True)))

    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(box.workers, fork, _mutants.limit_memory) as pool:
        inputs = [report.counterexample for report in reports]
        wrong, by_peer, lists = zip(*pool.map(_judged, pairs, inputs), strict=True)

    refuted = [report.failure is not None for report in reports]
    total = sum(wrong)
    ours = sum(is_wrong and caught for is_wrong, caught in zip(wrong, refuted, strict=True))
    false = sum(refuted) - ours + sum(report.failure is not None for report in originals)
    peer = sum(by_peer)
    yield Figure(
        f"wrong mutants refuted, of {len(pairs)} mutants",
        "at least 99%",
        f"{ours} of {total} ({ours / total:.1%})",
        ours >= 0.99 * total,
        ours / peer,
    )
    yield Figure(
        "the same, `@given(lists(integers()))`", "", f"{peer} of {total} ({peer / total:.1%})"
    )
    yield Figure(
        "correct sorts refuted", "0", f"{false} of {len(pairs) - total + len(sorts)}", not false
    )
    brute = statistics.median(n for n, is_wrong in zip(lists, wrong, strict=True) if not is_wrong)
    usual = statistics.median(sum(tried.lists for tried in r.tried) for r in originals)
    yield Figure(
        "lists for each right mutant: brute force, ours", "", f"{brute:,.0f}, {usual:,.0f}"
    )


def _judged(mutant: tuple[str, str], counterexample: list[int] | None) -> tuple[bool, bool, int]:
    """Whether it is wrong, whether the peer says so, and how many lists brute force tried."""
    by_peer = _mutants.plain_hypothesis(*mutant)
    if counterexample is not None and _mutants.fails_on(*mutant, counterexample):
        return True, by_peer, 0
    wrong, lists = _mutants.brute_force(*mutant)
    return wrong or by_peer, by_peer, lists


def bench_seconds() -> Iterator[Figure]:
    """Wall time of `synth verify FILE`, start-up and profile included: the median of three."""
    slow = [EXAMPLES / "faulty_sorts" / f"{name}.py" for name in ("cubic", "deep_recursion")]
    for path in SORTS + slow:
        runs = [run_command("synth", "verify", path) for _ in range(3)]
        seconds = statistics.median(wall for _, wall in runs)
        limit = 3 if path.stem in ("heap", "merge", "quick", "runs") else 10
        yield Figure(path.name, f"at most {limit} s", f"{seconds:.1f} s", seconds <= limit)


def bench_functions() -> Iterator[Figure]:
    """Wall time of `--against` and `--spec` on a right function, start-up included."""
    rng = Random(0)
    lists = ([rng.randint(-999, 999) for _ in range(rng.randint(50, 150))] for _ in range(2000))
    with TemporaryDirectory() as folder:
        function, task, examples = (Path(folder, name) for name in ("f.py", "task.py", "in.jsonl"))
        function.write_text("def largest(a): return max(a)\nassert largest([3, -1, 2]) == 3")
        task.write_text(
            "import synth\nfrom hypothesis import strategies as st\n"
            "task = synth.Task(max, st.lists(st.integers(), min_size=1))"
        )
        examples.write_text("".join(f'{{"input": {each}}}\n' for each in lists))
        commands: dict[str, list[str | Path]] = {
            "`--against`": ["--against", function],
            "the same, with 2,000 lists of about 100": [
                "--against",
                function,
                "--examples",
                examples,
            ],
            "`--spec`": ["--spec", task],
        }
        for name, options in commands.items():
            _, seconds = run_command("synth", "verify", function, *options)
            yield Figure(name, "", f"{seconds:.1f} s")


def bench_costs() -> Iterator[Figure]:
    """The example sorts beside synthesized ones, each of those from seed 0 and a default budget."""
    sources = {path.name: path.read_text() for path in SORTS}
    for flags in ("", "--minimize steps", "--minimize swaps"):
        with TemporaryDirectory() as folder:
            found, _ = run_command("synth", "sort", *flags.split(), "--out", Path(folder, "run"))
        sources[f"`{f'synth sort {flags}'.strip()}`"] = found["source"]
    for name, source in sources.items():
        row = cells(verify_sort(source))
        measured = (
            "{verdict}; {growth}; stable: {stable}; on a shuffle of {length}, {comparisons:,} "
            "comparisons ({times_bound} times the bound) and {writes:,} writes"
        )
        yield Figure(name, "", measured.format(**row) if row["comparisons"] else row["verdict"])
