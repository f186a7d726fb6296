"""Mechanical mutants of a sort, and two judges of them that share no code with `synth verify`.

The mutants come from our own examples, so the judges run them as plain Python.
"""

import ast
import copy
import itertools
import random
import resource
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

BRUTE_FORCE_S = 5.0
HANG_S = 0.5

OPERATORS = {
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
}
DROPPABLE = ast.Assign, ast.AugAssign, ast.Expr, ast.Return, ast.Break, ast.If


def mutants(source: str, edits: Callable[[ast.AST], Iterator[tuple]] | None = None) -> list[str]:
    """Each differs in one place: a comparison, a bound or constant off by one, a lost statement."""
    tree = ast.parse(source)
    found = {}
    for place, node in enumerate(ast.walk(tree)):
        for field, index, replacement in (edits or _edits)(node):
            mutant = copy.deepcopy(tree)
            twin = next(itertools.islice(ast.walk(mutant), place, None))
            if index is None:
                setattr(twin, field, replacement)
            else:
                getattr(twin, field)[index] = replacement
            found[ast.unparse(mutant)] = None
    return list(found)


def _edits(node: ast.AST) -> Iterator[tuple[str, int | None, object]]:
    def off_by_one(field: str, index: int | None, bound: ast.expr) -> Iterator[tuple]:
        if not any(isinstance(inner, ast.Constant) for inner in ast.walk(bound)):
            for operator in (ast.Add(), ast.Sub()):
                yield field, index, ast.BinOp(bound, operator, ast.Constant(1))

    match node:
        case ast.Compare(ops=[operator], comparators=[right]):
            yield from (("ops", 0, other()) for other in OPERATORS.get(type(operator), ()))
            if not isinstance(right, ast.Subscript) and ast.unparse(right) != "pivot":
                yield from off_by_one("comparators", 0, right)
        case ast.Constant(value) if type(value) is int:
            yield from (("value", None, value + change) for change in (1, -1))
        case ast.Call(ast.Name("range"), bounds):
            for index, bound in enumerate(bounds):
                yield from off_by_one("args", index, bound)
        case ast.Slice():
            for field in ("lower", "upper"):
                if bound := getattr(node, field):
                    yield from off_by_one(field, None, bound)
    for field in ("body", "orelse"):
        block = () if isinstance(node, ast.expr) else getattr(node, field, ())
        for index, statement in enumerate(block):
            docstring = isinstance(statement, ast.Expr) and not isinstance(
                statement.value, ast.Call
            )
            if isinstance(statement, DROPPABLE) and not docstring:
                yield field, index, ast.Pass()


def limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))


@contextmanager
def _deadline(cpu_s: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, cpu_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _judge(source: str, call: str) -> Callable[[list[int]], bool]:
    """A function that says whether the mutant sorts a list. On a short list, a hang is a no."""
    names: dict = {}
    exec(source, names)
    sort = eval(f"lambda a: {call}", names)

    def sorts(values: list[int]) -> bool:
        a = list(values)
        try:
            with _deadline(HANG_S):
                result = sort(a)
        except TimeoutError:
            return len(values) > 400
        except Exception:
            return False
        return (a if result is None else result) == sorted(values)

    return sorts


def fails_on(source: str, call: str, values: list[int]) -> bool:
    return not _judge(source, call)(values)


def brute_force(source: str, call: str) -> tuple[bool, int]:
    """Whether any list comes out wrong within the time, and how many were tried."""
    sorts = _judge(source, call)
    end = time.process_time() + BRUTE_FORCE_S
    for count, values in enumerate(_endless_lists(), 1):
        if not sorts(values):
            return True, count
        if count % 16 == 0 and time.process_time() > end:
            break
    return False, count


def _endless_lists() -> Iterator[list[int]]:
    """Every list of up to 6 values below its length, and then random ones of many kinds."""
    for length in range(7):
        yield from map(list, itertools.product(range(length), repeat=length))
    rng = random.Random(1)
    for turn in itertools.count(1):
        longest = (
            3000 if turn % 4000 == 0 else 400 if turn % 50 == 0 else 100 if turn % 4 == 0 else 20
        )
        length = rng.randint(0, longest)
        spread = rng.choice((2, 3, length + 1, 10**6))
        values = rng.choices(range(-spread // 2, spread // 2), k=length)
        for _ in range(rng.choice((0, 0, 1, 3))):
            start, stop = sorted(rng.choices(range(length + 1), k=2))
            values[start:stop] = sorted(values[start:stop], reverse=rng.random() < 0.5)
        yield values


def plain_hypothesis(source: str, call: str) -> bool:
    """Whether `@given(lists(integers()))` fails, at its default of 100 examples."""
    sorts = _judge(source, call)

    @seed(0)
    @settings(
        database=None, deadline=None, phases=[Phase.generate], suppress_health_check=HealthCheck
    )
    @given(st.lists(st.integers()))
    def test(values: list[int]) -> None:
        # Not an assertion: Hypothesis would go on to look for more failures, and replay them.
        if not failed and not sorts(values):
            failed.append(values)
        if failed:
            raise _Stop

    failed: list[list[int]] = []
    try:
        test()
    except _Stop:
        return True
    return False


class _Stop(BaseException):
    pass
