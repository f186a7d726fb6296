"""Grading a file of samples as human-eval does: a results file, and pass@k."""

import gzip
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

import sandbox
from sandbox import Limits
from synth.errors import InputError
from synth.files import write_atomically
from synth.grading.extraction import holds_chat
from synth.grading.grader import LIMITS
from synth.grading.harness import harness_for
from synth.grading.journal import Verdict, open_journal
from synth.grading.problems import Catalogue, Problems, read_problems
from synth.grading.records import Record, read_records
from synth.grading.running import SandboxSettings, run_samples
from synth.grading.samples import Sample, sample_from
from synth.grading.scores import pass_at_k
from synth.outputs import require_writable


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    samples: int
    passed: int
    problems: int
    """Those with at least one sample. pass@k is the mean over them."""
    unattempted: int
    pass_at: dict[int, float]
    """For each k asked for, unless some problem has fewer samples than that."""
    failures: dict[str, int]
    """Samples by cause, most common first. Policy refusals are counted apart."""
    refusals: dict[str, int]
    """Samples that the sandbox refused, by reason. They count as not passed."""
    chat_replies: int
    """Rejected samples that hold code fences or the like, and that `extract` might rescue."""
    resumed: int
    """Samples whose verdicts came from an interrupted evaluation."""
    results: Path

    def as_json(self) -> dict[str, Any]:
        scores = {f"pass@{k}": score for k, score in self.pass_at.items()}
        rest = {key: value for key, value in vars(self).items() if key != "pass_at"}
        return scores | rest | {"results": str(self.results)}


def evaluate(
    samples: str | os.PathLike[str],
    problems: Problems,
    *,
    k: Sequence[int] = (1, 10, 100),
    out: str | os.PathLike[str] | None = None,
    extract: bool = False,
    limits: Limits = LIMITS,
    modules: Sequence[str] = (),
    isolation: Literal["process", "worker"] = "process",
    waive: Sequence[str] = (),
    workers: int | None = None,
    ray: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Grade a file of samples, write `SAMPLES_results.jsonl` (or `out`), and sum it up."""
    if any(size < 1 for size in k):
        raise InputError(f"k must be at least 1, not {min(k)}")
    results = Path(out or f"{os.fspath(samples)}_results.jsonl")
    files = [os.fspath(each) for each in (samples, problems) if isinstance(each, str | os.PathLike)]
    require_writable(results, inputs=files)
    catalogue = Catalogue(read_problems(problems))
    records = list(read_records(Path(samples)))
    if not records:
        raise InputError(f"{samples} holds no samples")
    entries = [sample_from(r, catalogue.problem_of(r), extract=extract) for r in records]
    for problem in dict.fromkeys(sample.problem for sample in entries):
        harness_for(problem)  # so that faulty tests are named before any work
    settings = SandboxSettings(
        limits=limits, isolation=isolation, modules=tuple(modules), waive=tuple(waive)
    )
    keys = _keys(entries, settings)
    weights = Counter(keys)  # Grading is repeatable, so equal samples run once.
    # A problem's samples go together, so that its compiled tests stay cached.
    order = sorted(zip(keys, entries, strict=True), key=lambda pair: pair[1].problem.task_id)
    try:
        with open_journal(results.with_name(f"{results.name}.partial")) as journal:
            todo = {key: sample for key, sample in order if key not in journal.verdicts}
            done = resumed = sum(weights[key] for key in journal.verdicts)
            progress(done, len(keys))
            fresh = run_samples(list(todo.values()), settings, workers=workers, ray=ray)
            with closing(fresh):
                for key, verdict in zip(todo, fresh, strict=True):
                    journal.add(key, verdict)
                    progress(done := done + weights[key], len(keys))
            verdicts = [journal.verdicts[key] for key in keys]
            _write_results(results, records, verdicts)
    except OSError as error:
        raise InputError(f"cannot write {results}: {error.strerror}; try --out") from None
    return _summary(entries, verdicts, k, len(catalogue), resumed, results)


def _keys(samples: list[Sample], settings: SandboxSettings) -> list[str]:
    """For each sample, a hash of everything that its verdict depends on."""
    common = sha256(ascii((sys.version, settings)).encode())
    for package in (sandbox.__file__, __file__):
        for path in sorted(Path(package).parent.rglob("*.py")):
            common.update(path.read_bytes())
    of_problem = cache(lambda problem: sha256(common.digest() + ascii(problem).encode()).digest())
    return [
        sha256(of_problem(s.problem) + ascii((s.text, s.whole, s.extract)).encode()).hexdigest()
        for s in samples
    ]


def _write_results(path: Path, records: Iterable[Record], verdicts: Iterable[Verdict]) -> None:
    rows = ({**r.fields, **v._asdict()} for r, v in zip(records, verdicts, strict=True))
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    write_atomically(path, gzip.compress(data) if path.suffix.lower() == ".gz" else data)


def _summary(
    samples: list[Sample],
    verdicts: list[Verdict],
    k: Sequence[int],
    known_problems: int,
    resumed: int,
    results: Path,
) -> Evaluation:
    tried, right, failures, refusals = (Counter[str]() for _ in range(4))
    chat_replies = 0
    for sample, verdict in zip(samples, verdicts, strict=True):
        tried[sample.problem.task_id] += 1
        right[sample.problem.task_id] += verdict.passed
        if verdict.cause == "policy refusal":
            refusals[verdict.result.removeprefix("failed: ")] += 1
        elif verdict.cause:
            failures[verdict.cause] += 1
        if verdict.status == "rejected" and not sample.extract:
            chat_replies += holds_chat(sample.text)
    return Evaluation(
        samples=len(samples),
        passed=right.total(),
        problems=len(tried),
        unattempted=known_problems - len(tried),
        pass_at={
            size: fmean(pass_at_k(count, right[task], size) for task, count in tried.items())
            for size in sorted(set(k))
            if size <= min(tried.values())
        },
        failures=dict(failures.most_common()),
        refusals=dict(refusals.most_common()),
        chat_replies=chat_replies,
        resumed=resumed,
        results=results,
    )
