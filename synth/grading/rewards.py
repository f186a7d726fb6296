"""Reward functions, with the signatures that TRL's GRPOTrainer and verl call."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from sandbox import Sandbox
from synth.grading.grader import LIMITS, grade_or_raise
from synth.grading.model import Problem
from synth.grading.problems import ID_KEYS, Problems, ProblemSet, id_in, plain, read_problems
from synth.grading.samples import Sample, text_of
from synth.source.syntax import Definition, Import, parse
from synth.support.errors import InputError
from synth.support.records import Record

Completion = str | Sequence[Mapping[str, Any]]
"""Text, or the messages of a chat."""

_Row = Mapping[str, Any]
_Kept = TypeVar("_Kept")
_FROM_VERL = "reward_router_address", "reward_model_tokenizer"
"""What verl also passes when it has a reward model."""

_kept: dict[object, object] = {}
_keeping = threading.Lock()


class Reward:
    """A reward function for TRL: 1 if a completion passes its problem's tests, or else 0.

    Args:
        problems: A file or records, which rows name by id. Without it, a row is its own problem.
        share: Give the share of the tests that passed, in place of all or nothing.
        extract: Cut the code out of chat replies.
        timeout_s, memory_mb: The limits of an answer.
        workers, modules, waive: As for `sandbox.Sandbox`.
    """

    def __init__(
        self,
        problems: Problems | None = None,
        *,
        share: bool = False,
        extract: bool = True,
        timeout_s: float = LIMITS.timeout_s,
        memory_mb: float = LIMITS.memory_mb,
        workers: int | None = None,
        modules: Iterable[str] = (),
        waive: Iterable[str] = (),
    ) -> None:
        self.__name__ = "share_of_tests_passed" if share else "all_tests_passed"  # TRL logs it.
        self._share, self._extract = share, extract
        limits = replace(LIMITS, timeout_s=timeout_s, memory_mb=memory_mb)
        self._settings = limits, workers, _names(modules), _names(waive)
        self._problems: Path | ProblemSet | None = None
        if isinstance(problems, str | os.PathLike):
            self._problems = Path(problems).absolute()  # A pickle then holds only the path.
        elif problems is not None:
            self._problems = ProblemSet(problems)
        self._problem_set()  # A bad file is better found before the model has loaded.

    def __call__(
        self,
        prompts: Sequence[Completion] | None = None,
        completions: Sequence[Completion] | None = None,
        **columns: Any,
    ) -> list[float]:
        """Each of the dataset's other columns comes as a list, with a value for each completion."""
        if completions is None:
            raise TypeError("a reward needs completions=[...]")
        lists = {key: each for key, each in columns.items() if isinstance(each, list | tuple)}
        lists.pop("completion_ids", None)
        if prompts is not None:
            lists["prompt"] = list(prompts)
        for key, values in lists.items():
            if len(values) != len(completions):
                raise InputError(f'"{key}" has {len(values)} rows, not {len(completions)}')
        rows = [{key: lists[key][index] for key in lists} for index in range(len(completions))]
        return self._rewards(completions, rows, _problem_in_columns)

    def _rewards(
        self, completions: Sequence[Completion], rows: Sequence[_Row], read: Callable[[_Row], _Row]
    ) -> list[float]:
        if not rows:
            return []
        if (known := self._problem_set()) is not None:
            problems = [_named_by(row, f"row {index}", known) for index, row in enumerate(rows)]
        else:
            # One by one: in a list, each would be named for its place, and run its reference anew.
            problems = [read_problems([read(row)])[0] for row in rows]
        limits, workers, modules, waive = self._settings
        start = partial(Sandbox, limits, workers=workers, modules=modules, waive=waive)
        box = _keep(self._settings, start)
        pairs = zip(problems, map(text_of, completions), strict=True)
        samples = [Sample(problem, text, extract=self._extract) for problem, text in pairs]
        grades = grade_or_raise(samples, box, every_test=self._share)
        return [float(each.score if self._share else each.passed) for each in grades]

    def _problem_set(self) -> ProblemSet | None:
        if isinstance(self._problems, Path):
            return _keep(self._problems, partial(ProblemSet, self._problems))
        return self._problems


def compute_score(
    data_source: object,
    solution_str: Completion,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **options: Any,
) -> float:
    """A reward function for verl, whose `reward_kwargs` are the arguments of `Reward`."""
    batch = [data_source], [solution_str], [ground_truth], [extra_info]
    return compute_scores(*batch, **options)[0]


def compute_scores(
    data_sources: object,
    solution_strs: Sequence[Completion],
    ground_truths: Sequence[Any],
    extra_infos: Sequence[Mapping[str, Any] | None],
    **options: Any,
) -> list[float]:
    """`compute_score` for verl's batch reward manager."""
    reward = Reward(**{key: value for key, value in options.items() if key not in _FROM_VERL})
    rows = [
        {**(info or {}), "ground_truth": truth}
        for truth, info in zip(ground_truths, extra_infos, strict=True)
    ]
    return reward._rewards(solution_strs, rows, _problem_in_ground_truth)


def _named_by(row: _Row, place: str, known: ProblemSet) -> Problem:
    """A ground truth comes before keys such as "id", which may only number the rows."""
    given = {key: row[key] for key in ("ground_truth", *ID_KEYS) if row.get(key) not in (None, "")}
    if task_id := id_in(Record(plain({"task_id": given.get("ground_truth")} | given), place)):
        return known.named(task_id, place)
    raise InputError(f"a row must name its problem by one of {', '.join(ID_KEYS)}")


def _problem_in_columns(row: _Row) -> _Row:
    """TRL's "prompt" is whatever the model was shown, and belongs to the problem only if code."""
    if isinstance(whole := _decoded(row.get("problem")), Mapping):
        return whole
    return {**row, "prompt": row["prompt"] if _starts_a_program(row.get("prompt")) else ""}


def _problem_in_ground_truth(row: _Row) -> _Row:
    truth = _decoded(row["ground_truth"])
    beside = {key: row[key] for key in (*ID_KEYS, "entry_point", "starter_code") if key in row}
    match truth:
        case {"assert_case": [_, *_] as asserts}:
            if any(truth.get("inputs") or ()) or any(truth.get("outputs") or ()):
                raise InputError('a ground truth has "assert_case" beside inputs or outputs')
            return beside | {"test_list": asserts}
        case {"inputs": [*_]}:
            return beside | {"input_output": truth}
        case {}:
            return beside | dict(truth)
        case [*asserts]:
            return beside | {"test_list": asserts}
        case str() if "assert" in truth:
            return _problem_in_columns({**row, "test": truth})
    return _problem_in_columns(row)


def _decoded(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _starts_a_program(prompt: object) -> bool:
    if isinstance(prompt, str):
        for source in prompt, f"{prompt.rstrip()} ...":
            with suppress(SyntaxError):
                return any(isinstance(node, Definition | Import) for node in parse(source).body)
    return False


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _keep(key: object, make: Callable[[], _Kept]) -> _Kept:
    """One for the whole process, so that copies of a reward, and threads, share their workers."""
    with _keeping:
        if key not in _kept:
            _kept[key] = make()
        return cast(_Kept, _kept[key])


def _renew_lock() -> None:
    """Another thread may have held it at the fork. A sandbox starts new workers by itself."""
    global _keeping
    _keeping = threading.Lock()


os.register_at_fork(after_in_child=_renew_lock)
