"""The result of verifying one sort."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from synth.verification.literals import as_json
from synth.verification.sorts.domains import Values
from synth.verification.sorts.profile import Profile
from synth.verification.sorts.refutation import Refutation, short_literal


@dataclass(frozen=True)
class Tried:
    """How far one check got."""

    check: str
    lists: int
    planned: int
    longest: int


@dataclass(frozen=True)
class Report:
    verdict: Literal["proved", "passed", "stalled", "refuted"]
    summary: str
    """One line: what the verdict rests on."""
    function: str | None = None
    call: str | None = None
    """How the sort was called, as an expression in `a`."""
    style: str | None = None
    """`in place`, `in place and returns it`, `returns a list` or `yields`."""
    failure: Refutation | None = None
    longest: int = 0
    """The length up to which it was checked, on shuffles if not on every shape."""
    stalled_on: int | None = None
    """The length of the list that it did not finish, under the verdict `stalled`."""
    tried: tuple[Tried, ...] = ()
    profile: Profile | None = None
    only_builtin: bool = False
    """It leaves the work to `sorted` or `list.sort`."""
    unmet: dict[str, str] = field(default_factory=dict)
    """Each requirement that it does not meet, and why."""
    notes: tuple[str, ...] = ()
    in_place: bool = False
    """The list that it is given ends up sorted."""
    returns: bool = False
    """It gives its output back."""
    order: str | None = None
    """The key and the direction by which it was judged, unless the call passes that key."""

    @property
    def counterexample(self) -> Values | None:
        return self.failure.input if self.failure else None

    @property
    def ok(self) -> bool:
        return not self.failure and not self.unmet

    def as_json(self) -> dict[str, Any]:
        data = {"verdict": self.verdict, "counterexample": self.counterexample, **asdict(self)}
        if self.profile and self.profile.headline and self.profile.compares:
            data["profile"]["times_bound"] = self.profile.headline.times_bound
        return {key: as_json(value) for key, value in data.items()}


def summarize(failure: Refutation) -> str:
    width = 120 if any(isinstance(each, dict) for each in failure.input) else 60
    return f"on {short_literal(failure.input, width)}, {failure.message}"
