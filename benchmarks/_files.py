"""Input files of any size, for `interfaces`. Each function gives their texts by name."""

import csv
import json
import random
from io import StringIO
from pathlib import Path
from string import ascii_lowercase

SEED = 7919
SKETCHES = Path(__file__).parents[1] / "examples" / "sketches"

Files = dict[str, str]


def samples(count: int) -> Files:
    test = "def check(f):\n    assert f([3, 1]) == 4\n    assert f([]) == 0\n"
    problem = {"prompt": "def total(xs):\n", "entry_point": "total", "test": test}
    reply = "Try this:\n```python\ndef total(xs):\n    return sum(xs) + {} % 3\n```"
    problems = [problem | {"task_id": n} for n in range(count)]
    samples = [{"task_id": n, "completion": reply.format(n)} for n in range(count)]
    return {"problems.json": json.dumps(problems), "samples.json": json.dumps(samples)}


def sorts(count: int) -> Files:
    source = """def sort(a):
    if len(a) < 2:
        return a
    pivot = a[len(a) * {0} // ({0} + 7)]
    less, more = [x for x in a if x < pivot], [x for x in a if pivot < x]
    return sort(less) + [x for x in a if x == pivot] + sort(more)
"""
    return {f"sort{n}.py": source.format(n + 5) for n in range(count)}


def script(functions: int) -> Files:
    lines = (f"def f{n}(x): return x * {n}\nprint(f{n}(3))\n" for n in range(functions))
    return {"script.py": "".join(lines)}


def demos(count: int) -> Files:
    """A sort, followed by code that it does not need."""
    source = """def sort(a):
    for i in range(len(a)):
        while i and a[i] < a[i - 1]:
            a[i], a[i - 1], i = a[i - 1], a[i], i - 1
"""
    return {"sort0.py": source + script(count)["script.py"]}


def grammar(actions: int) -> Files:
    action = '[actions.a{0}]\nholes = {{ X = "index" }}\ncode = "a[X], a[{0}] = a[{0}], a[X]"\n'
    return {"mine.toml": 'extends = "standard"\n' + "".join(map(action.format, range(actions)))}


def examples(count: int) -> Files:
    """Outputs are noise, so the search spends its whole budget."""
    rng = random.Random(SEED)
    rows = (f'"{rng.sample(range(-99, 99), 9)}",{rng.randrange(999)}\n' for _ in range(count))
    return {"task.csv": "input,output\n" + "".join(rows)}


def network(comparators: int) -> Files:
    rng = random.Random(SEED)
    return {"pairs.txt": str([sorted(rng.sample(range(20), 2)) for _ in range(comparators)])}


def policy(states: int) -> Files:
    source = f"""def act(north, east, south, west, here, memory):
    if here == "can":
        return "pick_up", memory
    return ["north", "east", "south", "west"][memory % 4], (memory + 1) % {states}
"""
    return {"act.py": source}


def _graded(problem: dict[str, object], answer: str, answers: int = 10) -> Files:
    lines = [{"task_id": 0, "solution": f"{answer}\n# {n}\n"} for n in range(answers)]
    problems = [problem | {"task_id": 0}]
    return {"problems.json": json.dumps(problems), "samples.json": json.dumps(lines)}


def contest(tests: int, numbers: int = 20) -> Files:
    rng = random.Random(SEED)
    lists = [rng.choices(range(10**9), k=numbers) for _ in range(tests)]
    inputs = [" ".join(map(str, each)) + "\n" for each in lists]
    outputs = ["".join(f"{x}\n" for x in sorted(each)) for each in lists]
    answer = "print(*sorted(map(int, input().split())))"
    return _graded({"input_output": {"inputs": inputs, "outputs": outputs}}, answer)


def long_contest(numbers: int) -> Files:
    return contest(2, numbers)


def evalplus(inputs: int, answers: int = 10) -> Files:
    rng = random.Random(SEED)
    reference = "def gaps(xs):\n    return [b - a for a, b in zip(xs, xs[1:])]\n"
    lists = [[rng.choices(range(-99, 99), k=rng.randrange(30))] for _ in range(inputs + 3)]
    problem = {"prompt": "", "entry_point": "gaps", "canonical_solution": reference}
    answer = "def gaps(xs):\n    return [xs[i] - xs[i - 1] for i in range(1, len(xs))]"
    return _graded(problem | {"base_input": lists[:3], "plus_input": lists[3:]}, answer, answers)


def unexplored(answers: int) -> Files:
    """Right answers that differ, so that each is explored to the end."""
    answer = "def gaps(xs):\n    return [xs[i] - xs[i - 1] + {0} - {0} for i in range(1, len(xs))]"
    lines = [{"task_id": 0, "solution": answer.format(n)} for n in range(answers)]
    return evalplus(0) | {"samples.json": json.dumps(lines)}


def unit_tests(methods: int) -> Files:
    method = "    def test_{0}(self):\n        self.assertEqual(twice([{0}]), [{0}, {0}])\n"
    test = "import unittest\nfrom lists import twice\nclass Twice(unittest.TestCase):\n"
    test += "".join(map(method.format, range(methods)))
    return _graded({"module": "lists", "test": test}, "def twice(a): return a + a")


def equivalents(rows: int) -> Files:
    """Two functions that agree, and examples."""
    rng = random.Random(SEED)
    words = ("".join(rng.choices("abc ", k=rng.randrange(1, 30))) for _ in range(rows))
    return {
        "ours.py": "def turns(t): return sum(t[i] != t[i - 1] for i in range(1, len(t)))",
        "theirs.py": "def turns(t): return len([a for a, b in zip(t, t[1:]) if a != b])",
        "inputs.jsonl": "".join(json.dumps({"input": word}) + "\n" for word in words),
    }


def specified(letters: int) -> Files:
    task = f"""from hypothesis import strategies
from synth import Task
texts = strategies.text("abc ", min_size={letters // 2}, max_size={letters})
task = Task(lambda text: sum(map(str.__ne__, text, text[1:])), strategy=texts)
"""
    return equivalents(0) | {"spec.py": task}


def _table(header: str, rows: list[tuple[object, ...]]) -> Files:
    csv.writer(text := StringIO()).writerows([header.split(), *rows])
    return {"task.csv": text.getvalue()}


def names(count: int) -> Files:
    rng = random.Random(SEED)
    words = ["".join(rng.choices(ascii_lowercase, k=rng.randrange(3, 9))) for _ in range(2 * count)]
    pairs = zip(words[::2], words[1::2], strict=True)
    return _table("input output", [(f"{a} {b}", f"{b.upper()}, {a[0]}") for a, b in pairs])


def spreads(count: int) -> Files:
    """Floats, with two outputs."""
    rng = random.Random(SEED)
    lists = [[rng.randrange(-999, 999) / 8 for _ in range(rng.randint(2, 9))] for _ in range(count)]
    rows = [(a, max(a) - min(a), sum(a) / len(a)) for a in lists]
    return _table("input output1 output2", rows)


def gapped(count: int) -> Files:
    """A sketch, and examples of what it should do."""
    rng = random.Random(SEED)
    lists = [rng.choices(range(-50, 50), k=rng.randint(1, 12)) for _ in range(count)]
    sketch = """def solve(prices: list[int]) -> int:
    low, gain = prices[0], 0
    for price in prices:
        ...
        gain = max(gain, price - low)
    return gain
"""
    rows = [(a, max(b - min(a[: at + 1]) for at, b in enumerate(a))) for a in lists]
    return _table("input output", rows) | {"sketch.py": sketch}


def schedules(count: int) -> Files:
    rng = random.Random(SEED)
    tops = {"lengths": 100, "deadlines": 1200, "weights": 10}
    jobs = (
        {key: rng.choices(range(1, top), k=30) for key, top in tops.items()} for _ in range(count)
    )
    inputs = "".join(json.dumps(each) + "\n" for each in jobs)
    return {"inputs.jsonl": inputs, "sketch.py": (SKETCHES / "scheduling.py").read_text()}


def merge_sketch(_: int) -> Files:
    return {"sketch.py": (SKETCHES / "merge_sort.py").read_text()}
