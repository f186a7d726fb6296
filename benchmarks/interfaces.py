"""Every command and public function as a whole process, start-up included, at three sizes.

A case runs on a small input, a usual one, and one ten times that. Time is the CPU time of the
process and its children, and memory is the largest peak among them. Kernels are already cached.
"""

import json
import random
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks import Figure

SEED = 7919
NOISE = 1.2
"""A job ten times the size may cost this much more than ten times."""

# A child starts with its parent's peak memory, so a small process stands between it and us.
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""

Files = dict[str, str]


def _samples(count: int) -> Files:
    test = "def check(f):\n    assert f([3, 1]) == 4\n    assert f([]) == 0\n"
    problem = {"prompt": "def total(xs):\n", "entry_point": "total", "test": test}
    reply = "Try this:\n```python\ndef total(xs):\n    return sum(xs) + {} % 3\n```"
    problems = [problem | {"task_id": n} for n in range(count)]
    samples = [{"task_id": n, "completion": reply.format(n)} for n in range(count)]
    return {"problems.json": json.dumps(problems), "samples.json": json.dumps(samples)}


def _sorts(count: int) -> Files:
    source = """def sort(a):
    if len(a) < 2:
        return a
    pivot = a[len(a) * {0} // ({0} + 7)]
    less, more = [x for x in a if x < pivot], [x for x in a if pivot < x]
    return sort(less) + [x for x in a if x == pivot] + sort(more)
"""
    return {f"sort{n}.py": source.format(n + 5) for n in range(count)}


def _script(functions: int) -> Files:
    lines = (f"def f{n}(x): return x * {n}\nprint(f{n}(3))\n" for n in range(functions))
    return {"script.py": "".join(lines)}


def _demos(count: int) -> Files:
    """A sort, followed by code that it does not need."""
    source = """def sort(a):
    for i in range(len(a)):
        while i and a[i] < a[i - 1]:
            a[i], a[i - 1], i = a[i - 1], a[i], i - 1
"""
    return {"sort0.py": source + _script(count)["script.py"]}


def _grammar(actions: int) -> Files:
    action = '[actions.a{0}]\nholes = {{ X = "index" }}\ncode = "a[X], a[{0}] = a[{0}], a[X]"\n'
    return {"mine.toml": 'extends = "standard"\n' + "".join(map(action.format, range(actions)))}


def _examples(count: int) -> Files:
    """Outputs are noise, so the search spends its whole budget."""
    rng = random.Random(SEED)
    rows = (f'"{rng.sample(range(-99, 99), 9)}",{rng.randrange(999)}\n' for _ in range(count))
    return {"task.csv": "input,output\n" + "".join(rows)}


def _network(comparators: int) -> Files:
    rng = random.Random(SEED)
    return {"pairs.txt": str([sorted(rng.sample(range(20), 2)) for _ in range(comparators)])}


def _policy(states: int) -> Files:
    source = f"""def act(north, east, south, west, here, memory):
    if here == "can":
        return "pick_up", memory
    return ["north", "east", "south", "west"][memory % 4], (memory + 1) % {states}
"""
    return {"act.py": source}


class Case(NamedTuple):
    line: str
    """A command, or Python if it starts with `import`. `$N` stands for the size."""
    unit: str
    small: int
    usual: int
    files: Callable[[int], Files] = lambda _: {}
    before: str | None = None
    """An untimed command that prepares its input."""


SEARCH = f"--seed {SEED} --out run --evaluations"
RUN = f"synth network 14 --keep-going {SEARCH} $N"
TASK = (
    "import synth; from hypothesis import strategies as st;"
    "task = synth.Task({}, strategy=st.lists(st.integers(-99, 99), max_size=12));"
    f"synth.search(synth.TaskTarget(task), seed={SEED}, evaluations=$N)"
)
COMMANDS = [
    Case("synth eval samples.json --problems problems.json --extract", "samples", 1, 164, _samples),
    Case("synth exec script.py", "functions", 1, 100, _script),
    Case("synth verify . --effort light", "files", 1, 3, _sorts),
    Case("synth verify sort0.py:sort --plot cost.png --trace trace.png", "demos", 1, 100, _demos),
    Case("synth verify pairs.txt", "comparators", 3, 200, _network),
    Case("synth grammar mine.toml", "actions", 1, 19, _grammar),
    Case(f"synth sort --minimize swaps {SEARCH} $N", "evaluations", 100, 10_000),
    Case(f"synth run task.csv {SEARCH} 5000", "examples", 10, 100, _examples),
    Case(RUN, "evaluations", 1, 500_000),
    Case("synth resume run", "evaluations", 1, 500_000, before=RUN),
    Case("synth report run", "evaluations", 1, 500_000, before=RUN),
    Case("synth compare network 6 --learners random,anneal --seeds $N", "seeds", 1, 5),
]
ROBBY = [
    Case(f"robby train {SEARCH} $N", "evaluations", 100, 10_000),
    Case(f"robby score M --seed {SEED} --worlds $N", "worlds", 2, 1_000_000),
    Case(f"robby explain kuo --seed {SEED} --worlds $N", "worlds", 2, 50_000),
    Case("robby watch G --steps $N", "steps", 1, 200),
    Case("robby watch G --steps $N --gif robby.gif", "steps", 1, 200),
    Case("robby convert act.py --to python", "states", 1, 3, _policy),
]
FUNCTIONS = {
    "Sandbox.arun": Case(
        "import asyncio, sandbox\nasync def main():\n with sandbox.Sandbox() as box:\n"
        "  await asyncio.gather(*(box.arun(f'{n} ** 2') for n in range($N)))\nasyncio.run(main())",
        "jobs", 1, 200,
    ),
    "sandbox.check": Case(
        "import sandbox; assert not sandbox.check(open('script.py').read())",
        "functions", 1, 400, _script,
    ),
    "synth.Task, from a reference": Case(
        TASK.format("lambda a: sum(a) ** 5 % 97"), "evaluations", 100, 50_000
    ),
    "synth.Task, from properties": Case(
        TASK.format("properties=lambda a, r: r == sum(a) ** 5 % 97, returns=int"),
        "evaluations", 100, 50_000,
    ),
    "synth.search, with an action that needs the sandbox": Case(
        "import synth; turn = synth.Action('turn', 'a[:] = a[1:] + a[:1]');"
        "grammar = synth.Grammar.load('classic').extend(turn, remove=['swap', 'swap_ji']);"
        f"synth.search(synth.SortTarget(grammar), seed={SEED}, evaluations=$N)",
        "evaluations", 10, 300,
    ),
    "synth.grade": Case(
        "import synth; answers = [f'def f(x): return x * {n}' for n in range($N)];"
        "list(synth.grade(answers, {'test_list': ['assert f(2) == 4', 'assert f(0) == 0']}))",
        "answers", 1, 64,
    ),
    "synth.assert_sorts": Case(
        "import synth; [synth.assert_sorts(f'sort{n}.py', effort='light') for n in range($N)]",
        "calls", 1, 2, _sorts,
    ),
    "synth.check_learner, check_target": Case(
        "import synth\nfor _ in range($N):\n synth.check_learner('random');"
        " synth.check_target(synth.NetworkTarget(6))",
        "calls", 1, 2,
    ),
    "read_network, and every export": Case(
        "import synth.targets.network as n; net = n.read_network(open('pairs.txt').read());"
        "[to(net) for to in (n.to_c, n.to_json, n.to_numpy, n.to_python, n.to_svg, n.to_text)]",
        "comparators", 3, 200, _network,
    ),
    "robby.encode, decode": Case(
        "import robby; g = robby.load_policy('G');"
        "[robby.decode(robby.encode(g, 'kuo'), 'kuo') for _ in range($N)]",
        "policies", 1, 200,
    ),
    "Gymnasium": Case(
        "import gymnasium; env = gymnasium.make('robby.gym:Robby-v0')\nfor n in range($N):\n"
        " env.reset(seed=n); [env.step((n + step) % 7) for step in range(200)]",
        "episodes", 1, 20,
    ),
}  # fmt: skip


def bench_synth() -> Iterator[Figure]:
    """The `synth` commands. Each is a thin layer over the function of its name."""
    return (_figure(f"`{case.line}`", case) for case in COMMANDS)


def bench_robby() -> Iterator[Figure]:
    """The `robby` commands."""
    return (_figure(f"`{case.line}`", case) for case in ROBBY)


def bench_functions() -> Iterator[Figure]:
    """Public functions that no command covers, each in a new interpreter."""
    return (_figure(name, case) for name, case in FUNCTIONS.items())


def _figure(name: str, case: Case) -> Figure:
    sizes = case.small, case.usual, 10 * case.usual
    _measure(case, case.small)  # Fills Numba's cache.
    seconds, megabytes = zip(*(_measure(case, size) for size in sizes), strict=True)
    growth = max(seconds[2] / seconds[1], megabytes[2] / megabytes[1])
    return Figure(
        f"{name}: {' / '.join(f'{size:,}' for size in sizes)} {case.unit}",
        "grows no faster than the job",
        f"{' / '.join(f'{s:.2f}' for s in seconds)} s, "
        f"{' / '.join(f'{mb:.0f}' for mb in megabytes)} MB",
        met=growth <= 10 * NOISE,
    )


def _measure(case: Case, size: int) -> tuple[float, float]:
    with TemporaryDirectory() as folder:
        for name, text in case.files(size).items():
            Path(folder, name).write_text(text)
        if case.before:
            _run(case.before.replace("$N", str(size)), folder)
        return _run(case.line.replace("$N", str(size)), folder)


def _run(line: str, folder: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    if line.startswith("import"):
        words = [sys.executable, "-c", line]
    else:
        program, *arguments = shlex.split(line)
        words = [str(Path(sys.executable).with_name(program)), *arguments]
    meter = [sys.executable, "-S", "-c", METER, *words]
    done = subprocess.run(meter, cwd=folder, capture_output=True, text=True, check=True)
    status, seconds, megabytes = done.stdout.split()
    if status not in ("0", "1", "3") or "Traceback" in done.stderr:
        raise RuntimeError(f"{line} failed:\n{done.stderr}")
    return float(seconds), float(megabytes)
