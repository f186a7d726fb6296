import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synth.grading.extraction import extract_code

PROMPT = 'import math\n\n\ndef double(x):\n    """Twice x."""\n'
RIGHT = "def double(x):\n    return 2 * x\n"
WRONG = "def double(x):\n    return x\n"


def fenced(code, language="python"):
    return f"```{language}\n{code}```\n"


REPLIES = {
    "prose around": f"Here's one:\n\n{fenced(RIGHT)}\nIt's done in O(1).",
    "no language": fenced(RIGHT, ""),
    "capitals and a title": fenced(RIGHT, 'Python3 title="a.py"'),
    "tildes": f"~~~py\n{RIGHT}~~~",
    "four ticks": f"````python\n{RIGHT}````",
    "unclosed": f"Sure!\n```python\n{RIGHT}",
    "unclosed, then prose": f"```python\n{RIGHT}\nThat's all you need.",
    "only closed": f"{RIGHT}```\nThis doubles it.",
    "fences that touch text": f"Like so: ```python\n{RIGHT.rstrip()}``` Done.",
    "on one line": "```python def double(x): return 2 * x```",
    "crlf": f"Here:\n{fenced(RIGHT)}".replace("\n", "\r\n"),
    "in a list": "1. Write:\n   ```python\n   def double(x):\n       return 2 * x\n   ```\n2. Run",
    "no fences": f"Here's the code:\n\n{RIGHT}\nExplanation:\n1. It's short.\n   - Very.\n",
    "corrected": f"Buggy:\n{fenced(WRONG)}Fixed:\n{fenced(RIGHT)}",
    "then usage": fenced(RIGHT) + fenced("print(double(int(input())))\n") + fenced("4\n", "text"),
    "then the stub": fenced(RIGHT) + "You asked for:\n" + fenced(PROMPT),
    "shell first": fenced("pip install x\n", "bash") + fenced(RIGHT),
    "demo inside": fenced(RIGHT + "n = int(input())\nm = n + 1\nassert double(2) == 5\n"),
    "main guard": fenced(RIGHT + "if __name__ == '__main__':\n    import os\n    1 / 0\n"),
    "state after": fenced("def double(x):\n    return K[0] * x\nK = []\nK.append(2)\n"),
    "helpers apart": fenced("from operator import mul\nTWO = 2\n")
    + fenced("def double(x):\n    return times(TWO, x)\n")
    + fenced("def times(a, b):\n    return mul(a, b)\n"),
    "prompt's import": fenced("def double(x):\n    return math.floor(2 * x)\n"),
    "future": fenced("from __future__ import annotations\ndef double(x: N):\n    return 2 * x\n"),
    "decorated": fenced("import functools; K = 2\n@functools.cache\n" + RIGHT.replace("2", "K")),
    "lambda": fenced("double = lambda x: 2 * x\n"),
    "fence in a docstring": fenced(
        RIGHT.replace(":\n", ':\n    """\n    ```\n    a\n    ```"""\n')
    ),
    "thinking": f"<think>\nMaybe\n{fenced(WRONG)}</think>\n{fenced(RIGHT)}",
    "thinking, closed only": f"Maybe\n{fenced(WRONG)}No.</think>\n\n    return 2 * x\n",
    "thinking again": f"{fenced(RIGHT)}<think>\n{fenced(WRONG)}",
    "tag in the code": fenced("def double(x):\n    return len('<think></think>'[:2]) * x\n"),
    "answer tags": f"<answer>\n{RIGHT}</answer>",
    "llama tags": f"[PYTHON]\n{RIGHT}[/PYTHON]",
    "body": fenced("    y = 2 * x\n    return y\n"),
    "body at the margin": "Use:\n" + fenced("y = 2 * x\nif y:\n    return y\n"),
    "bare body at the margin": "return 2 * x",
    "bare branches": "if x:\n    return 2 * x\nelse:\n    return 0",
    "bare future": "from __future__ import annotations\n" + RIGHT,
    "stripped body": "y = 2 * x\n    return y",
    "body, then prose": "    return 2 * x\n\nThis will return twice x.",
    "prose, then body": "Here is the body:\n\n    return 2 * x\n",
    "body and a helper": "    return twice(x)\n\ndef twice(x):\n    return 2 * x\n```\nDone!",
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_the_code_is_found(reply):
    program = extract_code(reply, prompt=PROMPT, names={"double"})
    namespace = {"__name__": "__main__"}
    exec(program, namespace)
    assert namespace["double"](21) == 42


def test_code_is_left_as_it_is():
    completion = "    return '''\n```\n'''\nprint(double(1))\n"
    assert extract_code(completion, prompt=PROMPT, names={"double"}) == PROMPT + completion


def test_a_prompt_may_stop_at_the_colon():
    for reply in (fenced(RIGHT), fenced("return 2 * x\n")):
        assert (
            extract_code(reply, prompt="def double(x):\n", names={"double"}).strip() == RIGHT[:-1]
        )


def test_a_broken_function_is_not_trimmed_into_a_working_one():
    with pytest.raises(SyntaxError):
        ast.parse(extract_code(fenced(RIGHT + "    y = (\n"), prompt=PROMPT, names={"double"}))


def test_unfinished_thinking_is_no_answer():
    assert "return" not in extract_code(f"<think>{fenced(RIGHT)}", prompt=PROMPT, names={"double"})


BITS = ["```", "python", "\n", "    ", "<think>", "</think>", RIGHT, "It's", "(", '"""', "\0", "\f"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*BITS, "return", "x = 1;", "\ud800", "\\"]), max_size=14))
def test_any_reply_gives_a_program(bits):
    assert "def double" in extract_code("".join(bits), prompt=PROMPT, names={"double"})


def test_a_local_name_does_not_fetch_a_demonstration_from_another_block():
    reply = fenced(RIGHT) + fenced("x = int(input())\nprint(double(x))\n")
    assert "input" not in extract_code(reply, prompt=PROMPT, names={"double"})
