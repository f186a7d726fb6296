"""What a task takes and returns, and the names that a grammar has for those."""

from collections import Counter
from dataclasses import dataclass

from synth.grammar import Frame, Type
from synth.spec.datatypes import BOOL, BOOLS, FLOAT, FLOATS, INT, LIST, STR, STRS, TYPES, DataType
from synth.spec.inference import Types
from synth.support.errors import InputError

NAMES = {
    "lists": ["a", "b", "c", "a4", "a5"],
    "integers": ["k", "m", "p", "q", "u", "v", "k7", "k8"],
    "floats": ["f", "g", "h", "f4", "f5", "f6"],
    "strings": ["s", "s2", "s3", "s4", "s5", "s6"],
    "lists of strings": ["words", "words2", "words3"],
}
"""The parameters of each family take these names, in order."""

FAMILIES = {
    **dict.fromkeys([LIST, BOOLS, FLOATS], "lists"),
    **dict.fromkeys([INT, BOOL], "integers"),
    FLOAT: "floats",
    STR: "strings",
    STRS: "lists of strings",
}


@dataclass(frozen=True)
class Signature(Types):
    def __post_init__(self) -> None:
        if not self.parameters:
            raise InputError("a task needs at least one input")
        for family, count in Counter(map(FAMILIES.__getitem__, self.parameters)).items():
            if count > len(NAMES[family]):
                raise InputError(
                    f"a task may take up to {len(NAMES[family])} {family}, not {count}"
                )

    @staticmethod
    def parse(text: str) -> "Signature":
        """From text such as `list, int -> bool`."""
        takes, _, returns = (part.strip() for part in text.lower().partition("->"))
        parameters = takes.replace(",", " ").split()
        if not {*parameters, returns} <= TYPES.keys():
            raise InputError(
                f"a signature is written like 'list, int -> bool', not {text!r}; "
                f"the types are {', '.join(TYPES)}"
            )
        return Signature(tuple(TYPES[name] for name in parameters), (TYPES[returns],))

    def __str__(self) -> str:
        return " -> ".join(", ".join(map(str, side)) for side in (self.parameters, self.results))

    @property
    def names(self) -> list[str]:
        """What a grammar calls the parameters."""
        unused = {family: iter(names) for family, names in NAMES.items()}
        return [next(unused[FAMILIES[kind]]) for kind in self.parameters]

    @property
    def frame(self) -> Frame:
        """For a task with one output. The variables r and t are floats if it has any."""
        [result] = self.results
        parameters = dict(zip(self.names, map(_annotation, self.parameters), strict=True))
        involved = {kind.element or kind for kind in (*self.parameters, result)}
        zero = "0.0" if FLOAT in involved else "0"
        variables = {"r": zero, "t": zero, "i": "0"}
        if sequence := next((name for name in ("a", "words", "s") if name in parameters), None):
            element = "0.0" if FLOATS in self.parameters else "0"
            variables = {"n": f"len({sequence})", **variables, "j": "0", "x": element, "y": element}
        if STR in involved:
            variables["text"] = "''"
        if {STR, STRS} & set(self.parameters):
            variables |= dict.fromkeys(["word", "ch"], "''")
        if result is BOOLS:
            return Frame("solve", parameters, variables | {"out": "[]"}, "list(map(bool, out))")
        if result.element:
            variables["out"] = "[]"
            return Frame("solve", parameters, variables, "out", {"out": _annotation(result)})
        results = {INT: "r" if zero == "0" else "int(r)", BOOL: "bool(r)", FLOAT: "r", STR: "text"}
        return Frame("solve", parameters, variables, results[result])


def _annotation(kind: DataType) -> Type:
    return "list[int]" if kind is LIST else kind.name
