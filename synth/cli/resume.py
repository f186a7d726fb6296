"""`synth resume`."""

from pathlib import Path

from synth.cli.options import Json, Ray, Workers


def command(
    run: Path,
    /,
    *,
    seconds: float | None = None,
    evaluations: int | None = None,
    target: str | None = None,
    learner: str | None = None,
    workers: Workers = None,
    ray: Ray = None,
    json: Json = False,
) -> int:
    """Continue a search from its run folder.

    Args:
        run: The run folder.
        seconds: A new budget in time, counting what the run has already used.
        evaluations: A new budget in candidates, counting what the run has already used.
        target: FILE.py:NAME, if the run's target or task came from your own Python.
        learner: FILE.py:NAME, if the run's learner did.
    """
    from synth.cli.app import waited
    from synth.cli.display import show_outcome, showing_progress
    from synth.runs.folder import RunFolder
    from synth.runs.plan import rebuild_target
    from synth.runs.start import resume

    rebuilt = rebuild_target(RunFolder(run).read_plan().target, target)
    with showing_progress() as progress:
        outcome = resume(
            run,
            seconds=seconds,
            evaluations=evaluations,
            target=rebuilt,
            learner=learner,
            workers=workers,
            ray=ray,
            progress=progress,
            waited=waited(),
        )
    own = {"target": target, "learner": learner}
    return show_outcome(outcome, rebuilt, as_json=json, python=own)
