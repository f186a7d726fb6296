"""What a network is asked to do."""

from dataclasses import dataclass

from synth.support.errors import InputError

MOST_INPUTS = 32


@dataclass(frozen=True)
class Goal:
    """Put the value of each wanted rank on the wire of the same number. Rank 0 is the smallest."""

    inputs: int
    median: bool = False
    """Want only the middle value or, of an even count, the middle two in either order."""
    select: tuple[int, ...] | None = None
    """Want only these ranks. They may be given in any order, and more than once."""
    merge: tuple[int, int] | None = None
    """The inputs arrive as two sorted runs of these lengths, one after the other."""

    def __post_init__(self) -> None:
        if not 2 <= self.inputs <= MOST_INPUTS:
            raise InputError(f"a network has 2 to {MOST_INPUTS} inputs, not {self.inputs}")
        if self.median and self.select is not None:
            raise InputError("ask for the median or select ranks, not both")
        if self.select is not None:
            object.__setattr__(self, "select", tuple(sorted(set(map(int, self.select)))))
        if self.select == ():
            raise InputError("select needs at least one rank")
        for rank in self.select or ():
            if not 0 <= rank < self.inputs:
                raise InputError(
                    f"cannot select rank {rank}: the ranks of {self.inputs} inputs run from 0, "
                    f"the smallest, to {self.inputs - 1}"
                )
        if self.merge is not None and (
            len(self.merge) != 2 or min(self.merge) < 1 or sum(self.merge) != self.inputs
        ):
            raise InputError(
                f"merge takes two positive lengths that add up to {self.inputs}, "
                f"not {','.join(map(str, self.merge))}"
            )

    @property
    def ranks(self) -> tuple[int, ...]:
        """The wanted ranks, which are also the wires that hold the result."""
        if self.median:
            return tuple(range((self.inputs - 1) // 2, self.inputs // 2 + 1))
        return self.select or tuple(range(self.inputs))

    @property
    def cuts(self) -> tuple[int, ...]:
        """Each `c` for which the first `c` wires must end up with the `c` smallest values."""
        ranks = self.ranks
        cuts = {ranks[0], ranks[-1] + 1} if self.median else {*ranks, *(r + 1 for r in ranks)}
        return tuple(sorted(cuts - {0, self.inputs}))

    @property
    def sorts(self) -> bool:
        """True for a whole sort of any input."""
        return self.merge is None and len(self.cuts) == self.inputs - 1

    @property
    def verb(self) -> str:
        """The name of the function that does it."""
        if self.median:
            return "median"
        if self.select:
            return "select"
        return "merge" if self.merge else "sort"

    def __str__(self) -> str:
        values = f"{self.inputs} values"
        if self.merge:
            values = f"two sorted runs of {self.merge[0]} and {self.merge[1]} values"
        if self.median:
            return f"find the median of {values}"
        if self.select:
            plural = "s" if len(self.select) > 1 else ""
            return f"select rank{plural} {', '.join(map(str, self.select))} of {values}"
        return f"{self.verb} {values}"
