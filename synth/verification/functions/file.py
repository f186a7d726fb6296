"""The functions that a file defines, and which of them is meant."""

import ast

from synth.source.script import TYPE_PARAMETERS, Script
from synth.source.syntax import names_read, parse
from synth.support.errors import InputError, unknown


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

    def outermost(self) -> list[str]:
        """The functions that take arguments, and that no other such function uses."""
        usable = {
            name: node
            for name, node in self.functions.items()
            if (positional_parameters(name, node) or node.args.vararg)
            and not name.rpartition(".")[2].startswith(("test_", "__"))
        }
        uses = {
            name: names_read([node]) | {getattr(each, "attr", "") for each in ast.walk(node)}
            for name, node in usable.items()
        }
        return [
            name
            for name in usable
            if not any(name.rpartition(".")[2] in uses[other] for other in usable if other != name)
        ] or list(usable)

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


def chosen(file: File, counterpart: str | None, other: File | None = None) -> str:
    """The function of the same name as in the other file, or else the only one that could be."""
    short = (counterpart or "").rpartition(".")[2]
    namesakes = [name for name in file.functions if name.rpartition(".")[2] == short]
    names = namesakes or file.outermost()
    if other and other.text == file.text:
        names = [name for name in file.outermost() if name not in namesakes] or names
    elif other:
        names = [name for name in names if name in other.outermost()] or names
    if len(names) > 1:
        raise InputError(
            f"{file.label} has several functions ({', '.join(names)}); "
            f"say which is meant, as in FILE:{names[-1]}"
        )
    if not names:
        raise InputError(f"{file.label} defines no function that takes an argument")
    return names[0]
