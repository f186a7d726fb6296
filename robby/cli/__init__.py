"""The `robby` command. Each subcommand is a module here, imported only when it is run."""

import sys

from synth import build_app, run_app

COMMANDS = {
    "train": "Search for a policy, and score it on fresh worlds.",
    "score": "Score a policy.",
    "watch": "Animate an episode in the terminal, or as a GIF.",
    "explain": "List a policy's rules by use and by worth.",
    "convert": "Write a policy in another encoding, as Python or as JSON.",
}


def main(arguments: list[str] | None = None) -> None:
    app = build_app("robby", "Train and study Robby the Robot.", __name__, COMMANDS)
    sys.exit(run_app(app, arguments))
