"""What the `synth` and `robby` commands share: how they are built, and how they end."""

import atexit
import gc
import io
import sys

from cyclopts import App, CycloptsError, Parameter

from sandbox import SandboxError
from synth.cli.terminal import printable
from synth.cli.usage import HelpFormatter, complaint
from synth.support.compilation import Clock
from synth.support.errors import InputError

invocation: list[str] = []
"""The words of the command that is running, for its run folder."""

waited = Clock()
"""How long that command has been running, which counts against a search's `--seconds`."""


def build_app(name: str, summary: str, package: str, commands: dict[str, str]) -> App:
    """An app whose command NAME is the function `command` of the module `package.NAME`."""
    app = App(
        name=name,
        help=summary,
        help_format="plaintext",
        help_formatter=HelpFormatter(),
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
        cause = complaint(app, error) if isinstance(error, CycloptsError) else error
        print(printable(f"{app.name[0]}: {cause}"), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _collect_seldom() -> None:
    """Numba and torch make many lasting objects, which the collector would walk again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _version() -> str:
    from importlib.metadata import version

    return version("synthbox")
