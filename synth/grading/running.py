"""Getting the verdicts of many samples, on this machine or on a cluster."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Literal

from sandbox import Limits, Sandbox
from synth.grading.grader import grade_each
from synth.grading.grades import Verdict, verdict_of
from synth.grading.samples import Sample

BATCH_SIZES = 16, 256
"""The least and the most samples in one call on a cluster."""
BATCH_BYTES = 1 << 22
"""A call takes no further problem once its problems are this large."""


@dataclass(frozen=True, kw_only=True)
class SandboxSettings:
    """How to start the same sandbox on any machine."""

    limits: Limits
    isolation: Literal["process", "worker"]
    modules: tuple[str, ...]
    waive: tuple[str, ...]

    def start(self, workers: int | None) -> Sandbox:
        return Sandbox(**vars(self), workers=workers)


def run_samples(
    samples: Iterable[Sample],
    count: int,
    *,
    settings: SandboxSettings,
    workers: int | None,
    ray: str | None,
) -> Generator[Verdict, None, None]:
    """A verdict for each sample, lazily and in order."""
    if ray is None:
        with settings.start(workers) as box:
            yield from _verdicts(samples, box)
        return
    from synth.support.cluster import Cluster

    with Cluster(ray, workers=workers) as cluster:
        batches = _batches(iter(samples), count, cluster.cpus)
        for verdicts in cluster.map(partial(_on_node, settings), batches):
            yield from verdicts


def _verdicts(samples: Iterable[Sample], box: Sandbox) -> Iterator[Verdict]:
    yield from map(verdict_of, grade_each(samples, box, every_test=False))


def _on_node(settings: SandboxSettings, samples: list[Sample]) -> list[Verdict]:
    return list(_verdicts(samples, _warm_sandbox(settings)))


@lru_cache(maxsize=1)
def _warm_sandbox(settings: SandboxSettings) -> Sandbox:
    """Ray keeps a process for call after call. The sandbox ends when that process does."""
    return settings.start(1)


def _batches(samples: Iterator[Sample], count: int, cores: int) -> Iterator[list[Sample]]:
    """Smaller towards the end, so that the cores finish together."""
    least, most = BATCH_SIZES
    batch, sizes = list[Sample](), dict[str, int]()
    for sample in samples:
        batch.append(sample)
        sizes[sample.problem.task_id] = sample.problem.size
        is_heavy = len(sizes) > 1 and sum(sizes.values()) > BATCH_BYTES
        if is_heavy or len(batch) >= min(most, max(least, count // (2 * cores))):
            yield batch
            count -= len(batch)
            batch, sizes = [], {}
    if batch:
        yield batch
