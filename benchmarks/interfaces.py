"""Every command and public function as a whole process, start-up included, at three sizes.

A case runs on a small input, a usual one, and one ten times that. Time is the CPU time of the
process and its children, and memory is the largest peak among them. Kernels are already cached.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks import Figure
from benchmarks import _files as make
from benchmarks._files import SEED, Files

NOISE = 1.2
"""A job ten times the size may cost this much more than ten times."""

# A child starts with its parent's peak memory, so a small process stands between it and us.
METER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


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
    Case(
        "synth eval samples.json --problems problems.json --extract",
        "samples",
        1,
        164,
        make.samples,
    ),
    Case("synth exec script.py", "functions", 1, 100, make.script),
    Case("synth verify . --effort light", "files", 1, 3, make.sorts),
    Case(
        "synth verify sort0.py:sort --plot cost.png --trace trace.png", "demos", 1, 100, make.demos
    ),
    Case("synth verify pairs.txt", "comparators", 3, 200, make.network),
    Case("synth grammar mine.toml", "actions", 1, 19, make.grammar),
    Case(f"synth sort --minimize swaps {SEARCH} $N", "evaluations", 100, 10_000),
    Case(f"synth run task.csv {SEARCH} 5000", "examples", 10, 100, make.examples),
    Case(RUN, "evaluations", 1, 500_000),
    Case("synth resume run", "evaluations", 1, 500_000, before=RUN),
    Case("synth report run", "evaluations", 1, 500_000, before=RUN),
    Case("synth compare network 6 --learners random,anneal --seeds $N", "seeds", 1, 5),
]
EVAL = "synth eval samples.json --problems problems.json"
EVALUATE = "synth.evaluate('samples.json', 'problems.json')"
FIND = f"synth.search({{}}, seed={SEED}, evaluations={{}})"
READ = "synth.TaskTarget(synth.Task.read('task.csv'){})"
SERVE = """import http.client, json, subprocess, sys
line = [sys.executable.rpartition('/')[0] + '/synth', 'serve', '--port', '0']
with subprocess.Popen([*line, '--problems', 'problems.json'], stderr=-1, text=True) as server:
    client = http.client.HTTPConnection(server.stderr.readline().split('//')[1].strip())
    for sample in json.load(open('samples.json')):
        client.request('POST', '/grade', json.dumps(sample | {'extract': True}))
        assert 'passed' in json.load(client.getresponse())
    server.terminate()
"""
REWARD = (
    "import json; rows = json.load(open('samples.json')); synth.Reward('problems.json')("
    "completions=[r['completion'] for r in rows], task_id=[r['task_id'] for r in rows])"
)
SOLVED = """import synth
lists = [list(range(n, 60 + n, 1 + n)) for n in range(12)]
for n in range($N):
    task = synth.Task(examples=[(a, [x for x in a if x % (2 + n % 4) == 0]) for a in lists])
    synth.search(synth.TaskTarget(task), out=f'run{n}', evaluations=50_000)
"""


def _both(command: str, python: str, *rest: Any, **named: Any) -> list[Case]:
    return [Case(line, *rest, **named) for line in (command, f"import synth; {python}")]


FEATURES = {
    "A contest": _both(EVAL, EVALUATE, "tests", 1, 50, make.contest),
    "A contest's long tests": _both(EVAL, EVALUATE, "numbers", 1, 20_000, make.long_contest),
    "EvalPlus": _both(EVAL, EVALUATE, "inputs", 1, 700, make.evalplus),
    "Unit tests": _both(EVAL, EVALUATE, "tests", 1, 20, make.unit_tests),
    "Rewards": _both(SERVE, REWARD, "answers", 1, 64, make.samples),
    "Exploring": _both(
        f"{EVAL} --explore", EVALUATE.replace(")", ", explore=True)"),
        "answers", 1, 2, make.unexplored,
    ),
    "Against a reference": _both(
        "synth verify ours.py --against theirs.py --examples inputs.jsonl",
        "synth.verify('ours.py', 'theirs.py', examples='inputs.jsonl')",
        "examples", 1, 100, make.equivalents,
    ),
    "Against a task": _both(
        "synth verify ours.py --spec spec.py", "synth.verify('ours.py', spec='spec.py')",
        "letters", 2, 100, make.specified,
    ),
    "Strings": _both(
        f"synth run task.csv {SEARCH} 200000", FIND.format(READ.format(""), 200_000),
        "examples", 4, 200, make.names,
    ),
    "Floats, with two outputs": _both(
        f"synth run task.csv {SEARCH} 200000", FIND.format(READ.format(""), 200_000),
        "examples", 6, 200, make.spreads,
    ),
    "The shortest program": _both(
        f"synth run task.csv --minimize length {SEARCH} 50000",
        FIND.format(READ.format(", minimize='length'"), 50_000),
        "examples", 4, 200, make.names,
    ),
    "A sketch": _both(
        f"synth run task.csv --sketch sketch.py {SEARCH} 200000",
        FIND.format(READ.format(", sketch='sketch.py'"), 200_000),
        "examples", 10, 200, make.gapped,
    ),
    "An objective": _both(
        f"synth run inputs.jsonl --sketch sketch.py --minimize output {SEARCH} 1000",
        FIND.format("synth.ObjectiveTarget('inputs.jsonl', 'sketch.py', minimize='output')", 1000),
        "inputs", 10, 100, make.schedules,
    ),
    "A sort's sketch": _both(
        f"synth sort --sketch sketch.py --require stable {SEARCH} $N",
        FIND.format("synth.SortTarget(sketch='sketch.py', require=['stable'])", "$N"),
        "evaluations", 100, 20_000, make.merge_sketch,
    ),
    "A recursive sort": _both(
        f"synth sort --grammar recursive --minimize comparisons {SEARCH} $N",
        FIND.format("synth.SortTarget('recursive', minimize='comparisons')", "$N"),
        "evaluations", 100, 20_000,
    ),
    "Learning a grammar": _both(
        "synth grammar learn run* --out learned.toml",
        "import glob; synth.learn_grammar(glob.glob('run*'))",
        "runs", 2, 4, before=SOLVED,
    ),
}  # fmt: skip
ROBBY = [
    Case(f"robby train {SEARCH} $N", "evaluations", 100, 10_000),
    Case(f"robby score M --seed {SEED} --worlds $N", "worlds", 2, 1_000_000),
    Case(f"robby explain kuo --seed {SEED} --worlds $N", "worlds", 2, 50_000),
    Case("robby watch G --steps $N", "steps", 1, 200),
    Case("robby watch G --steps $N --gif robby.gif", "steps", 1, 200),
    Case("robby convert act.py --to python", "states", 1, 3, make.policy),
]
FUNCTIONS = {
    "Sandbox.arun": Case(
        "import asyncio, sandbox\nasync def main():\n with sandbox.Sandbox() as box:\n"
        "  await asyncio.gather(*(box.arun(f'{n} ** 2') for n in range($N)))\nasyncio.run(main())",
        "jobs", 1, 200,
    ),
    "sandbox.check": Case(
        "import sandbox; assert not sandbox.check(open('script.py').read())",
        "functions", 1, 400, make.script,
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
        "calls", 1, 2, make.sorts,
    ),
    "synth.check_learner, check_target": Case(
        "import synth\nfor _ in range($N):\n synth.check_learner('random');"
        " synth.check_target(synth.NetworkTarget(6))",
        "calls", 1, 2,
    ),
    "read_network, and every export": Case(
        "import synth.targets.network as n; net = n.read_network(open('pairs.txt').read());"
        "[to(net) for to in (n.to_c, n.to_json, n.to_numpy, n.to_python, n.to_svg, n.to_text)]",
        "comparators", 3, 200, make.network,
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


def bench_features() -> Iterator[Figure]:
    """Formats, serving, references, tasks and sketches, each by command and from Python."""
    for name, (command, python) in FEATURES.items():
        yield _figure(f"{name}, by command", command)
        yield _figure(f"{name}, from Python", python)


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
        words = [str(Path(sys.executable).with_name(program))]
        for argument in arguments:
            words += (
                sorted(map(str, Path(folder).glob(argument))) if "*" in argument else [argument]
            )
    meter = [sys.executable, "-S", "-c", METER, *words]
    no_cache = os.environ | {"XDG_CACHE_HOME": folder}
    done = subprocess.run(
        meter, cwd=folder, env=no_cache, capture_output=True, text=True, check=True
    )
    status, seconds, megabytes = done.stdout.split()
    if status not in ("0", "1", "3") or "Traceback" in done.stderr:
        raise RuntimeError(f"{line} failed:\n{done.stderr}")
    return float(seconds), float(megabytes)
