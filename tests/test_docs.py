"""The manual is true: its examples run and print what it shows, and its links lead somewhere.

A page's blocks run from top to bottom, in one scratch folder that starts with `examples/`:

- `python` runs, in one namespace for the page.
- `console` has commands after `$ `, each followed by its output. `...` stands for any text, whole
  lines included. A number of seconds may differ, and lines of progress are left out.
- `LANGUAGE file=NAME` is a file that the reader is told to save, and is written there.
- `sh` has commands that are slow or need the reader's own files. They only have to parse.
"""

import doctest
import io
import re
import shlex
import shutil
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from pathlib import Path

import pytest

from synth import build_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
PROGRESS = re.compile(r"^(\d+ s, [\d,]+ candidates, |Compiling kernels).*\n", re.MULTILINE)
SECONDS = re.compile(r"\b\d+(\.\d+)? s\b")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Shell:
    """Runs `synth` and `robby` in this process, which saves starting torch and Numba each time."""

    status = 0

    def run(self, command):
        match shlex.split(command, comments=True):
            case ["echo", "$?"]:
                return f"{self.status}\n"
            case ["cat", path]:
                return Path(path).read_text()
            case ["synth" | "robby" as program, *arguments]:
                output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
                with (
                    redirect_stdout(output),
                    redirect_stderr(output),
                    pytest.raises(SystemExit) as stop,
                ):
                    import_module(f"{program}.cli").main(arguments)
                self.status = stop.value.code
                output.seek(0)
                return output.read()
        pytest.fail(f"the manual's tests cannot run {command!r}")


def steady(output):
    """The output without what differs from run to run."""
    output = SECONDS.sub("N s", PROGRESS.sub("", output))
    return "".join(f"{line.rstrip()}\n" for line in output.splitlines())


def agrees(shown, printed):
    return doctest.OutputChecker().check_output(steady(shown), steady(printed), doctest.ELLIPSIS)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("passed\nSolved after 12 evaluations in 0.1 s.\n", True),
        ("passed\n...\n", True),
        ("passed\nSolved after 13 evaluations in 2.5 s.\n", False),
        ("refuted\n...\n", False),
        ("passed\n", False),
    ],
)
def test_only_times_and_elided_text_may_differ(shown, expected):
    printed = "1 s, 4 candidates, 4 a second\npassed\nSolved after 12 evaluations in 2.5 s.\n"
    assert agrees(shown, printed) == expected


@each_page
def test_the_examples_run_as_shown(page):
    shutil.copytree(ROOT / "examples", "examples")
    namespace, shell, untrue = {"__name__": "manual"}, Shell(), []
    for language, file, text in BLOCK.findall(page.read_text()):
        assert language, f"a block without a language is not checked:\n{text}"
        if file:
            Path(file).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "console":
            assert text.startswith("$ ")
            for command, shown in COMMAND.findall(text):
                if not agrees(shown, printed := shell.run(command)):
                    untrue.append(f"$ {command}\n{printed}")
    if untrue:
        pytest.fail("These commands print something else:\n\n" + "\n".join(untrue), pytrace=False)


@each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / path if path else page
        assert linked.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


@each_page
def test_the_commands_parse(page):
    scripts = [text for language, _, text in BLOCK.findall(page.read_text()) if language == "sh"]
    for line in "".join(scripts).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line.partition(" > ")[0], comments=True) or [""]
        if program in ("synth", "robby"):
            commands = import_module(f"{program}.cli").COMMANDS
            app = build_app(program, "", f"{program}.cli", commands)
            app.parse_args(arguments, exit_on_error=False)


def test_the_architecture_names_files_that_exist():
    paths = re.findall(r"`(\w+/[\w/.]*)`", (ROOT / "docs" / "architecture.md").read_text())
    assert paths
    assert not [p for p in paths if not ((ROOT / "synth" / p).exists() or (ROOT / p).exists())]
