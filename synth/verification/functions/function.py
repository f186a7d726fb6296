"""A function in somebody's file, as seen from outside the sandbox: something to send inputs to."""

import ast
import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from sandbox import Error, Limits, Sandbox, source_of
from synth.source.example_calls import constants_in
from synth.source.syntax import names_read, parse
from synth.spec.examples import Arguments, without_arrays
from synth.support.errors import InputError
from synth.verification.calling import call_each
from synth.verification.functions.file import File, positional_parameters, required_keywords
from synth.verification.functions.probes import Probes
from synth.verification.inside import observer
from synth.verification.literals import Callee
from synth.verification.unparsing import Unparsed, imported_modules, unparse_with

PATIENCE_S = 2.0
"""The CPU time of a call that is made alone and without probes."""
_LEAST_S, _STEP_S = 0.25, 5e-6
"""The clock is only for work that no probe counts, so it allows far more than the steps take."""
_LIMITS = Limits(timeout_s=600, memory_mb=256, value_kb=2**17, source_kb=2**11)


class Observation(NamedTuple):
    """What one call came to."""

    kind: str
    """`value`, `error`, `refused`, `exhausted` (of steps, memory or stack) or `skipped`;
    `unfair` if the precondition is false, and `undecided` if it raises."""
    output: Any = None
    """Or the `Error`."""
    changed: Arguments | None = None
    """The arguments afterwards, if it changed them."""
    is_lazy: bool = False
    """It gave an iterator, whose items are the output."""
    is_plain: bool = True
    """False if the output only stands for what it gave, as an object's attributes do."""
    steps: int = 0
    features: Sequence[int] = ()
    """The branches that it was the first to take, and the like."""

    @property
    def shows_something(self) -> bool:
        """Whether the call gave data back, or left some in its arguments."""
        return self.output not in (None, observer.A_FUNCTION) or self.changed is not None


class SandboxedFunction:
    def __init__(
        self,
        file: File,
        name: str,
        box: Sandbox,
        *,
        precondition: Sequence[ast.stmt] = (),
        shapes: tuple[str, ...] = (),
        like: Callee | None = None,
    ) -> None:
        """`precondition` raises on an unfair input. `shapes` make the arguments from JSON.

        It gets its arguments by position, or else in the way of the callee that it is `like`.
        """
        self.file, self.name, self._box, self.shapes = file, file.find(name), box, shapes
        self.definition = file.functions[self.name]
        self.callee = replace(like or Callee(""), name=self.name.replace(".", "()."))
        signature, keywords = self.definition.args, self.callee.keywords
        for keyword in sorted(set(required_keywords(self.definition)).difference(keywords)):
            raise InputError(
                f"{file.label}: {self.name} needs `{keyword}` by keyword, which the calls do not "
                "pass; give it a default, or name a function that passes it on"
            )
        positional = positional_parameters(self.name, self.definition)
        by_name = {each.arg: each for each in (*positional, *signature.kwonlyargs)}
        self.parameters = [each for each in positional if each.arg not in keywords]
        """In the order of the arguments."""
        start = self.callee.first_keyword
        self.parameters[start:start] = [by_name.get(each, ast.arg(each)) for each in keywords]
        self.precondition = precondition
        used = sorted(names_read(precondition).difference(self.parameter_names))
        self._module = file.script.needed_by(", ".join([f"{self.callee.name}()", *used]))
        if precondition:
            bare = [ast.arg(each.arg) for each in self.parameters]
            rest = signature.vararg and ast.arg(signature.vararg.arg)
            signature = ast.arguments([], bare, rest, [], [], None, signature.defaults)
            check = parse(f"def {observer.PRECONDITION}({ast.unparse(signature)}): pass").body[0]
            assert isinstance(check, ast.FunctionDef)
            check.body = list(precondition)
            self._module.body.append(check)
        self.constants = constants_in(self._module)
        self._imports_numpy = any("numpy" in name for name in imported_modules(self._module))
        self.probes = Probes(self._module)

    @property
    def parameter_names(self) -> list[str]:
        """With that of `*args`."""
        return [each.arg for each in (*self.parameters, self.definition.args.vararg) if each]

    @property
    def defaults(self) -> dict[str, ast.expr | None]:
        """Of each of the `parameters`."""
        own = self.definition.args
        given = dict(zip([*own.posonlyargs, *own.args][::-1], own.defaults[::-1], strict=False))
        return {each.arg: given.get(each) for each in self.parameters}

    @property
    def required(self) -> int:
        """How many arguments it must be given."""
        return list(self.defaults.values()).count(None)

    def call(
        self,
        inputs: Sequence[Arguments],
        steps: Sequence[int],
        *,
        allowance: int,
        most_exhausted: int = sys.maxsize,
        known: Collection[int] = (),
        reload: bool = False,
    ) -> list[Observation]:
        """One for each input, which has its limit in `steps`. `observer.loader` has the options."""
        limits_s = [_LEAST_S + _STEP_S * count for count in steps]
        settings = {"steps": list(steps), "allowance": allowance, "known": list(known)}
        settings |= {"most_exhausted": most_exhausted, "deep": False}
        return self._observe(self._probed, inputs, limits_s, settings, reload, 0)

    def call_as_written(
        self, inputs: Sequence[Arguments], *, deep: bool = False, seed: int = 0
    ) -> list[Observation]:
        """Without probes, and with patience. `deep` also allows a far deeper stack."""
        count = len(inputs)
        settings = {"steps": [2**40] * count, "allowance": sys.maxsize, "known": []}
        settings |= {"most_exhausted": 1, "deep": deep}
        return self._observe(self._as_written, inputs, [PATIENCE_S] * count, settings, False, seed)

    def refusal(self, error: Error) -> InputError:
        return InputError(f"{self.file.label}: the sandbox refuses it: {error}")

    def lines_missed(self, features: Collection[int]) -> list[int]:
        by_probe = self.probes.lines.items()
        return sorted({line for at, lines in by_probe if at not in features for line in lines})

    @cached_property
    def _probed(self) -> Unparsed:
        return self._unparsed(self.probes.module)

    @cached_property
    def _as_written(self) -> Unparsed:
        return self._unparsed(self._module)

    def _unparsed(self, module: ast.Module) -> Unparsed:
        call = f"def {observer.CALL}(*given): return {self.callee.call_with('given')}"
        try:
            return unparse_with(module, call)
        except (SyntaxError, RecursionError):
            raise InputError(f"{self.file.label}: it is nested too deeply") from None

    def _observe(
        self,
        code: Unparsed,
        inputs: Sequence[Arguments],
        limits_s: list[float],
        settings: dict[str, Any],
        reload: bool,
        seed: int,
    ) -> list[Observation]:
        replies = call_each(
            self._box,
            code.text,
            observer.CALL,
            list(map(list, inputs)),
            limits_s,
            _LIMITS,
            seed=seed,
            shapes=self.shapes,
            reload=reload,
            fingerprints=False,
            every_test=True,
            observer=(source_of(observer), settings),
        )
        observations = []
        for reply in replies:
            if reply.kind == "value":
                kind, output, *rest = reply.output
            else:
                kind = "rejected" if reply.kind == "rejected" else "exhausted"
                output, rest = reply.output or ["Timeout", "", None], []
            if kind != "value" and output:
                output = code.in_file(Error(*output))
            if kind == "value" and self._imports_numpy:
                output = without_arrays(output)
            if kind == "rejected":
                raise self.refusal(output)
            if kind == "unloadable":
                raise InputError(f"{self.file.label}: it cannot be loaded: {output}")
            observations.append(Observation(kind, output, *rest))
        return observations + [Observation("skipped")] * (len(inputs) - len(observations))
