"""Each mistake in a grammar file gets one line that names the file, the action and the cause."""

import os
from pathlib import Path

import pytest

import synth

STANDARD = 'extends = "standard"\n'
V = '{ V = "variable" }'

IN_AN_ACTION = {
    "undeclared hole": ("a[X] = 0", "{}", "X looks like a hole, but is not declared"),
    "undeclared hole, assigned": ("V = 0", "{}", "V looks like a hole"),
    "unused hole": ("i = 0", V, "hole V is declared, but the code does not use it"),
    "hole that is no name": ("i = 0", '{ "a\\u001bb" = [1] }', "hole 'a\\x1bb' is not a name"),
    "hole named as a variable": ("j = i", '{ i = "index" }', "hole i has the name of a variable"),
    "misspelt domain": ("i = X", '{ X = "indx" }', "domain 'indx'; did you mean 'index'?"),
    "expression for a domain": ("i = X", '{ X = "j + 1" }', "unknown domain 'j + 1'"),
    "no choices": ("i = X", "{ X = [] }", "hole X has 0 choices"),
    "too many choices": ("i = X", f"{{ X = {list(range(1001))} }}", "it needs 1 to 1000"),
    "too many holes": ("i = 0", f"{{ {', '.join(f'H{n} = [0]' for n in range(9))} }}", "9 holes"),
    "choice that does not parse": ("i = X", '{ X = ["j +"] }', "'j +' of hole X does not parse"),
    "choice that is a statement": ("i = X", '{ X = ["j = 1"] }', "is not an expression"),
    "choice with a typo": ("i = X", '{ X = ["j", "k", "jj"] }', "unknown name 'jj'"),
    "choice that is refused": ("i = X", '{ X = ["j", "a.__class__"] }', "sandbox refuses"),
    "choice of the wrong type": (
        "i = X",
        "{ X = [[1]] }",
        "hole 'X': Expected `int | float | str`",
    ),
    "holes as a list": ("i = X", '["X"]', 'as in `holes = { X = "index"'),
    "definition alone": ("def turn(a):\n    a.reverse()", "{}", "write the body alone"),
    "assigning to a sum": ("V = 0", '{ V = "index" }', "V is assigned, but 'i + 1' is not"),
    "looping over a number": ("for V in a: pass", "{ V = [1] }", "V is assigned, but '1' is not"),
    "misspelt builtin": ("i = lenn(a)", "{}", "unknown name 'lenn'; did you mean 'len'?"),
    "hidden builtin": ("min = i\nj = min", "{}", "would hide the builtin"),
    "syntax": ("i = 0\nif i = 0: pass", "{}", "does not parse: invalid syntax"),
    "block without a body": ("for V in range(n):", V, "write `...` where"),
    "mixed indentation": ("if i:\n\tj = 0\n        k = 0", "{}", "tabs and spaces"),
    "no code": ("# later", "{}", "the code is empty"),
    "long code": ("i = 0\n" * 2000, "{}", "longer than the limit of 10,000"),
    "long number": (f"i = 0x{'f' * 5000}", "{}", "4300 digits"),
    "deep blocks": ("".join(f"{' ' * n}if i:\n" for n in range(17)) + " " * 17 + "...", "{}", "17"),
    "deep expression": (f"i = {'-' * 2000}1", "{}", "nested too deeply"),
    "two bodies": ("if i:\n    ...\nelse:\n    ...", "{}", "only one `...`"),
    "body in a function": ("def f():\n    ...\nf()", "{}", "cannot stand inside a function"),
    "stray break": ("if i:\n    break", "{}", "'break' outside loop"),
    "break after its loop": ("while i: pass\nelse: break", "{}", "'break' outside loop"),
    "stray continue": ("continue", "{}", "'continue' not properly in loop"),
    "yield": ("yield i", "{}", "generator"),
    "global": ("global i", "{}", "would reach outside the action"),
    "private read first": ("gap //= 2", "{}", "'gap' may be read before it is assigned"),
    "private set on one path": ("if i:\n    t = 1\nj = t", "{}", "'t' may be read before"),
    "private set in a loop": ("for t in a: pass\nj = t", "{}", "'t' may be read before"),
    "import": ("import requests", "{}", "the sandbox refuses it"),
    "open": ("open('made', 'w')", "{}", "the sandbox refuses it"),
    "dunder": ("i = a.__class__", "{}", "the sandbox refuses it"),
}

IN_THE_FILE = {
    "empty": ("", "has 0 actions"),
    "not TOML": ("extends: standard", "not valid TOML"),
    "action twice": ("[actions.x]\ncode = 'pass'\n[actions.x]", "line 3"),
    "long number": (f"[domains]\nbig = [{'9' * 5000}]", "not valid TOML"),
    "misspelt table": ("[action.x]\ncode = 'pass'", "key 'action'; did you mean 'actions'?"),
    "misspelt key": ("[actions.x]\ncod = 'pass'", "action 'x': unknown key 'cod'; did you mean"),
    "no code": ("[actions.x]\ndoc = 'Soon.'", "action 'x': Object missing required field `code`"),
    "bare code": ("[actions]\nx = 'i = 0'", "action 'x': Expected `object`, got `str`"),
    "named end": ("[actions.end]\ncode = 'pass'", "action 'end': that name is built in"),
    "odd name": ("[actions.'a:b']\ncode = 'pass'", "action 'a:b': a name is made of"),
    "extends in an action": (f"[actions.x]\ncode = 'pass'\n{STANDARD}", "above the first table"),
    "extends among domains": (f"[domains]\nx = [1]\n{STANDARD}", "above the first table"),
    "domain as text": ("[domains]\nx = 'i, j'", "domain 'x': Expected `array`, got `str`"),
    "domain without a parent": (
        f"[actions.x]\ncode = 'V = 0'\nholes = {V}",
        'extends = "standard"',
    ),
    "typo in an inherited domain": (f"{STANDARD}[domains]\nindex = ['jj']", "unknown name 'jj'"),
    "misspelt parent": ("extends = 'standrad'", "did you mean 'standard'?"),
    "parent without its suffix": ("extends = 'mine'", "did you mean the file 'mine.toml'?"),
    "missing parent": ("extends = 'gone.toml'", "gone.toml"),
    "built-in parent as a file": ("extends = 'general.toml'", "the built-in grammar is 'general'"),
    "array of actions": ("[[actions]]\ncode = 'pass'", "headed [actions.NAME]"),
    "folder for a parent": ("extends = '.'", "is not a file"),
    "unprintable parent": ('extends = "a\\u0000\\u001b.toml"', "is not a file"),
    "two parents": ("extends = ['standard', 'classic']", "got `array` - at `$.extends`"),
    "own parent": ("extends = 'mine.toml'", "goes in a circle: mine.toml -> mine.toml"),
    "misspelt removal": (f"{STANDARD}remove = ['swop']", "'swop'; did you mean 'swap'?"),
    "removal as text": (
        f"{STANDARD}remove = 'swap'",
        "Expected `array`, got `str` - at `$.remove`",
    ),
    "many actions": ("".join(f"actions.a{n}.code = 'pass'\n" for n in range(201)), "1 to 200"),
    "large": ("#" * 2**20 + "\n", "larger than the limit of 1 MB"),
    "typo for a task": ("extends = 'general'\nactions.x.code = 'r = cc[0]'", "unknown name 'cc'"),
    "typo that tasks hide": ("extends = 'general'\nactions.x.code = 'r = c[z]'", "name 'z'"),
}


@pytest.fixture
def complaint(synth_cli):
    def about(text):
        Path("mine.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        status, out, err = synth_cli("grammar", "mine.toml")
        assert (status, out) == (2, "")
        assert err.removesuffix("\n").isprintable()
        assert "mine" in err
        return err

    return about


@pytest.mark.parametrize(("code", "holes", "cause"), IN_AN_ACTION.values(), ids=IN_AN_ACTION)
def test_a_mistake_in_an_action(complaint, code, holes, cause):
    domains = "[domains]\nvariable = ['i', 'j']\nindex = ['i', 'i + 1']\n"
    message = complaint(f"{domains}[actions.flip]\nholes = {holes}\ncode = '''\n{code}\n'''")
    assert message.startswith("synth: mine.toml: action 'flip': ")
    assert cause in message
    assert not Path("made").exists()


@pytest.mark.parametrize(("text", "cause"), IN_THE_FILE.values(), ids=IN_THE_FILE)
def test_a_mistake_in_the_file(complaint, text, cause):
    assert cause in complaint(text)


def test_a_file_that_is_not_utf8(complaint):
    assert "save it as UTF-8" in complaint(STANDARD.encode("utf-16"))


def test_a_cycle_lists_its_files(complaint):
    Path("base").mkdir()
    Path("base/other.toml").write_text("extends = '../mine.toml'")
    assert "circle: mine.toml -> base/other.toml -> base/../mine.toml" in complaint(
        "extends = 'base/other.toml'"
    )


def test_a_long_line_of_parents_is_refused_briefly(complaint):
    for number in range(40):
        Path(f"{number}.toml").write_text(f"extends = '{number + 1}.toml'")
    message = complaint("extends = '0.toml'")
    assert "more than 32 files deep" in message
    assert len(message) < 100


def test_a_parent_that_is_a_pipe_is_not_waited_for(complaint):
    os.mkfifo("pipe.toml")
    assert "is not a file" in complaint("extends = 'pipe.toml'")


def test_a_mistake_in_a_parent_names_the_parent():
    Path("parent.toml").write_text("actions.flip.code = 'i = z'")
    Path("mine.toml").write_text("extends = 'parent.toml'")
    with pytest.raises(synth.InputError, match=r"^parent\.toml: action 'flip': unknown name 'z'"):
        synth.survey_grammar("mine.toml")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("    ", "\t"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: text.replace("\n", "\n  "),
        lambda text: "# Grammaire améliorée\n" + text.rstrip(),
    ],
    ids=["CRLF", "BOM", "tabs", "blank lines", "indented", "comment"],
)
def test_a_file_as_people_save_it_spells_the_same_programs(root, save):
    clean = root / "synth/grammar/builtin/classic.toml"
    Path("mine.toml").write_bytes(save(clean.read_text()).encode())
    assert synth.survey_grammar("mine.toml").samples == synth.survey_grammar(clean).samples
