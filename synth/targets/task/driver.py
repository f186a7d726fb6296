"""The driver that calls `solve` on each input, inside the sandbox."""

from typing import Any

MOST_TIMEOUTS = 3


def drive(program: Any, inputs: list[tuple[Any, ...]], seconds: float) -> None:
    """Each answer is reported at once, so that those before a runaway call are not lost with it."""
    solve, timeouts = program.load()["solve"], 0
    for arguments in inputs:
        try:
            program.report((program.timed(seconds, solve, *arguments), None))
        except program.Timeout:
            program.report((None, "takes too long"))
            timeouts += 1
            if timeouts == MOST_TIMEOUTS:
                break
        except Exception as error:
            program.report((None, "raises " + program.describe(error)[0]))
