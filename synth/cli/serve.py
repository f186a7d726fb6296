"""`synth serve`: grade answers and run programs over HTTP."""

import gc
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from sandbox import Sandbox
from synth.cli.options import Modules, Waive, Workers
from synth.cli.terminal import notify
from synth.grading import LIMITS
from synth.grading.problems import ProblemSet
from synth.support.errors import InputError


def command(
    *,
    problems: Path | None = None,
    host: str = "127.0.0.1",
    port: int = 8080,
    token: Annotated[str | None, Parameter(env_var="SYNTH_TOKEN")] = None,
    timeout: float = LIMITS.timeout_s,
    memory_mb: float = LIMITS.memory_mb,
    extract: bool = False,
    modules: Modules = (),
    waive: Waive = (),
    workers: Workers = None,
    queue: int = 256,
    body_mb: float = 32,
) -> int:
    """Grade answers and run programs over HTTP.

    The routes are POST /grade, SandboxFusion's POST /run_code, and GET /health.

    Args:
        problems: Problems that requests may name by id, in any format of synth eval.
        host: The address to listen on. Any but loopback needs a token.
        port: The port to listen on, or 0 for any free one.
        token: A secret that clients must send. Other users can read a command line, so prefer the
            environment variable.
        timeout: Seconds of CPU time for an answer sent to /grade.
        memory_mb: Memory for one program.
        extract: Cut the code out of chat replies, unless a request says otherwise.
        queue: How many requests may be running or waiting. Further ones are told to try again.
        body_mb: The size of the largest request.
    """
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise InputError("the server needs its extra: pip install 'synthbox[serve]'")
    from synth.grading.server.access import listen
    from synth.grading.server.service import Settings, serve

    for option, value in {"--queue": queue, "--body-mb": body_mb}.items():
        if not 0 < value < inf:
            raise InputError(f"{option} must be above 0, not {value}")
    with listen(host, port, token) as listener:
        known = None if problems is None else ProblemSet(problems)
        try:
            limits = replace(LIMITS, timeout_s=timeout, memory_mb=memory_mb)
            box = Sandbox(limits, workers=workers, modules=modules, waive=waive)
        except ValueError as error:
            raise InputError(str(error)) from None
        address, port = listener.getsockname()[:2]
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        settings = Settings(
            problems=known, extract=extract, token=token, queue=queue, body_mb=body_mb
        )
        gc.set_threshold(700)  # Python's own. The other commands let garbage pile up, for speed.
        with box:
            serve(listener, box, settings, partial(notify, f"Serving on {url}"))
    return 0
