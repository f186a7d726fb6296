"""The Reinforcement Sort experiment."""

import statistics
import tempfile
from collections.abc import Iterator

from benchmarks import Figure, run_command

SEEDS = 10
LIMIT_SECONDS = 30


def bench_dqn() -> Iterator[Figure]:
    """`synth sort --grammar classic --learner dqn` on seeds 0 to 9, start-up included.

    The target reports only episodes without a random choice, so a solved run is one whose greedy
    policy wrote a sort that then passed verification.
    """
    yield from _measure("steps", judged=True)


def bench_md5() -> Iterator[Figure]:
    """The same, with the original's hashed state."""
    yield from _measure("md5", judged=False)


def _measure(state: str, *, judged: bool) -> Iterator[Figure]:
    command = f"sort --grammar classic --learner dqn --set state={state}".split()
    solved, episodes, seconds = 0, [], []
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(SEEDS):
            result, wall = run_command(
                "synth", *command, "--seed", seed, "--out", f"{folder}/{seed}"
            )
            solved += result["stopped"] == "solved" and wall <= LIMIT_SECONDS
            episodes.append(result["evaluations"])
            seconds.append(wall)
    yield Figure(
        f"Seeds on which the greedy policy sorts within {LIMIT_SECONDS} s, state `{state}`",
        f"{SEEDS} of {SEEDS}" if judged else "",
        f"{solved} of {SEEDS}; slowest {max(seconds):.1f} s; "
        f"median {statistics.median(episodes):,.0f} episodes",
        met=solved == SEEDS if judged else None,
    )
