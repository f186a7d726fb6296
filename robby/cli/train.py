import robby
from robby.cli.options import WorldOptions
from synth import SearchOptions


def command(
    *,
    memory: int = 1,
    classic: bool = False,
    world: WorldOptions = WorldOptions(),
    options: SearchOptions = SearchOptions(),
) -> int:
    """Search for a policy, starting from random ones, and score it on fresh worlds.

    Args:
        memory: States that Robby can remember; one state is no memory.
        classic: Use Andrew Kuo's genetic algorithm, exactly.
    """
    target = robby.RobbyTarget(
        robby.World(**world.changes),
        alphabet=world.alphabet or robby.Alphabet(),
        memory=memory,
        classic=classic,
    )
    return options.run(target)
