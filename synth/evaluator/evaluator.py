"""Sending each program down the fastest path that can run it."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from sandbox import Job, Result, Sandbox
from synth.contract import Tables
from synth.evaluator import machine, metering
from synth.evaluator.cases import Cases
from synth.evaluator.library import Lowered
from synth.evaluator.machine import Runs
from synth.grammar import Language
from synth.support.deadline import check_time, time_up
from synth.support.kernels import Cores


class Evaluator:
    """Runs a language's programs. `open_sandbox(workers)` is called only if one needs it."""

    def __init__(self, language: Language, open_sandbox: Callable[[int], Sandbox]) -> None:
        self.language, self._open_sandbox = language, open_sandbox
        lowered = Lowered(language)
        self._library = lowered.library
        self.slow = lowered.slow
        """For each action that runs in the sandbox, the reason."""
        self.counters = ("steps", "comparisons", "swaps", *language.names[1:])
        """The columns of `Runs.counts`."""
        sizes = self._library.templates[:, [machine.HEAD_SIZE, machine.TAIL_SIZE]]
        self._longest_template = int(sizes.sum(axis=1).max())

    def run(self, tables: Tables, cases: Cases, cores: Cores | None = None) -> Runs:
        """Every program on every case."""
        tables = self.language.normalize(tables)
        runs = self._blank(len(tables), cases)
        linked, flag = np.empty(len(tables), np.bool_), time_up()

        def work(start: int, stop: int) -> None:
            code = np.empty((tables.shape[1] + 1) * self._longest_template, machine.INSTRUCTION)
            words = code.view(np.int32).reshape(len(code), -1)
            machine.run_programs(
                self._library, cases.inputs, tables, runs, linked, code, words, start, stop, flag
            )

        if cores:
            cores.split(len(tables), work)
        else:
            work(0, len(tables))
            check_time()
        if not linked.all():
            slow = self.run_in_sandbox(tables[~linked], cases, cores.workers if cores else 1)
            for name, part in slow._asdict().items():
                getattr(runs, name)[~linked] = part
        return runs

    def run_in_sandbox(self, tables: Tables, cases: Cases, workers: int = 1) -> Runs:
        """The same as `run`, by CPython. This is what a program means."""
        frame = self.language.frame
        shown = list(frame.parameters).index(frame.result) if self._library.shown >= 0 else None
        limits = cases.budgets.tolist(), cases.inputs.give_up
        arguments = frame.name, len(self.counters), shown, cases.arguments, *limits
        runs = self._blank(len(tables), cases)

        def job(program: int) -> Job:
            source = metering.metered_source(self.language, tables[program])
            # The variables stay unseen here, so only equal text is known to behave alike.
            digest = hashlib.sha256(source.encode()).digest()
            runs.fingerprints[program] = int.from_bytes(digest[:8])
            return Job(source, driver=metering.DRIVER, args=arguments, kwargs=metering.NUMBERING)

        results = self._open_sandbox(workers).map(map(job, range(len(tables))))
        for program, result in enumerate(results):
            check_time()
            self._record(result, runs, program, cases)
        return runs

    def result(self, runs: Runs, cases: Cases, program: int, case: int) -> int | list[int]:
        """What one run returned, as a Python value."""
        value = int(runs.values[program, case])
        if self.language.frame.result not in self.language.frame.lists:
            return value
        return list(runs.cells[program, cases.offsets[case] :][:value].tolist())

    def _record(self, result: Result, runs: Runs, program: int, cases: Cases) -> None:
        if not result.ok:
            runs.status[program] = (
                machine.OUT_OF_STEPS if result.status == "timeout" else machine.ERROR
            )
            return
        returns_list = self.language.frame.result in self.language.frame.lists
        for case, (status, value, counts) in enumerate(result.value):
            runs.steps[program, case] = counts[machine.STEPS]
            runs.counts[program] += counts
            start, stop = cases.offsets[case : case + 2]
            if fault := _misfit(
                value if returns_list else [value], stop - start if returns_list else 1
            ):
                status = status or fault
            elif returns_list:
                runs.values[program, case] = len(value)
                runs.cells[program, start : start + len(value)] = value
            else:
                runs.values[program, case] = value
            runs.status[program, case] = status

    def _blank(self, programs: int, cases: Cases) -> Runs:
        each = programs, len(cases)
        return Runs(
            status=np.zeros(each, np.uint8),
            values=np.zeros(each, np.int64),
            cells=np.zeros((programs, cases.offsets[-1]), np.int64),
            steps=np.zeros(each, np.int64),
            counts=np.zeros((programs, len(self.counters)), np.int64),
            fingerprints=np.zeros(programs, np.uint64),
        )


def _misfit(numbers: Any, room: int) -> int:
    """The status for a result that cannot be written into `Runs`, or OK."""
    if type(numbers) is not list or not all(isinstance(number, int) for number in numbers):
        return machine.ERROR
    too_big = len(numbers) > room or any(abs(number) >= machine.LIMIT for number in numbers)
    return machine.TOO_BIG if too_big else machine.OK
