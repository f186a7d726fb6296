"""Cutting the code out of a chat reply."""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from textwrap import dedent, indent

from synth.grading.outline import finished_part, is_stub, statements
from synth.source.cutting import global_reads, names_defined, needed
from synth.source.syntax import Definition, Import, names_read, own_nodes, parse

_TAG = r"(?:think|thinking|reasoning)"
_THOUGHT = re.compile(rf"^[ \t]*<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.M | re.S | re.I)
# Some chat templates put the opening tag in the prompt, so that the reply only closes it.
_THOUGHT_END = re.compile(rf"^</{_TAG}>|</{_TAG}>[ \t]*$", re.M | re.I)
_FENCE = re.compile(
    r"(?:(?<!`)`{3,}|^[ \t]*~{3,})(?:[ \t]*(?P<language>[\w+#-]+)(?:[ :{][^\n`]{0,80})?)?[ \t]*$\n?"
    r"|(?<!`)`{3,}(?:python3?[ \t]+)?"
    r"|</?(?:code|answer|solution)>$\n?|^<(?:code|answer|solution)>|^\[/?PYTHON\]\n?",
    re.M | re.I,
)
_NOT_PYTHON = re.compile(r"bash|sh|shell|console|output|json|diff|java.*|js|c|cpp|c\+\+|go", re.I)
_CODE_START = re.compile(
    r"^(?:(?:async )?def \w+|class \w+|import \w|from [\w.]+ import |@\w|\w+(?:: .*)? ?=)", re.M
)
_SUPPLIERS = Definition | Import | ast.Assign | ast.AnnAssign
_LONGEST = 2**20
"""A longer reply is passed on unread, for the sandbox to refuse."""
_MOST_TRIES = 40
"""How many blocks, and cuts of each, are tried: it bounds the time that one reply can take."""


@dataclass(frozen=True)
class _Statement:
    """A top-level statement of a block, with its own text."""

    node: ast.stmt
    text: str


def extract_code(reply: str, *, prompt: str = "", names: Collection[str] = ()) -> str:
    """The whole program that a reply to `prompt` means, given the names that it has to define.

    That is the last block to define one of them, with whatever it needs from the other blocks and
    without its demonstrations; or else the last block that can be the body of the prompt's
    function. A reply that is already code is left as it is.
    """
    # A `__future__` import parses anywhere, but runs only at the top.
    if len(reply) > _LONGEST or (
        is_code(prompt + reply) and not (prompt and "__future__" in reply)
    ):
        return prompt + reply
    pieces = _pieces(_without_thoughts(re.sub(r"\r\n?", "\n", reply)))
    blocks = [block for piece in pieces for block in _blocks(piece)]
    for block in reversed(blocks):
        if any(_defines(statement.node, names) for statement in block):
            return _assemble(block, blocks, prompt, names)
    for piece in reversed(pieces):
        if program := _as_body(piece, prompt):
            return program
    # Nothing usable: pass on the likeliest piece, so that the verdict names its real fault.
    likeliest = max(pieces, key=lambda piece: ("def " in piece, len(piece)), default="")
    return f"{finished_part(prompt)}\n{_flush_left(likeliest)}"


def extract_program(reply: str) -> str:
    """The program in a reply, for tests by standard input: the last block that prints."""
    if len(reply) > _LONGEST or is_code(reply):
        return reply
    reply = _without_thoughts(re.sub(r"\r\n?", "\n", reply))
    pieces = [*map(_flush_left, _pieces(reply))]
    signs = r"\b(?:print|stdout|write)\b", r"\b(?:input|stdin|open|read)\b"
    if not _FENCE.search(reply):
        starts = (reply[line.start() :] for line in re.finditer(r"^\S", reply, re.M))
        runs = map(_until_prose, islice(starts, _MOST_TRIES))
        pieces += islice((run for run in runs if re.search(signs[0], run)), 1)

    def likelihood(piece: str) -> tuple[bool, ...]:
        return is_code(piece), *(bool(re.search(sign, piece)) for sign in signs)

    return max(reversed([reply, *pieces]), key=likelihood)


def holds_chat(text: str) -> bool:
    """Whether the text has the marks of a chat reply."""
    return bool(re.search(rf"```|^~~~|</?{_TAG}>", text, re.M))


def is_code(source: str) -> bool:
    """Whether this is a program, as opposed to prose or a function's body at the margin."""
    body = statements(source) if len(source) <= _LONGEST else None
    return body is not None and ast.Return not in map(type, own_nodes(body))


def _without_thoughts(reply: str) -> str:
    return _THOUGHT_END.split(_THOUGHT.sub("", reply))[-1]


def _pieces(reply: str) -> list[str]:
    """The stretches between fences. Prose is among them, so a missing fence does no harm."""
    fences = list(_FENCE.finditer(reply))[-2 * _MOST_TRIES :]
    starts = [0, *(fence.end() for fence in fences)]
    ends = [*(fence.start() for fence in fences), len(reply)]
    languages = ["", *(fence["language"] or "" for fence in fences)]
    pieces, index = [], 0
    while index < len(starts):
        last = index
        if _ends_in_string(reply[starts[index] : ends[index]]):
            longer = range(index + 1, min(index + 8, len(ends)))
            whole = (i for i in longer if statements(_flush_left(reply[starts[index] : ends[i]])))
            last = next(whole, index)
        piece = reply[starts[index] : ends[last]]
        if piece.strip() and not _NOT_PYTHON.fullmatch(languages[index]):
            pieces.append(piece)
        index = last + 1
    return pieces


def _flush_left(piece: str) -> str:
    # `dedent` also empties blank lines, even inside strings, so use it only where it is needed.
    return piece if re.match(r"\n*\S", piece) else dedent(piece)


def _ends_in_string(piece: str) -> bool:
    """Whether the fence after this piece may belong to the code, as in a docstring."""
    return "def " in piece and statements(_flush_left(piece)) is None


def _blocks(piece: str) -> Iterator[list[_Statement]]:
    """The runs of code in a piece, which may have prose before, between and after them."""
    rest = _flush_left(piece)
    if block := _split(rest):
        yield block
        return
    for _ in range(_MOST_TRIES):
        if not (start := _CODE_START.search(rest)):
            return
        rest = rest[start.start() :]
        code = _until_prose(rest)
        if block := _split(code):
            yield block
        rest = rest[len(code) :] if code else rest.partition("\n")[2]


def _until_prose(text: str, prompt: str = "") -> str:
    """The start of the text that is Python after the prompt. A broken function is never trimmed."""
    lines = text.split("\n")
    for _ in range(_MOST_TRIES):
        try:
            parse(prompt + "\n".join(lines))
        except SyntaxError as error:
            at = min((error.lineno or 0) - prompt.count("\n"), len(lines)) - 1
            # What is indented under prose, such as a list, is prose too.
            while at > 0 and lines[at][:1] in " \t":
                at -= 1
            if at <= 0:
                break
            del lines[at:]
        else:
            return "\n".join(lines)
    return ""


def _split(code: str) -> list[_Statement]:
    lines, block, taken = code.split("\n"), [], 0
    for node in statements(code) or []:
        end = node.end_lineno or node.lineno
        if node.lineno > taken:
            block.append(_Statement(node, "\n".join(lines[taken:end])))
        else:  # after a semicolon: the line stands or falls as one
            first = block.pop()
            both = ast.If(ast.Constant(True), [first.node, node], [])
            block.append(_Statement(both, "\n".join([first.text, *lines[taken:end]])))
        taken = end
    return block


def _defines(node: ast.stmt, names: Collection[str]) -> bool:
    if isinstance(node, ast.ClassDef) and node.name in names:
        methods = [method for method in node.body if isinstance(method, Definition)]
        if asked_for := [method for method in methods if method.name in names]:
            return not any(map(is_stub, asked_for))  # Another, such as `__init__`, may be empty.
    if isinstance(node, Definition):
        return (not names or node.name in names) and not is_stub(node)
    is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda | ast.Name)
    return is_lambda and not names_defined(node).isdisjoint(names)


def _assemble(
    main: list[_Statement], blocks: list[list[_Statement]], prompt: str, names: Collection[str]
) -> str:
    kept = _without_demonstrations(main, names)
    own = [statement.node for statement in kept]
    # A name that the main block lacks comes from the last block that has it.
    taken = set().union(*map(names_defined, own)) - {"*"}
    gives: dict[_Statement, set[str]] = {}
    for other in (
        statement for block in reversed(blocks) if block is not main for statement in block
    ):
        if isinstance(other.node, _SUPPLIERS) and not is_stub(other.node):
            gives[other] = names_defined(other.node) - taken
            taken |= gives[other] - {"*"}
    wanted = {"*", *names}.union(*map(global_reads, own))
    found = needed(wanted, gives, gives=gives.__getitem__, reads=lambda s: global_reads(s.node))
    definitions = {node.name for node in own if isinstance(node, Definition)}
    before, after = list[_Statement](), list[_Statement]()
    for other in reversed(found):
        runs_now = not isinstance(other.node, ast.FunctionDef)
        (after if runs_now and global_reads(other.node) & definitions else before).append(other)
    program = [*before, *kept, *after]
    future = {s: s.text for s in program if getattr(s.node, "module", None) == "__future__"}
    rest = [s.text for s in program if s not in future]
    return "\n".join([*future.values(), finished_part(prompt), *rest, ""])


def _without_demonstrations(block: list[_Statement], names: Collection[str]) -> list[_Statement]:
    """Drop the statements that only show the code off, and that it does not depend on."""
    definitions = [s.node for s in block if isinstance(s.node, Definition)]
    used = set(names).union(*map(global_reads, definitions))
    showy = {*names, "print", "input", "__name__", "doctest", "unittest"}
    kept = []
    for statement in block:
        node = statement.node
        if not isinstance(node, Definition) and used.isdisjoint(defined := names_defined(node)):
            is_word = isinstance(node, ast.Expr) and isinstance(node.value, ast.Name)
            if is_word or isinstance(node, ast.Assert) or showy & (names_read([node]) | defined):
                showy |= defined
                continue
        kept.append(statement)
    return kept


def _as_body(piece: str, prompt: str) -> str:
    """The prompt with this piece as the rest of its function, however the piece is indented."""
    last_line = prompt.rstrip().rpartition("\n")[2]
    margin = last_line.removesuffix(last_line.lstrip()) + "    " * last_line.endswith(":")
    if margin and re.search(r"\b(?:return|yield)\b", piece):
        after_prose = re.sub(r"\A(?:\S.*\n|\n)+(?=[ \t])", "", piece)
        for body in (
            indent(_flush_left(piece), margin),
            margin + piece.lstrip(),
            piece,
            after_prose,
        ):
            code = _until_prose(body, prompt)
            if re.search(r"\b(?:return|yield)\b", code) and is_code(prompt + code):
                return prompt + code
    return ""
