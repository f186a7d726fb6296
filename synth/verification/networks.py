"""Comparator networks, which the zero-one principle lets us prove."""

import re

from synth.errors import InputError
from synth.verification.failure import Failure
from synth.verification.report import Report, summarize

# What a program has, and a list of pairs with a title or comments does not.
PROGRAM = re.compile(
    r"^[ \t]*((async )?def \w+|class \w+|(for|while) .*:\s*(#.*)?$|import \w+|\w+ *= *lambda\b)"
    r"|\b(print|input)\(",
    re.MULTILINE,
)


def verify_network(text: str, function: str | None, *, reverse: bool) -> Report | None:
    """None if the text is a program and not a network."""
    if function or PROGRAM.search(text):
        return None
    from synth.targets.network import count_inputs, read_network, refute

    try:
        network = read_network(text)
    except InputError as error:
        raise InputError(f"found neither a Python function nor a network: {error}") from None
    if reverse:
        raise InputError("--reverse is for programs: a comparator puts the smaller value first")
    name = f"{network.size} comparators in {network.depth} layers"
    failing = refute(network)
    if failing is None:
        summary = (
            f"{name} {network.goal}, by the zero-one principle: "
            f"all {count_inputs(network.goal):,} inputs of 0s and 1s come out right"
        )
        return Report("proved", summary, style="in place", longest=network.inputs)
    failure = Failure(
        "unordered",
        f"{name} fail to {network.goal}",
        failing,
        sorted(failing),
        network.apply(failing),
    )
    return Report("refuted", summarize(failure), style="in place", failure=failure)
