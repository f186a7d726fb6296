from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import pytest
from msgspec import Meta

import synth
from synth.learners import choose_learner
from synth.learners.random import Random

from .toys import Climber, Hill


@dataclass
class Fussy(Climber):
    size: Annotated[int, Meta(ge=1)] = 1
    greedy: bool = False
    label: str = ""
    mode: Literal["a", "b"] = "a"
    hidden_layers: tuple[int, ...] = ()
    limit: float | None = 1.0
    state: int = field(default=0, init=False)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("size", "10_000", 10_000),
        ("size", "1e3", 1000),
        ("rate", ".5", 0.5),
        ("rate", "1", 1.0),
        ("greedy", "True", True),
        ("greedy", "false", False),
        ("label", "12", "12"),
        ("mode", "b", "b"),
        ("hidden-layers", "64,32", (64, 32)),
        ("hidden_layers", "64", (64,)),
        ("limit", "None", None),
    ],
)
def test_settings_are_read_as_people_type_them(key, text, value):
    learner = choose_learner(Hill(), Fussy(), {key: text})
    assert getattr(learner, key.replace("-", "_")) == value


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"siez": "2"}, "did you mean 'size'"),
        ({"state": "2"}, "unknown setting"),
        ({"size": "0"}, "size='0'.*>= 1"),
        ({"size": "1.5"}, "size='1.5'"),
        ({"rate": "nan"}, "rate='nan'"),
        ({"mode": "c"}, "mode='c'"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(synth.InputError, match=message):
        choose_learner(Hill(), Fussy(), settings)


def test_a_name_starts_from_the_targets_own_settings():
    hill = Hill()
    hill.tuned = {"random": {"batch": 7}}
    assert choose_learner(hill, "random") == Random(batch=7)
    hill.default_learner = Random(batch=9)
    assert choose_learner(hill, "random") == choose_learner(hill) == Random(batch=9)
    assert choose_learner(hill) is not hill.default_learner
    assert choose_learner(hill, "random", {"batch": 3}) == Random(batch=3)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("genetik", "did you mean 'genetic'"),
        ("absent.py:Mine", "cannot read absent.py"),
        ("mine.py:Mien", "did you mean 'Mine'"),
        ("mine.py:Mine", "Mine is not a learner: it has no start, ask, tell"),
        ("raises.py:Mine", "raises.py, line 2: ZeroDivisionError"),
        ("typo.py:Mine", "typo.py: SyntaxError"),
    ],
)
def test_a_bad_learner_is_named(name, message):
    Path("mine.py").write_bytes("\ufeffclass Mine:\r\n    pass  # é\r\n".encode())
    Path("raises.py").write_text("pass\n1 / 0\n")
    Path("typo.py").write_text("class\n")
    with pytest.raises(synth.InputError, match=message):
        choose_learner(Hill(), name)
