"""A function in somebody's file, as seen from outside the sandbox: something to send inputs to."""

import ast
import sys
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from sandbox import Error, Limits, Sandbox, source_of
from synth.source.example_calls import constants_in
from synth.source.syntax import names_read, parse
from synth.spec.examples import Arguments, without_arrays
from synth.support.errors import InputError
from synth.verification.calling import call_each
from synth.verification.functions.file import File, positional_parameters
from synth.verification.functions.probes import Probes
from synth.verification.inside import observer
from synth.verification.unparsing import Unparsed, imported_modules, unparse_with

PATIENCE_S = 2.0
"""The CPU time of a call that is made alone and without probes."""
_LEAST_S, _STEP_S = 0.25, 5e-6
"""The clock is only for work that no probe counts, so it allows far more than the steps take."""
_LIMITS = Limits(timeout_s=600, memory_mb=256, value_kb=2**17, source_kb=2**11)


class Observation(NamedTuple):
    """What one call came to."""

    kind: str
    """`value`, `error`, `refused`, `exhausted` (of steps, memory or stack), `unfair`, `skipped`."""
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
    ) -> None:
        """`precondition` raises on an unfair input. `shapes` make the arguments from JSON."""
        self.file, self.name, self._box, self.shapes = file, file.find(name), box, shapes
        self.definition = file.functions[self.name]
        self.parameters = positional_parameters(self.name, self.definition)
        signature = self.definition.args
        for keyword, default in zip(signature.kwonlyargs, signature.kw_defaults, strict=True):
            if default is None:
                raise InputError(
                    f"{file.label}: arguments are passed by position, but {self.name} needs "
                    f"`{keyword.arg}` by keyword; give it a default, or name a function that "
                    "passes it on"
                )
        self.callee = self.name.replace(".", "().")
        self.precondition = precondition
        used = sorted(names_read(precondition) - {each.arg for each in self.parameters})
        self._module = file.script.needed_by(", ".join([f"{self.callee}()", *used]))
        if precondition:
            bare = [ast.arg(each.arg) for each in self.parameters]
            signature = ast.arguments([], bare, None, [], [], None, signature.defaults)
            check = parse(f"def {observer.PRECONDITION}({ast.unparse(signature)}): pass").body[0]
            assert isinstance(check, ast.FunctionDef)
            check.body = list(precondition)
            self._module.body.append(check)
        self.constants = constants_in(self._module)
        self._imports_numpy = any("numpy" in name for name in imported_modules(self._module))
        self.probes = Probes(self._module)

    @property
    def defaults(self) -> dict[str, ast.expr | None]:
        """Of each parameter that can be passed by position."""
        given = self.definition.args.defaults
        padded = [*[None] * (len(self.parameters) - len(given)), *given]
        return dict(zip((each.arg for each in self.parameters), padded, strict=False))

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
        call = f"def {observer.CALL}(*given): return {self.callee}(*given)"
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
