"""How a command is used: its help, and what to tell someone whose line does not parse."""

import shlex
from typing import Any

from cyclopts import (
    App,
    CoercionError,
    CycloptsError,
    MissingArgumentError,
    UnknownCommandError,
    UnknownOptionError,
    UnusedCliTokensError,
)
from rich.console import Console, ConsoleOptions
from rich.text import Text

from synth.support.errors import unknown

_NUMBERS: dict[object, str] = {int: "a whole number, such as 1000", float: "a number, such as 2.5"}


class HelpFormatter:
    """Cyclopts's own, except that an option's help loses the line breaks of its docstring."""

    def __call__(self, console: Console, options: ConsoleOptions, panel: Any) -> None:
        from cyclopts.help import DefaultFormatter  # Only a request for help waits for it.

        for entry in panel.entries:
            if isinstance(text := getattr(entry.description, "primary_renderable", None), Text):
                text.plain = " ".join(text.plain.split())
        DefaultFormatter()(console, options, panel)

    def render_usage(self, console: Console, options: ConsoleOptions, usage: Text) -> None:
        console.print(Text("Usage: ", "bold") + usage)


def complaint(app: App, error: CycloptsError) -> str:
    """The cause, and then the option's help or where to find that."""
    command = " ".join([app.name[0], *(error.command_chain or ())])
    pointer = f"`{command} --help` lists the options."
    match error:
        case UnknownCommandError(unused_tokens=[word, *_]):
            return str(unknown("command", word, (name for name in app if not name.startswith("-"))))
        case UnknownOptionError():
            return f"{error}\n  {pointer}"
        case UnusedCliTokensError(unused_tokens=[*words]):
            return (
                f"{shlex.join(words)} belongs to no option. Put its option before it, or quote "
                f"a value that has spaces.\n  {pointer}"
            )
        case MissingArgumentError(argument=argument) if argument:
            cause = f"give {'a value for ' * argument.name.startswith('-')}{argument.name}"
        case CoercionError(argument=argument, token=token, target_type=kind) if (
            argument and token and kind in _NUMBERS
        ):
            cause = f"{argument.name} takes {_NUMBERS[kind]}, not {token.value!r}"
        case _:
            return str(error)
    documented = error.app.assemble_argument_collection(parse_docstring=True) if error.app else ()
    purpose = next((one.parameter.help for one in documented if one.name == argument.name), None)
    return f"{cause}\n  {argument.name}: {' '.join(purpose.split())}" if purpose else cause
