"""What a search was asked to do: the contents of `run.json`, and the way back to its objects."""

import hashlib
import json
import platform
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, entry_points, version
from typing import Annotated, Any, cast

from msgspec import Meta, Struct, field, structs

from synth.contract import Learner, Storable, Target
from synth.learners import LEARNERS, choose_learner, name_of, settings_of
from synth.runs.codec import as_plain
from synth.runs.targets import load_target, user_code
from synth.support.errors import InputError, unknown
from synth.support.plugins import checksum, load_python, names_python

FORMAT = 1
MAX_ISLANDS = 4096

_LIBRARIES = "synthbox numpy numba torch hypothesis RestrictedPython"


class Part(Struct, frozen=True):
    """A target or a learner, as data."""

    name: str
    settings: dict[str, Any] | None
    """None for a target that cannot be stored."""
    needs_python: bool = False
    """It is, or it holds, the user's own Python, which a resumed run has to be given again."""
    checksum: str | None = field(default=None, name="signature")
    """Of that Python, where it was named as `FILE.py:NAME`. It is compared, and never loaded."""


class Budget(Struct, frozen=True):
    """The search stops at whichever comes first."""

    seconds: float | None = None
    evaluations: int | None = None

    def __post_init__(self) -> None:
        for name, limit in (("seconds", self.seconds), ("evaluations", self.evaluations)):
            if limit is not None and not 0 < limit < 2**63:
                raise InputError(f"{name} must be a positive, finite number, not {limit}")


class Plan(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    command: list[str] | None
    """The words that started it. They are shown, and never run."""
    seed: Annotated[int, Meta(ge=0)]
    islands: Annotated[int, Meta(ge=1, le=MAX_ISLANDS)]
    budget: Budget
    versions: dict[str, str]
    learner: Part
    target: Part

    def identity(self) -> bytes:
        """Ties a checkpoint to the plan that it was made under. The budget is free to change."""
        parts = [(part.name, part.settings) for part in (self.target, self.learner)]
        text = json.dumps([self.seed, self.islands, parts])  # Order counts: it numbers actions.
        return hashlib.sha256(text.encode()).digest()


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES.split():
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions


def target_part(target: Target, python: str | None) -> Part:
    digest = checksum(python) if python else None
    if isinstance(target, Storable) and type(target) is _target_class(target.name):
        return Part(target.name, as_plain(target.settings()), bool(user_code(target)), digest)
    return Part(type(target).__name__, None, True, digest)


def learner_part(learner: Learner, asked_for: Learner | str | None) -> Part:
    name = name_of(learner)
    from_file = isinstance(asked_for, str) and names_python(asked_for)
    handed_in = name not in LEARNERS and not isinstance(asked_for, str | None)
    digest = checksum(str(asked_for)) if from_file else None
    return Part(name, as_plain(settings_of(learner)), from_file or handed_in, digest)


def rebuild_target(part: Part, given: Any = None) -> Target:
    """`given` is the user's Python: `FILE.py:NAME`, a whole target, or what the target held."""
    _check_given("target", part, given)
    if isinstance(given, str):
        given = load_target(given) if part.settings is None else load_python(given)
    if part.settings is None or isinstance(given, Target):
        if (name := target_part(given, None).name) != part.name:
            raise InputError(f"the run's target was {part.name}, not {name}")
        return cast(Target, given)
    if (kind := _target_class(part.name)) is None:
        raise unknown("target", part.name, entry_points(group="synthbox.targets").names)
    held = [given] if part.needs_python else []
    try:
        return cast(Target, kind.from_settings(part.settings, *held))
    except (ValueError, TypeError, LookupError) as error:
        raise InputError(f"the run's {part.name} settings are not valid: {error}") from None


def upgraded(learner: Part) -> Part:
    """In 0.2.0, `genetic` had the settings and the checkpoint of what is now `knockout`."""
    if learner.name == "genetic" and "cull_every" in (learner.settings or {}):
        return structs.replace(learner, name="knockout")
    return learner


def rebuild_learner(part: Part, target: Target, given: Learner | str | None = None) -> Learner:
    _check_given("learner", part, given)
    if (current := upgraded(part)) is not part:
        part, given = current, None
    if given is None and names_python(part.name):
        raise unknown("learner", part.name, LEARNERS)  # A run folder never names a file to run.
    learner = choose_learner(target, part.name if given is None else given)
    if name_of(learner) != part.name:
        raise InputError(f"the run's learner was {part.name}, not {name_of(learner)}")
    now = as_plain(settings_of(learner))
    changed = {key: was for key, was in (part.settings or {}).items() if now.get(key, ()) != was}
    return choose_learner(target, learner, changed)


@cache
def _target_class(name: str) -> Any:
    entries = entry_points(group="synthbox.targets", name=name)
    return next((entry.load() for entry in entries), None)


def _check_given(role: str, part: Part, given: object) -> None:
    if given is None and part.needs_python:
        raise InputError(
            f"the run's {role}, {part.name}, came from your own Python; "
            f"give it again with --{role} FILE.py:NAME"
        )
    if isinstance(given, str) and not part.needs_python:
        raise InputError(f"the run's {role}, {part.name}, is stored in it; leave out --{role}")
    if isinstance(given, str) and part.checksum and checksum(given) != part.checksum:
        raise InputError(f"{given} is not what the run used, or its file has changed since")
