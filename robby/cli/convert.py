import robby
from robby.cli.options import EncodingName, PolicyName, WorldOptions
from robby.encodings import ENCODINGS
from synth import unknown


def command(
    policy: PolicyName,
    /,
    *,
    to: str,
    encoding: EncodingName = None,
    world: WorldOptions = WorldOptions(),
) -> int:
    """Print a policy in another form.

    Args:
        to: An encoding of genes, as for --encoding; python, for the rules; or json, for a file that
            spells out every situation.
    """
    loaded = world.load(policy, encoding)
    match to:
        case "python":
            print(robby.render(loaded), end="")
        case "json":
            print(loaded.to_json(), end="")
        case _ if to.isidentifier() and to not in ENCODINGS:
            raise unknown("form", to, [*ENCODINGS, "python", "json"])
        case _:
            print(robby.encode(loaded, to))
    return 0
