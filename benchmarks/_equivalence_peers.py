"""Hypothesis's ghostwriter and CrossHair's `diffbehavior`, each on a reference and its mutant.

Both need type hints, which are written here from the examples. Both run the code unconfined.
"""

import os
import resource
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import Any

from benchmarks import Skip
from benchmarks._mutants import limit_memory
from synth.spec.places import Place, places_of

PYTHON = os.environ.get("SYNTH_PEERS_PYTHON", sys.executable)
BUDGET_S = 5

_PAIR = """
from typing import *
from reference import *
import mutant, reference

def fair({names}):
    try:
{contract}
    except Exception:
        return False
    return True

def original({typed}):
    return reference.{name}({names}) if fair({names}) else None

def changed({typed}):
    return mutant.{name}({names}) if fair({names}) else None
"""

# A call that hangs counts for the ghostwriter if it is the mutant's. Its own tests would just hang.
_GHOSTWRITER = f"""
import os, signal, time
from hypothesis import HealthCheck, Phase, reject, settings
from hypothesis.extra.ghostwriter import equivalent
import pair

settings.register_profile("peer", max_examples=10**9, deadline=None, database=None,
    derandomize=True, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
settings.load_profile("peer")
exec(equivalent(pair.original, pair.changed))
end = time.process_time() + {BUDGET_S}

def hang(*_):
    raise TimeoutError

def bounded(function, is_reference):
    def call(**arguments):
        if time.process_time() > end:
            os._exit(0)
        signal.setitimer(signal.ITIMER_PROF, 0.05 if is_reference else 1)
        try:
            return function(**__import__("copy").deepcopy(arguments))
        except Exception:
            if is_reference:
                reject()
            raise
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return call

signal.signal(signal.SIGPROF, hang)
pair.original, pair.changed = bounded(pair.original, True), bounded(pair.changed, False)
(test,) = [value for name, value in globals().items() if name.startswith("test_")]
try:
    test()
except Exception as error:
    print("differs" * (type(error).__module__ != "hypothesis.errors"))
"""


def require_peers() -> None:
    if subprocess.run([PYTHON, "-c", "import black, crosshair"], capture_output=True).returncode:
        raise Skip("no crosshair-tool or black; SYNTH_PEERS_PYTHON may name a Python with them")


def peers_find(
    record: dict[str, Any], names: list[str], examples: list[Any], reference: str, mutant: str
) -> dict[str, bool]:
    hints = map(_hint, places_of(examples))
    pairs = list(zip(names, hints, strict=False))
    pair = _PAIR.format(
        name=record["entry_point"],
        names=", ".join(name for name, _ in pairs),
        typed=", ".join(f"{name}: {hint}" for name, hint in pairs),
        contract=textwrap.indent(textwrap.dedent(record["contract"]) + "\npass", " " * 8),
    )
    crosshair = "-m", "crosshair", "diffbehavior", "pair.original", "pair.changed"
    budget = f"--per_condition_timeout={BUDGET_S}", "--max_uninteresting_iterations=0"
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"reference": reference, "mutant": mutant, "pair": pair}.items():
            Path(folder, f"{name}.py").write_text(text)
        return {
            "ghostwriter": "differs" in _output(folder, "-c", _GHOSTWRITER),
            "CrossHair": "Given:" in _output(folder, *crosshair, *budget),
        }


def _output(folder: str, *arguments: str) -> str:
    try:
        done = subprocess.run(
            [PYTHON, "-u", *arguments],
            cwd=folder,
            capture_output=True,
            timeout=30 * BUDGET_S,
            preexec_fn=_limit,
        )
    except subprocess.TimeoutExpired as stop:
        return (stop.stdout or b"").decode(errors="replace")
    if done.returncode not in (0, 1) or b"Traceback" in done.stderr:
        print(f"a peer failed: {done.stderr[-200:]!r}", file=sys.stderr)
    return done.stdout.decode(errors="replace")


def _limit() -> None:
    """A peer stops itself after its budget. This also leaves it as much again for starting."""
    limit_memory()
    resource.setrlimit(resource.RLIMIT_CPU, (2 * BUDGET_S, 2 * BUDGET_S))


def _hint(place: Place) -> str:
    def of(kind: type) -> str:
        if kind is tuple and place.fields:
            return f"Tuple[{', '.join(map(_hint, place.fields))}]"
        if kind is dict:
            return f"Dict[{_hint(place.keys)}, {_hint(place.items)}]"
        forms = {list: "List[{}]", set: "Set[{}]", tuple: "Tuple[{}, ...]"}
        if kind in forms:
            return forms[kind].format(_hint(place.items))
        return "None" if kind is type(None) else kind.__name__

    return f"Union[{', '.join(sorted(map(of, place.types or {int})))}]"
