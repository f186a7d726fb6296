"""What the `synth` and `robby` commands share: their consoles, and how they end."""

import atexit
import gc
import io
import re
import sys
from typing import Annotated

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter, UnknownCommandError
from rich.console import Console

from sandbox import SandboxError
from synth.support.compilation import Clock
from synth.support.errors import InputError, unknown

# Markup is off so that users' text stays text. Style with `rich.text.Text` instead.
results = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True)

Repeated = Annotated[tuple[str, ...], Parameter(show_default=False)]
"""An option that may be given many times."""

invocation: list[str] = []
"""The words of the command that is running, for its run folder."""

waited = Clock()
"""How long that command has been running, which counts against a search's `--seconds`."""


def printable(text: str) -> str:
    """With control characters spelt out, so that users' text cannot drive the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def build_app(name: str, summary: str, package: str, commands: dict[str, str]) -> App:
    """An app whose command NAME is the function `command` of the module `package.NAME`."""
    app = App(
        name=name,
        help=summary,
        help_format="plaintext",
        version=_version,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for command, purpose in commands.items():
        app.command(f"{package}.{command}:command", name=command, help=purpose)
    return app


def run_app(app: App, arguments: list[str] | None) -> int:
    """Run the command, which returns its exit status, and turn bad input into status 2."""
    invocation[:] = [app.name[0], *(sys.argv[1:] if arguments is None else arguments)]
    waited.restart()
    if arguments is None:
        _collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except (CycloptsError, InputError, SandboxError) as error:
        print(printable(f"{app.name[0]}: {_complaint(app, error)}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _collect_seldom() -> None:
    """Numba and torch make many lasting objects, which the collector would walk again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _complaint(app: App, error: Exception) -> str:
    if isinstance(error, UnknownCommandError) and error.unused_tokens:
        commands = [name for name in app if not name.startswith("-")]
        return str(unknown("command", error.unused_tokens[0], commands))
    if isinstance(error, MissingArgumentError) and error.app and error.argument:
        for argument in error.app.assemble_argument_collection(parse_docstring=True):
            if argument.name == error.argument.name and (purpose := argument.parameter.help):
                return f"{error}\n  {argument.name}: {' '.join(purpose.split())}"
    return str(error)


def _version() -> str:
    from importlib.metadata import version

    return version("synthbox")
