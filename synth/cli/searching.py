"""The options that every search command takes, and running a search under them."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cyclopts import Parameter

from synth.cli.app import invocation, waited
from synth.cli.options import Json, Ray, Repeated, Workers
from synth.support.errors import InputError

if TYPE_CHECKING:
    from synth.contract import Target


@Parameter(name="*", group="Search")
@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """A search command takes `options: SearchOptions` and returns `options.run(target)`."""

    learner: str | None = None
    """policy, dqn, genetic, knockout, anneal, enumerate, iterated, layered, archive, random
    or FILE.py:NAME."""
    set: Repeated = ()
    """KEY=VALUE: change a setting of the learner. May be repeated."""
    device: str | None = None
    """Where a torch learner runs, such as cpu or cuda."""
    seed: int = 0
    """The same seed and --evaluations give the same program."""
    seconds: float | None = None
    """The budget in time. Each target has a default budget."""
    evaluations: int | None = None
    """The budget in candidates evaluated."""
    islands: int = 1
    """Independent searches that share the budget."""
    workers: Workers = None
    ray: Ray = None
    out: Path | None = None
    """The run folder; by default a new one under runs/."""
    json: Json = False

    def run(self, target: Target, *, python: str | None = None) -> int:
        """Search, show the result, and return the exit status.

        `python` is the `FILE.py:NAME` that the target, or something in it, came from.
        """
        from synth.cli.display import show_outcome, showing_progress
        from synth.runs.folder import fresh_folder
        from synth.runs.start import search
        from synth.runs.targets import target_name
        from synth.support.plugins import names_python

        settings = parse_settings(self.set) | ({"device": self.device} if self.device else {})
        words = [os.fsencode(word).decode(errors="replace") for word in invocation]
        out = self.out or fresh_folder(target_name(target).lower())
        try:
            with showing_progress() as progress:
                outcome = search(
                    target,
                    learner=self.learner,
                    settings=settings,
                    seed=self.seed,
                    seconds=self.seconds,
                    evaluations=self.evaluations,
                    islands=self.islands,
                    workers=self.workers,
                    ray=self.ray,
                    out=out,
                    progress=progress,
                    python=python,
                    command=words or None,
                    waited=waited() if words else 0.0,
                )
        except InputError:
            if self.out is None:
                with suppress(OSError):
                    out.rmdir()
            raise
        own = {
            "target": python,
            "learner": self.learner if names_python(self.learner or "") else None,
        }
        return show_outcome(outcome, target, as_json=self.json, python=own)


def parse_settings(pairs: tuple[str, ...]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"a setting is written KEY=VALUE, not {pair!r}")
        settings[key.strip()] = value.strip()
    return settings
