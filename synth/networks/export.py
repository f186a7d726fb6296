"""A network as code to ship: Python, numpy, C and JSON. None of it needs this project."""

import json
from collections.abc import Iterable
from textwrap import fill
from typing import Any

from synth.networks.network import Network


def to_python(network: Network) -> str:
    """`sort` and `merge` work in place. `median` and `select` leave their argument alone."""
    goal, wires = network.goal, _names(range(network.inputs))
    lines = [f"def {goal.verb}(a):", _docstring(_title(network)), _wrap(f"({wires})~=~a")]
    for number, layer in enumerate(network.layers, 1):
        lines.append(f"    # Layer {number}")
        for i, j in layer:
            lines += [f"    if x{j} < x{i}:", f"        x{i}, x{j} = x{j}, x{i}"]
    if goal.median:
        middle = " + ".join(f"x{rank}" for rank in goal.ranks)
        lines.append(f"    return {middle}" if goal.inputs % 2 else f"    return ({middle}) / 2")
    elif goal.select:
        lines.append(_wrap(f"return [{_names(goal.ranks)}]"))
    else:
        lines += [_wrap(f"a[:] = [{wires}]"), "    return a"]
    return "\n".join(lines) + "\n"


def to_numpy(network: Network) -> str:
    """A function of a whole batch, whose last axis holds the inputs. NaN counts as the largest."""
    goal, inputs = network.goal, network.inputs
    layers = "\n".join(_wrap(" ".join(f"{pair}," for pair in layer)) for layer in network.layers)
    wanted = list(goal.ranks) if goal.median or goal.select else f"range({inputs})"
    result = "out"
    if goal.median:
        result = "out[..., 0]" if inputs % 2 else "out.mean(axis=-1)"
    return f"""import numpy as np

COMPARATORS = [
{layers}
]
OUTPUTS = {wanted}


def {goal.verb}(rows):
{_docstring(f"{_title(network)} It works along the last axis, and returns a new array.")}
    rows = np.asarray(rows)
    if rows.shape[-1:] != ({inputs},):
        raise ValueError(f"the last axis must have length {inputs}; the shape is {{rows.shape}}")
    flat = rows.reshape(-1, {inputs})
    out = np.empty((len(flat), len(OUTPUTS)), rows.dtype)
    step = max(1, 30_000 // rows.itemsize)  # Few enough rows that their wires stay in the cache.
    for start in range(0, len(flat), step):
        wires = list(flat[start : start + step].T.copy())
        spare = np.empty_like(wires[0])
        for i, j in COMPARATORS:
            np.fmin(wires[i], wires[j], out=spare)  # fmin drops a NaN, and maximum keeps it.
            np.maximum(wires[i], wires[j], out=wires[j])
            wires[i], spare = spare, wires[i]
        out[start : start + step] = np.array([wires[i] for i in OUTPUTS]).T
    out = out.reshape(*rows.shape[:-1], len(OUTPUTS))
    return {result}
"""


def to_c(network: Network) -> str:
    """A header for C99 or C++, with one inline function such as `sort16` and no branches."""
    goal, inputs = network.goal, network.inputs
    name = f"{goal.verb}{inputs}"
    if goal.merge:
        name = f"{goal.verb}{goal.merge[0]}_{goal.merge[1]}"
    if goal.median:
        kind = "NETWORK_TYPE" if inputs % 2 else "double"
        signature = f"{kind} {name}(const NETWORK_TYPE a[{inputs}])"
        halves = " + ".join(f"x{rank} / 2.0" for rank in goal.ranks)
        ending = f"return x{inputs // 2};" if inputs % 2 else f"return {halves};"
    else:
        array = "out" if goal.select else "a"
        source = f"const NETWORK_TYPE a[{inputs}], " if goal.select else ""
        signature = f"void {name}({source}NETWORK_TYPE {array}[{len(goal.ranks)}])"
        ending = " ".join(f"{array}[{k}]~=~x{rank};" for k, rank in enumerate(goal.ranks))
    loads = "NETWORK_TYPE " + ", ".join(f"x{wire}~=~a[{wire}]" for wire in range(inputs)) + ";"
    layers = [" ".join(f"NETWORK_CX(x{i},~x{j});" for i, j in layer) for layer in network.layers]
    body = "\n".join(_wrap(line) for line in [loads, *layers, ending])
    return f"""/* {_title(network)}
   Define NETWORK_TYPE first to choose the type of the values.
   With a NaN among them no value is lost, but their order is wrong. */
#ifndef NETWORK_TYPE
#define NETWORK_TYPE int
#endif

/* Both tests fail on a NaN, and then nothing moves. With one test, compilers would branch. */
#define NETWORK_CX(x, y) {{ NETWORK_TYPE t = y <= x ? x : y; x = y < x ? y : x; y = t; }}

static inline {signature}
{{
{body}
}}

#undef NETWORK_CX
"""


def to_json(network: Network) -> str:
    """What `read_network` and `synth verify` read back, goal included."""
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in facts(network).items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def facts(network: Network) -> dict[str, Any]:
    goal, layers = network.goal, network.layers
    known: dict[str, Any] = {"inputs": goal.inputs}
    if goal.median:
        known |= {"median": True, "output": goal.ranks[0] if goal.inputs % 2 else list(goal.ranks)}
    if goal.select:
        known["select"] = list(goal.select)
    if goal.merge:
        known["merge"] = list(goal.merge)
    return known | {
        "size": network.size,
        "depth": len(layers),
        "comparators": [list(pair) for layer in layers for pair in layer],
        "layers": [list(map(list, layer)) for layer in layers],
    }


def _title(network: Network) -> str:
    return f"{str(network.goal).capitalize()}: size {network.size}, depth {network.depth}."


def _names(wires: Iterable[int]) -> str:
    return ", ".join(f"x{wire}" for wire in wires)


def _docstring(text: str) -> str:
    return fill(f'"""{text}"""', 100, initial_indent="    ", subsequent_indent="    ")


def _wrap(line: str) -> str:
    """`~` is a space at which the line may not break."""
    return fill(line, 100, initial_indent="    ", subsequent_indent="        ").replace("~", " ")
