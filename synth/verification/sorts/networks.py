"""Comparator networks, which the zero-one principle lets us prove."""

import ast
import re
from typing import TYPE_CHECKING

from synth.source.syntax import parse
from synth.support.errors import InputError
from synth.verification.sorts.refutation import Refutation
from synth.verification.sorts.report import Report, summarize

if TYPE_CHECKING:
    from synth.networks import Network

# What a program has, and a list of pairs with a title or comments does not.
PROGRAM = re.compile(
    r"^[ \t]*((async )?def \w+|class \w+|(for|while) .*:\s*(#.*)?$|import \w+|\w+ *= *lambda\b)"
    r"|\b(print|input)\(|^[ \t]*print ",
    re.MULTILINE,
)
UNPACKING = re.compile(r"\bx(\d\d?),?\s*\) = a$", re.MULTILINE)
EXCHANGE = re.compile(r"if x(\d\d?) < x(\d\d?):")


def verify_network(text: str, function: str | None, *, reverse: bool) -> Report | None:
    """None if the text is a program and not a network."""
    if function or PROGRAM.search(text):
        network = _exported(text) if UNPACKING.search(text) and not reverse else None
        return _prove(network) if network and function in (None, network.goal.verb) else None
    from synth.networks import OverLimit, read_network

    try:
        network = read_network(text)
    except OverLimit:
        raise
    except InputError as error:
        if re.fullmatch(r"[^\n]*\.py(:.*)?", text):
            raise InputError(
                f"{text!r} is the name of a file: pass its text, or use verify_files"
            ) from None
        raise InputError(f"found neither a Python function nor a network: {error}") from None
    if reverse:
        raise InputError("--reverse is for programs: a comparator puts the smaller value first")
    return _prove(network)


def _exported(text: str) -> "Network | None":
    """The network of which this is exactly the Python export, comments and docstring aside."""
    from synth.networks import Goal, Network, to_python

    inputs = int(UNPACKING.findall(text)[0]) + 1
    pairs = tuple((int(first), int(second)) for second, first in EXCHANGE.findall(text))
    ranks = re.findall(r"x(\d\d?)", text.partition("return [")[2])
    runs = re.search(r"runs of (\d\d?) and (\d\d?)", " ".join(text.split()))
    try:
        goal = Goal(
            inputs,
            median="def median(" in text,
            select=tuple(map(int, ranks)) or None,
            merge=(int(runs[1]), int(runs[2])) if runs else None,
        )
        network = Network(goal, pairs)
        code = _code(text)
    except (ValueError, SyntaxError):
        return None
    header, unpacking, *ending = _code(to_python(Network(goal, ())))
    exchanges: list[str] = []
    for i, j in pairs:
        exchanges += f"    if x{j} < x{i}:", f"        x{i}, x{j} = (x{j}, x{i})"
    return network if code == [header, unpacking, *exchanges, *ending] else None


def _code(text: str) -> list[str]:
    tree = parse(text.removeprefix("\ufeff"))
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree).splitlines()


def _prove(network: "Network") -> Report:
    from synth.networks import count_inputs, refute

    name = f"{network.size} comparators in {network.depth} layers"
    failing = refute(network)
    if failing is None:
        summary = (
            f"{name} {network.goal}, by the zero-one principle: "
            f"all {count_inputs(network.goal):,} inputs of 0s and 1s come out right"
        )
        return Report("proved", summary, style="in place", in_place=True, longest=network.inputs)
    failure = Refutation(
        "unordered",
        f"{name} fail to {network.goal}",
        failing,
        sorted(failing),
        network.apply(failing),
    )
    return Report("refuted", summarize(failure), style="in place", failure=failure)
