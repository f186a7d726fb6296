"""The written part of sketches on the compiled machine, against CPython in the sandbox."""

import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from synth.evaluator import ERROR, OK, OUT_OF_STEPS, TOO_BIG, WRITTEN, Cases, Evaluator
from synth.grammar import Action, Frame, Grammar, Language

PACKING = (Path(__file__).parents[3] / "examples/sketches/bin_packing.py").read_text()
PACKING_BY_LISTS = """
def priority(item: int, room: int) -> float:
    ...
    return -(room - item) / 2

def scores_of(item: int, rooms: list[int]) -> list[float]:
    scores = []
    for room in rooms:
        scores.append(priority(item, room) if room >= item else float("-inf"))
    return scores

def solve(capacity: int, items: list[int]) -> int:
    rooms, longest = [], []
    for item in items:
        scores = scores_of(item, rooms + [capacity])
        best = scores.index(max(scores))
        if best == len(rooms):
            rooms.append(capacity)
        rooms[best] -= item
        if best % 97 == 1:
            longest = rooms[:3]
    return len(rooms) * 1000 + sum(longest)
"""
MERGE_SORT = """
def merge(left: list[int], right: list[int]) -> list[int]:
    out, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            out.append(left[i])
            i += 1
        else:
            out += [right[j]]
            j += 1
    ...
    return out + left[i:] + right[j:]

def solve(p: int, a: list[int]) -> list[int]:
    if len(a) < 2:
        return a
    middle = len(a) // 2
    return merge(solve(p, a[:middle]), solve(p, a[middle:]))
"""
QUICKSORT = """
def split(a: list[int], lo: int, hi: int) -> tuple[int, int]:
    pivot, i = a[(lo + hi) // 2], lo
    while i <= hi:
        if a[i] < pivot:
            a[lo], a[i] = a[i], a[lo]
            lo, i = lo + 1, i + 1
        elif pivot < a[i]:
            a[i], a[hi] = a[hi], a[i]
            hi -= 1
        else:
            i += 1
    return lo, hi

def quick(a: list[int], lo: int = 0, hi: int | None = None) -> None:
    if hi is None:
        hi = len(a) - 1
    if lo >= hi:
        return
    first, last = split(a, lo, hi)
    quick(a, hi=first - 1, lo=lo)
    ...
    quick(a, last + 1, hi)

def solve(p: int, a: list[int]) -> list[int]:
    quick(a)
    return a
"""
TOUR = """
import math
from math import hypot

SCALE, STEPS = 1.5, [(0, 1), (1, 0), (-1, 2)]

def pull(far: float, left: int) -> float:
    ...
    return math.tanh(far / SCALE) + math.pow(far, 1.5) / (1 + left)

def solve(p: int, xs: list[int]) -> float:
    points = [(x / 2, y + STEPS[x % 3][1]) for x, y in zip(xs, reversed(xs))]
    n = len(points)
    far = [[0] * n for _ in range(n)]
    for i, (x, y) in enumerate(points):
        for j in range(n):
            far[i][j] = hypot(x - points[j][0], y - points[j][1])
    tour, left = [0], list(range(1, n))
    while left:
        nearest = min(left, key=lambda j: (pull(far[tour[-1]][j], len(left)), -j))
        left.remove(nearest)
        tour.append(nearest)
    return sum(math.dist(points[i], points[j]) for i, j in zip(tour, tour[1:] + tour[:1]))
"""
SCHEDULING = """
def urgency(length: int, place: int) -> float:
    ...
    return length - place / 4

def lightest(loads: list[int]):
    best, least = None, float("inf")
    for machine, load in enumerate(loads):
        if best is None or load < least:
            best, least = machine, load
    return best

def solve(p: int, lengths: list[int]) -> tuple[int, list[int]]:
    order = list(range(len(lengths)))
    order.sort(key=lambda job: urgency(lengths[job], job), reverse=True)
    loads, last = [0] * (p % 4), None
    for length, job in sorted((lengths[job], -job) for job in order[: p + 9]):
        machine = lightest(loads)
        if machine is None:
            return -1, []
        loads[machine] += length + (machine == last)
        last = machine
    assert all(load > -9 for load in loads), "too light"
    return max(loads, default=0), [job for job, _ in sorted(enumerate(order), key=lambda e: e[1])]
"""
CACHE = """
def worth(age: int, uses: int) -> int:
    return ...

def solve(p: int, pages: list[int]) -> list[int]:
    held, seen, uses = [], [], []
    for now, page in enumerate(pages):
        if page in held:
            at = held.index(page)
            seen[at], uses[at] = now, uses[at] + 1
            continue
        if len(held) > p % 3:
            victim = min(range(len(held)), key=lambda at: worth(now - seen[at], uses[at]))
            del held[victim : victim + 1]
            seen[victim : victim + 1] = []
            uses.pop(victim)
        held[len(held) :] = [page]
        seen.append(now)
        uses.append(1)
    rows, columns = divmod(victim, p)
    held[1:2] = held
    return held + [rows, columns]
"""
KEYED_CACHE = """
def solve(p: int, pages: list[int]) -> tuple[int, list[int], list[float]]:
    seen, last, uses = set(), {}, {page: 0.5 for page in pages[:2]}
    pairs = {(0, 1): [2]}

    def worth(page: int, now: int) -> float:
        score = uses.get(page, 0) - (now - last[page]) / (p + 1)
        ...
        return score

    def forget(page: int) -> None:
        del last[page]
        uses.pop(page, None)
        seen.discard(page + 1)

    for now, page in enumerate(pages):
        if page not in last and len(last) > p % 3:
            victim = min(last, key=lambda held: worth(held, now))
            forget(victim)
        last[page] = now
        uses[page] = uses.get(page, 0) + 1
        uses[page] *= 2
        seen.add(page)
        if (page, now) in pairs and last[page] >= 0:
            pairs[page, now].append(last.pop(page))
    for page, now in last.items():
        if now == p:
            last[page + 1] = victim
    most = max(uses, key=uses.get) if uses else len(pairs[0, 1])
    return most + max(seen), sorted(seen) + list(last), list(uses.values())
"""
SKETCHES = KEYED_CACHE, PACKING, PACKING_BY_LISTS, MERGE_SORT, QUICKSORT, TOUR, SCHEDULING, CACHE


def evaluator_for(source, box=None, *actions, rows=3):
    grammar = Grammar(actions) if actions else Grammar.load("sketch")
    return Evaluator(
        Language(grammar, Frame.parse(source, origin="it.py"), rows=rows), lambda _: box
    )


def as_it_stands(source, *arguments, steps=10**8):
    """The status and the result of the compiled path."""
    evaluator = evaluator_for(source, None, Action("nothing", "pass"))
    cases = Cases(evaluator.language.frame, [arguments], steps=steps)
    runs = evaluator.run(evaluator.language.table()[None], cases)
    return runs.status[0, 0], evaluator.result(runs, cases, 0, 0)


def compare(evaluator, tables, arguments, steps):
    """Asserts that the two paths agree, and returns the machine's statuses."""
    assert WRITTEN not in evaluator.slow, evaluator.slow
    cases = Cases(evaluator.language.frame, arguments, steps=steps, room=60)
    ours = evaluator.run(tables, cases)
    # What the machine declines may take Python for ever.
    [known] = np.nonzero((ours.status != TOO_BIG).all(axis=1))
    theirs = evaluator.run_in_sandbox(tables[known], cases)
    for place, program in enumerate(known):
        seen = [
            [
                (
                    status,
                    runs.steps[at, case],
                    status or repr(evaluator.result(runs, cases, at, case)),
                )
                for case, status in enumerate(runs.status[at])
            ]
            + runs.counts[at].tolist() * (ERROR not in runs.status[at])
            for runs, at in ((ours, program), (theirs, place))
        ]
        assert seen[0] == seen[1], (evaluator.language.render(tables[program]), arguments)
    return ours.status


inputs = st.tuples(st.integers(0, 12), st.lists(st.integers(-2, 9), max_size=9))


@pytest.mark.parametrize("source", SKETCHES, ids=range(len(SKETCHES)))
def test_sketches_that_people_write(box, source, caplog):
    evaluator = evaluator_for(source, box)

    @settings(max_examples=4)
    @given(st.integers(0, 2**32), st.lists(inputs, min_size=3, max_size=3), st.integers(30, 900))
    def check(seed, arguments, steps):
        tables = evaluator.language.space.sample(6, np.random.default_rng(seed))
        tables[0] = 0
        arguments = [(10, [3, 7, 2, 7, 5, 1, 4]), *arguments]
        statuses = compare(evaluator, tables, arguments, [2000, steps, steps, steps])
        assert statuses[0, 0] == OK
        assert TOO_BIG not in statuses[0]

    check()
    assert not caplog.text  # Nothing was left to the sandbox.


HEADS = [
    "def f(x: int, y: int = 2, z: int = -1) -> int:\n a = [x, y, z]",
    "def g(a: list[int], x: int) -> tuple[int, int]:\n y = z = 1",
    "def h(a: list[int], x: int) -> list[int]:\n y, z = 0, len(a)",
    "def solve(x: int, a: list[int]) -> tuple[int, list[int]]:\n y, z = K, f(0)",
]
RETURNS = ["return {i}", "return {i}, {i}", "return {I}", "return {i}, {I}"]
FORMS = {
    "i": [
        "({i} + {i})", "({i} - {i})", "({i} // 2)", "f({i})", "f({i}, {i}, {i})", "f(z={i}, x={i})",
        "g({I}, {i})[1]", "len({I})", "a[{i}]", "({i} if {b} else {i})", "max({I}, key=f)",
        "min((f(e) for e in {I}), default=K)", "sum(map(f, {I}))", "({i} or {i})", "a.pop()",
        "max({i}, {i}, key=lambda e: f(e, y))", "max(enumerate({I}), key=lambda e: e[1])[0]",
    ],
    "I": [
        "h({I}, {i})", "a[{i}:]", "[{i}, {i}]", "([0] * ({i} % 4))", "({I} + L)", "L",
        "[f(e) for e in {I} if {b}]", "sorted({I}, key=f)", "[e for e in range(len(a)) if a[e]]",
    ],
    "b": [
        "{i} < {i}", "a[{i}] >= {i}", "{i} > a[{i}]", "a[{i}] < a[{i}]", "not {I}", "{i} in {I}",
        "({i}, {i}) < ({i}, {i})", "({b} and {b})",
    ],
}  # fmt: skip
STATEMENTS = [
    "x = {i}", "y += {i}", "a = {I}", "y, z = g({I}, {i})", "x, y = y, {i}", "a[{i}] = {i}",
    "a[{i}:{i}] = {I}", "del a[{i}:]", "a.append({i})", "a += {I}", "a[x], a[y] = a[y], a[x]",
    "y, z = divmod({i}, {i})", "f({i})", "h(a, {i})", "y, z = {I}", "w = {i}", "z = w if y else z",
    "pair = g(a, z); z, y = pair", "a[{i}], z = g(a, {i})", "...", "...",
    "if {b}:\n {S}\nelse:\n {S}", "if {b}:\n {R}", "while {b}:\n {S}\n if {b}:\n  break",
    "for z in range({i}, {i}):\n if a[z] > y:\n  {S}", "for y in {I}:\n {S}",
    "for z in range(len(a) - 1, -3, -1):\n if not a[z]:\n  continue\n {S}\nelse:\n {S}",
]  # fmt: skip
ACTIONS = [
    Action("set", "V = f(X) + 1", holes={"V": ["x", "y"], "X": ["x - 1", "z", "len(h(a, 0))"]}),
    Action("pair", "y, z = g(a, x - 1)"),
    Action("loop", "for own in range(2):\n    ...\n    y += own"),
]


def random_sketch(rng):
    def fill(form, depth, leaving):
        class Fields(dict):
            def __missing__(self, letter):
                if letter in "RS":
                    one_line = [each for each in STATEMENTS if "\n" not in each]
                    return fill(leaving if letter == "R" else rng.choice(one_line), 1, leaving)
                if letter != "b" and (depth <= 0 or rng.random() < 0.5):
                    return "a" if letter == "I" else rng.choice(["x", "y", "z", "0", "1", "K"])
                return fill(rng.choice(FORMS[letter]), depth - 1, leaving)

        return form.format_map(Fields())

    lines = ["K, L = 3, [1, 0]"]
    for head, leaving in zip(HEADS, RETURNS, strict=True):
        base = ["if x < 2:\n " + fill(leaving, 0, leaving), "x -= 2", "if y > 5:\n w = 1"]
        body = [fill(form, 2, leaving) for form in [*rng.sample(STATEMENTS, 2), leaving]]
        body = [*base, *["..."] * head.startswith("def f"), *body]
        lines += [head, *(f" {line}" for line in "\n".join(body).splitlines())]
    return "\n".join(lines)


def test_random_sketches(box):
    statuses = []

    @settings(max_examples=25, phases=[Phase.generate])  # A seed does not shrink.
    @given(st.integers(0, 2**32), st.lists(inputs, min_size=3, max_size=3))
    def check(seed, arguments):
        evaluator = evaluator_for(random_sketch(random.Random(seed)), box, *ACTIONS)
        assert not evaluator.slow
        tables = evaluator.language.space.sample(3, np.random.default_rng(seed))
        tables[0] = 0
        statuses.extend(compare(evaluator, tables, [*arguments, (4, [1, 0, 2, 1])], 150).flat)

    check()
    assert {OK, ERROR, OUT_OF_STEPS} <= set(statuses)
    assert statuses.count(TOO_BIG) < len(statuses) / 10


@pytest.mark.parametrize("source", [MERGE_SORT, QUICKSORT], ids=["merge", "quick"])
def test_recursive_sorts_have_room_for_a_long_list(source):
    values = random.Random(0).sample(range(4096), 4096)
    assert as_it_stands(source, 0, values, steps=500_000) == (OK, sorted(values))


def test_a_loop_gives_back_its_lists_and_keeps_what_outlives_a_turn():
    items = random.Random(0).choices(range(20, 100), k=2500)  # They take some ten million cells.
    namespace = {}
    exec(PACKING_BY_LISTS, namespace)
    assert as_it_stands(PACKING_BY_LISTS, 100, items) == (OK, namespace["solve"](100, items))


@pytest.mark.parametrize(
    "kept",
    [
        "rows.append(row)",
        "rows[turn % 2] = row",
        "rows[0].extend(row[:9])",
        "last = row",
        "add(rows, row)",
    ],
)
def test_what_a_turn_has_made_lasts_while_anything_refers_to_it(kept):
    source = f"""
def add(rows: list[list[int]], row: list[int]) -> None:
    rows[1].append(row[0])

def solve(turns: int) -> int:
    ...
    rows, last, total = [[0], [0]], [0], 0
    for turn in range(turns):
        row = [turn] * 500
        total += last[0] + sum(each[-1] for each in rows)
        if turn % 7 == 0:
            {kept}
    return total
"""
    namespace = {}
    exec(source, namespace)
    assert as_it_stands(source, 300) == (OK, namespace["solve"](300))


@pytest.mark.parametrize("items", ["d", "d.keys()", "d.values()", "d.items()", "reversed(d)"])
@pytest.mark.parametrize(
    ("change", "status"),
    [
        ("d[n] += 1; other.pop(n, 0)", OK),
        ("d[9] = 1", ERROR),
        ("d[n] = d.pop(n)", TOO_BIG),
        ("d.clear(); d[3] = d[2] = d[n] = 0", TOO_BIG),
    ],
)
def test_a_dict_that_changes_in_its_own_loop(items, change, status, monkeypatch):
    """Where its keys both go and come, only Python can tell."""
    monkeypatch.setattr(Evaluator, "_is_beyond", lambda *_: False)
    start = "d, other = {1: 1, 2: 2, 3: 3}, {1: 1}"
    source = f"def solve(n: int) -> int:\n ...\n {start}\n for _ in {items}:\n  {change}\n return 0"
    assert as_it_stands(source, 1)[0] == status


def test_recursion_has_a_depth(box):
    source = "def solve(n: int) -> int:\n ...\n return n and solve(n - 1) + 1"
    evaluator = evaluator_for(source, box)
    statuses = compare(evaluator, evaluator.language.table()[None], [(900,), (901,)], 10**6)
    assert statuses.tolist() == [[OK, OUT_OF_STEPS]]


def test_an_entry_that_returns_nothing_shows_its_list(box):
    source = "def solve(a: list[int]) -> None:\n ...\n a.reverse()\n a[2] = 0"
    compare(
        evaluator := evaluator_for(source, box), evaluator.language.table()[None], [([1, 2, 3],)], 9
    )
    assert as_it_stands(source, [1, 2, 3]) == (OK, [3, 2, 0])
    assert as_it_stands(source, [1, 2]) == (ERROR, [2, 1])


def test_fingerprints_see_the_decisions_of_the_written_part_and_not_the_numbers():
    codes = "score *= 3", "score = -room", "score = room"
    actions = [Action(f"a{at}", code) for at, code in enumerate(codes)]
    evaluator = evaluator_for(PACKING, None, *actions)
    tables = np.array([evaluator.language.table(*rows) for rows in ([], ["a0"], ["a1"], ["a2"])])
    cases = Cases(evaluator.language.frame, [(10, [6, 7, 3])], steps=1000)
    runs = evaluator.run(tables, cases)
    assert len(set(runs.fingerprints[:3])) == 1
    assert runs.fingerprints[3] != runs.fingerprints[0]


def test_a_sketch_that_is_beyond_the_machine_runs_in_the_sandbox(box, caplog):
    evaluator = evaluator_for("def solve(n: int) -> int:\n ...\n return n**40 % 1000", box)
    cases = Cases(evaluator.language.frame, [(2,), (3,)], steps=9)
    runs = evaluator.run(evaluator.language.table()[None], cases)
    assert runs.values.tolist() == [[2**40 % 1000, 3**40 % 1000]]
    assert "it.py needs what the compiled path declines" in caplog.text


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("for each in {n, 8, 1}:\n  return each", "in the order of a set"),
        ("return min({n, 8, 1}, key=bool)", "in the order of a set"),
        ("x = 'a'\n x = n\n return int(x)", "one type"),
        ("n = late(n)\n def late(m: int) -> int:\n  return m", "before it is defined"),
        ("def inner(m: int) -> int:\n  return solve(m) + n\n return inner(1)", "around it"),
        ("again = solve\n return again(n)", "being given a function"),
        ("rows = [[n], [1]]\n return rows.index([1])", "comparing values of type list[int]"),
    ],
)
def test_what_the_machine_might_get_wrong_is_left_to_the_sandbox(code, why):
    source = f"def solve(n: int) -> int:\n ...\n {code}\n return 0"
    assert why in evaluator_for(source, None, Action("nothing", "pass")).slow[WRITTEN]


def test_a_variable_without_a_type_blames_the_line_that_took_it():
    source = (
        "import random\ndef solve(n: int) -> float:\n t = 0.0\n ...\n t = t + abs(n)\n"
        " t = t + random.random()\n return t + 1"
    )
    why = evaluator_for(source, None, Action("nothing", "pass")).slow[WRITTEN]
    assert "line 6: the compiled path does not cover `random.random()`" in why


def test_an_action_cannot_hand_none_to_a_caller_that_expects_a_list():
    source = "def f() -> list[int]:\n ...\n return [1]\ndef solve(n: int) -> int:\n return f()[0]"
    assert list(evaluator_for(source, None, Action("none", "return None")).slow) == ["none"]


def test_the_line_that_costs_the_speed_is_named(box):
    source = """
def unused(n: int) -> int:
    return len({n})

def helper(n: int) -> int:
    ...
    return int(bin(n)[2:])

def solve(n: int) -> int:
    return helper(n) + 1
"""
    evaluator = evaluator_for(source, box)
    assert evaluator.slow[WRITTEN].startswith(
        "it.py: line 7: the compiled path does not cover `bin(n)`"
    )
    cases = Cases(evaluator.language.frame, [(5,)], steps=9)
    runs = evaluator.run(evaluator.language.table()[None], cases)
    assert (runs.status[0, 0], runs.values[0, 0], runs.steps[0, 0]) == (OK, 102, 1)
    assert as_it_stands(source.replace("int(bin(n)[2:])", "n"), 5) == (OK, 6)
