"""The driver that runs an answer, and then its tests until one fails.

It is all that most answers need. In a fresh process, a class or an import would cost more than
many tests do, so it has neither, and its annotations are quoted.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SHOWN = 10_000
"""A value whose `repr` is longer than this is reported as the start of that text."""


def drive(program: "Any", helpers: str, tests: str, required: "list[str]") -> bool:
    """Whether every test passed."""
    number: int | None = None
    compared: dict[str, Any] | None = None

    def test(begun: int) -> bool:
        nonlocal number, compared
        number, compared = begun, None
        return True

    def miss(message: "Any" = "", **values: "Any") -> "Any":
        nonlocal compared
        compared = values
        return message

    program.mute()
    try:
        names = program.load()
        if helpers:
            program.load(helpers, into=names)
        require(required, names)
        names["_grader_test"], names["_grader_miss"] = test, miss
        program.load(tests, into=names)
    except MemoryError:
        raise
    except BaseException as error:
        program.report(described(program, error, number, compared))
        return False
    return True


def require(required: "list[str]", answer: "dict[str, Any]") -> None:
    """Otherwise a builtin of the same name could answer for a missing function."""
    for name in required:
        if name not in answer:
            raise NameError(f"name {name!r} is not defined")


def described(
    program: "Any", error: BaseException, number: "int | None", compared: "dict[str, Any] | None"
) -> "dict[str, Any]":
    """The report of a failure in the test with this number, whose assert `compared` some values."""
    kind, message, line = program.describe(error)
    failure = {"number": number, "type": kind, "message": message, "line": line}
    if compared is not None and type(error) is AssertionError and line is None:
        failure["values"] = {role: shown(program, value) for role, value in compared.items()}
    return failure


def shown(program: "Any", value: "Any") -> "list[Any]":
    """A value as text and, if it is plain data of a modest size, as itself."""
    text = "<a value that cannot be shown>"
    try:
        text = repr(value)
        if len(text) > SHOWN:
            return [text[:SHOWN] + "..."]
        return [text, program.plain(value)]
    except Exception:
        return [text]
