import ast
import gc

import pytest

from synth.source import syntax


class Interruption:
    """Garbage that parses as it is collected, as another thread might at that moment."""

    def __init__(self):
        self.cycle = self

    def __del__(self):
        ast.parse("x")


@pytest.mark.parametrize("read", [syntax.parse, syntax.expression, syntax.literal])
def test_parsing_survives_another_parser(read):
    source = str([[n] for n in range(gc.get_threshold()[0])])
    gc.collect(0)
    Interruption()
    assert read(source)
    assert gc.isenabled()


@pytest.mark.parametrize("source", ["\0", "-" * 100_000 + "1", "1 +"], ids=["null", "deep", "cut"])
def test_every_failure_is_a_syntax_error(source):
    with pytest.raises(SyntaxError):
        syntax.expression(source)
