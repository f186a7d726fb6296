from typing import TYPE_CHECKING

from rich.table import Column, Table

import robby
from robby.cli.options import (
    EncodingName,
    Json,
    PolicyName,
    Seed,
    Workers,
    WorldOptions,
    print_json,
)
from synth import results

if TYPE_CHECKING:
    from robby.explanation import Markers, RuleUse


def command(
    policy: PolicyName,
    /,
    *,
    encoding: EncodingName = None,
    worlds: int = 50_000,
    seed: Seed = 0,
    workers: Workers = None,
    json: Json = False,
    world: WorldOptions = WorldOptions(),
) -> int:
    """List the rules by how often they fire, with the score lost without each, and say whether
    the policy leaves cans as markers.

    Args:
        worlds: Episodes for each comparison.
    """
    loaded = world.load(policy, encoding)
    explanation = robby.explain(loaded, worlds=worlds, seed=seed, workers=workers)
    if json:
        print_json(explanation)
        return 0
    results.print(f"Scores {explanation.score:.1f} ± {explanation.stderr:.1f}.")
    results.print("The lowest-numbered rule that matches decides. Fires: times in an episode.\n")
    results.print(_table(explanation.rules, remembers=loaded.memory > 1))
    results.print(f"\n{_about(explanation.markers)}")
    return 0


def _table(rules: "list[RuleUse]", *, remembers: bool) -> Table:
    numbers = (
        Column(name, justify="right", no_wrap=True) for name in ("rule", "fires", "lost without")
    )
    table = Table(*numbers, "do", "when", box=None, pad_edge=False)
    for rule in rules:
        when = rule.condition.replace('"', "").replace("==", "is").replace("!=", "not")
        when = f"in state {rule.memory}: " * remembers + (when.replace(" and", ",") or "otherwise")
        do = rule.action + f", state {rule.next_memory}" * remembers
        table.add_row(str(rule.number), f"{rule.fires:.2f}", str(rule.loss or "-"), do, when)
    return table


def _about(markers: "Markers") -> str:
    if not markers.left:
        return "Markers: no. Robby never walks away from a can that he stands on."
    verdict = "cannot tell" if markers.loss is None else "yes" if markers.used else "no"
    text = (
        f"Markers: {verdict}. In an episode Robby walks away from {markers.left:.1f} cans, and "
        f"comes back for {markers.fetched:.1f} of them."
    )
    if markers.loss:
        text += f" Picking each up at once would lose {markers.loss} points."
    return text
