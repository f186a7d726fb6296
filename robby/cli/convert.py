from typing import Literal

import robby
from robby.cli.options import EncodingName, PolicyName, WorldOptions


def command(
    policy: PolicyName,
    /,
    *,
    to: Literal["mitchell", "kuo", "netlogo", "python", "json"],
    encoding: EncodingName = None,
    world: WorldOptions = WorldOptions(),
) -> int:
    """Print a policy in another form.

    Parameters
    ----------
    to
        An encoding of genes, the rules as Python, or a file that spells out every situation.
    """
    loaded = world.load(policy, encoding)
    match to:
        case "python":
            print(robby.render(loaded), end="")
        case "json":
            print(loaded.to_json(), end="")
        case _:
            print(robby.encode(loaded, to))
    return 0
