"""The functions that a file defines, and which of them is meant."""

import ast
from collections.abc import Iterable

from synth.source.script import TYPE_PARAMETERS, Script
from synth.source.syntax import names_read, parse
from synth.support.errors import InputError, unknown
from synth.verification.literals import Callee


class File:
    """Python source, and the functions that it defines."""

    def __init__(self, text: str, label: str) -> None:
        self.text, self.label = text, label
        try:
            self.script = Script(text)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        self.tree = parse(TYPE_PARAMETERS.sub(r"\1", text.removeprefix("\ufeff")))
        self.variables: dict[str, ast.expr] = {}
        self.functions: dict[str, ast.FunctionDef | ast.Lambda] = {}
        for statement in self.tree.body:
            match statement:
                case ast.FunctionDef(name):
                    self.functions[name] = statement
                case ast.Assign([ast.Name(name)], ast.Lambda() as function):
                    self.functions[name] = function
                case ast.Assign([ast.Name(name)], ast.Name(other)) if other in self.functions:
                    self.functions[name] = self.functions[other]
                case ast.Assign([ast.Name(name)], value):
                    self.variables[name] = value
                case ast.ClassDef(name, body=body):
                    methods = (each for each in body if isinstance(each, ast.FunctionDef))
                    self.functions |= {f"{name}.{method.name}": method for method in methods}

    def usable(self) -> dict[str, ast.FunctionDef | ast.Lambda]:
        """The functions that take arguments, less tests and special methods."""
        return {
            name: node
            for name, node in self.functions.items()
            if (positional_parameters(name, node) or node.args.vararg or required_keywords(node))
            and not short_name(name).startswith(("test_", "__"))
        }

    def outermost(self) -> list[str]:
        """Those of them that no other uses."""
        usable = self.usable()
        uses = {
            name: names_read([node]) | {getattr(each, "attr", "") for each in ast.walk(node)}
            for name, node in usable.items()
        }
        return [
            name
            for name in usable
            if not any(short_name(name) in uses[other] for other in usable if other != name)
        ] or list(usable)

    def callee(self, name: str) -> Callee:
        """The keywords that it requires come after the other required arguments."""
        node = self.functions[name := self.find(name)]
        required = len(positional_parameters(name, node)) - len(node.args.defaults)
        return Callee(name, tuple(required_keywords(node)), required)

    def find(self, name: str) -> str:
        """The full name of a function, or of a method that is named without its class."""
        name = name.replace("()", "")
        methods = [each for each in self.functions if each.endswith(f".{name}")]
        if name not in self.functions and len(methods) != 1:
            raise InputError(f"{self.label}: {unknown('function', name, self.functions)}")
        return name if name in self.functions else methods[0]


def positional_parameters(name: str, node: ast.FunctionDef | ast.Lambda) -> list[ast.arg]:
    is_static = "staticmethod" in names_read(getattr(node, "decorator_list", []))
    return [*node.args.posonlyargs, *node.args.args][("." in name and not is_static) :]


def required_keywords(node: ast.FunctionDef | ast.Lambda) -> list[str]:
    pairs = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
    return [parameter.arg for parameter, default in pairs if default is None]


def short_name(name: str) -> str:
    """Without its class."""
    return name.rpartition(".")[2]


def chosen(file: File, counterpart: str, other: File | None = None) -> str:
    """The function of the counterpart's name, or else the only one that could be meant."""
    names = namesakes = _named_as(file.functions, [counterpart])
    if other and other.text == file.text:
        names = [name for name in file.outermost() if name not in namesakes] or names
    elif counterpart in namesakes:
        return counterpart
    return _only(file, names or file.outermost())


def chosen_with(file: File, other: File) -> str:
    """Where neither file's function is named. One that both have may be only a helper."""
    ours, theirs = file.outermost(), other.outermost()
    shared = _named_as(file.usable(), other.functions)
    names = _named_as(ours, theirs) or _named_as(ours, shared) or _named_as(shared, theirs)
    return _only(file, names or shared + ours)


def _named_as(names: Iterable[str], others: Iterable[str]) -> list[str]:
    wanted = set(map(short_name, others))
    return [name for name in names if short_name(name) in wanted]


def _only(file: File, names: list[str]) -> str:
    if len(names) > 1:
        raise InputError(
            f"{file.label} has several functions ({', '.join(names)}); "
            f"say which is meant, as in FILE:{names[-1]}"
        )
    if not names:
        raise InputError(f"{file.label} defines no function that takes an argument")
    return names[0]
