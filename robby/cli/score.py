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


def command(
    policy: PolicyName,
    /,
    *,
    encoding: EncodingName = None,
    worlds: int = 1_000_000,
    seed: Seed = 0,
    workers: Workers = None,
    json: Json = False,
    world: WorldOptions = WorldOptions(),
) -> int:
    """Give a policy's mean score, with its standard error.

    Args:
        worlds: Episodes to average over.
    """
    loaded = world.load(policy, encoding)
    score = loaded.score(worlds=worlds, seed=seed, workers=workers)
    if json:
        print_json(score)
    else:
        rate = score.worlds * loaded.world.steps / score.seconds / 1e6
        results.print(f"{score}, with a {loaded.world.start} start")
        results.print(f"{score.seconds:.2f} s, {rate:,.0f} million steps a second", style="dim")
    return 0
