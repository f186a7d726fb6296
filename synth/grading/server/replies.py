"""What the server's routes take and give, apart from HTTP."""

import re
from dataclasses import replace
from time import monotonic
from typing import Annotated, Any

import msgspec

from sandbox import Error, Sandbox
from synth.grading.extraction import holds_chat
from synth.grading.grader import grade_or_raise
from synth.grading.grades import verdict_of
from synth.grading.problems import ProblemSet, id_in, read_problems
from synth.grading.samples import Sample, names_an_answer, text_of
from synth.support.errors import InputError
from synth.support.records import Record

LONGEST_RUN_S = 120
"""A client chooses its time limit up to this, so that none can keep a worker for good."""


class _GradeRequest(msgspec.Struct):
    completion: str | list[Any] | None = None
    solution: str | None = None
    problem: dict[str, Any] | None = None
    extract: bool | None = None


class _RunRequest(msgspec.Struct):
    """SandboxFusion's RunCodeRequest."""

    code: str
    language: str
    stdin: str | None = None
    run_timeout: Annotated[float, msgspec.Meta(gt=0)] = 10
    memory_mb: float | None = msgspec.field(default=None, name="memory_limit_MB")
    files: dict[str, Any] | None = None
    fetch_files: list[str] | None = None


def grade_reply(
    fields: Any, box: Sandbox, *, problems: ProblemSet | None, extract: bool
) -> dict[str, Any]:
    if isinstance(fields, list):
        raise InputError("the body is an array; send one request for each answer")
    request, record = msgspec.convert(fields, _GradeRequest), Record(fields, "the request")
    if not names_an_answer(record):
        raise InputError('the request needs "completion" or "solution"')
    if request.problem is not None:
        (problem,) = read_problems([request.problem])
    elif (task_id := id_in(record)) is None:
        raise InputError('the request needs "problem" or "task_id"')
    elif problems is None:
        raise InputError('the server has no --problems, so send "problem" and not an id')
    else:
        problem = problems.named(task_id, record.place)
    answer = request.solution if (whole := record.has("solution")) else request.completion
    text = None if answer is None else text_of(answer)
    extract = extract if request.extract is None else request.extract
    (grade,) = grade_or_raise([Sample(problem, text, whole, extract)], box, every_test=True)
    _, passed, status, cause, detail, _ = verdict_of(grade)
    if status == "rejected" and not extract and holds_chat(text or ""):
        detail = f'{detail}; it looks like a chat reply, so send "extract": true'
    return {"passed": passed, "score": grade.score, "cause": cause, "detail": detail}


def run_code_reply(fields: Any, box: Sandbox) -> dict[str, Any]:
    request = msgspec.convert(fields, _RunRequest, strict=False)
    if request.language != "python":
        raise InputError(f"only the language 'python' is served, not {request.language[:40]!r}")
    if request.files or request.fetch_files:
        raise InputError('programs have no files, so "files" and "fetch_files" must be empty')
    limits = replace(box.limits, timeout_s=min(request.run_timeout, LONGEST_RUN_S))
    if request.memory_mb and 0 < request.memory_mb < limits.memory_mb:
        limits = replace(limits, memory_mb=request.memory_mb)
    began = monotonic()
    # The `pass` keeps the sandbox from sending back the value of a last expression.
    result = box.run(f"{request.code}\npass", stdin=request.stdin or "", main=True, limits=limits)
    return_code, last_words = _ending(result.error)
    timed_out = result.status == "timeout"
    run_result = {
        "status": "TimeLimitExceeded" if timed_out else "Finished",
        "execution_time": monotonic() - began,
        "cpu_time": result.cpu_s,
        "return_code": None if timed_out else return_code,
        "stdout": result.stdout,
        "stderr": result.stderr + last_words,
    }
    return _fusion_reply("Success" if result.ok else "Failed", "", run_result)


def run_code_refusal(reason: str) -> dict[str, Any]:
    return _fusion_reply("SandboxError", reason, None)


def _fusion_reply(status: str, message: str, run_result: object) -> dict[str, Any]:
    """SandboxFusion's RunCodeResponse."""
    unused: dict[str, Any] = {"compile_result": None, "executor_pod_name": None, "files": {}}
    return {"status": status, "message": message, "run_result": run_result, **unused}


def _ending(error: Error | None) -> tuple[int, str]:
    """The exit status that CPython would give, and the end of its standard error."""
    if error is None:
        return 0, ""
    if error.type == "SystemExit":
        is_status = re.fullmatch(r"-?[0-9]{1,18}", error.message)
        return (int(error.message) % 256 or 1, "") if is_status else (1, f"{error.message}\n")
    place = f'Traceback (most recent call last):\n  File "<program>", line {error.line}\n'
    return 1, f"{place if error.line else ''}{replace(error, line=None)}\n"
