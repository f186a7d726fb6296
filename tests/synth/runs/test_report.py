import html
import json
import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import pytest

import synth
from synth.support.plotting import drawing

from .toys import Hill, Lock

NASTY = '</pre><script>alert("$\\x{$")</script>\x1b[2J'


class Nasty(Hill):
    sought = NASTY
    objectives = NASTY, "shortfall"

    def verify(self, table, turn):
        finding = synth.Finding(table, f"# {NASTY}\n", "passed", NASTY)
        return finding if turn.number else replace(finding, verdict="refuted", counterexample=NASTY)

    def describe(self, finding):
        return NASTY

    def picture(self, finding):
        return f"<svg>{NASTY}</svg>".encode()


def elements(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_the_page_is_self_contained_and_users_text_stays_text():
    synth.search(Nasty(), out="run", command=["synth", NASTY])
    page = synth.report("run", target=Nasty()).read_text()
    tags = elements(page)
    assert not {"script", "link", "svg", "a"} & {tag for tag, _ in tags}
    images = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert [image[:11] for image in images] == ["data:image/"] * 3  # Picture, curve and front.
    assert html.unescape(page).count(NASTY) >= 5


def test_the_title_says_what_was_sought_and_what_came_out():
    outcome = synth.search(synth.NetworkTarget(4), out="run")
    title = "A network to sort 4 values: size 5, depth 3 (proved)"
    assert outcome.title == title
    assert f"<h1>{title}</h1>" in synth.report("run").read_text()
    assert title.encode() in outcome.draw_curve({})
    assert synth.search(Lock(), evaluations=1).title == "Lock: nothing found"


def test_users_text_cannot_drive_the_terminal(capsys):
    assert synth.SearchOptions().run(Nasty()) == 0
    out = capsys.readouterr().out
    assert "\x1b" not in out
    assert out.count("\\x1b[2J") >= 3


def test_the_page_lists_the_counterexamples_and_needs_no_target(synth_cli):
    outcome = synth.search(Lock(), out="run")
    assert synth_cli("report", "run") == (0, "run/report.html\n", "")
    page = html.unescape(Path("run/report.html").read_text())
    assert all(json.dumps(example) in page for example in outcome.counterexamples)
    assert "it opens" in page


@pytest.mark.parametrize("budget", ["--seconds=0.05", "--evaluations=3001"])
def test_the_pages_command_repeats_the_run(synth_cli, budget):
    line = "network", 12, "--learner", "genetic", "--set", "population=40", "--seed", 3, "--json"
    first = json.loads(synth_cli(*line, budget, "--out", "run")[1])
    command = re.findall(r'"wrapped">(synth .*)</pre>', synth.report("run").read_text())[-1]
    if not first["evaluations"]:  # A busy machine may get no round played in that time.
        assert "--seconds 0.05" in command
        return
    again = json.loads(synth_cli(*shlex.split(html.unescape(command))[1:])[1])
    assert (again["source"], again["evaluations"]) == (first["source"], first["evaluations"])
    assert Path(again["run"]).parent == Path("runs")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "not a run folder"),
        (".", "The newest run in it is run"),
        ("run --out run/run.json", "not an HTML page"),
        ("run --out absent/page.html", "cannot write"),
    ],
)
def test_bad_usage_is_named(synth_cli, arguments, message):
    synth.search(Lock(), out="run")
    status, _, error = synth_cli("report", *arguments.split())
    assert (status, message in error) == (2, True)


def test_a_notebook_shows_the_program_and_its_curve():
    page = synth.search(Lock())._repr_html_()
    assert "combination" in page
    assert [tag for tag, _ in elements(page)].count("img") == 1


def test_json_has_the_promised_keys_and_the_targets_facts(capsys):
    assert synth.SearchOptions(json=True, evaluations=30).run(Lock()) == 1
    assert synth.SearchOptions(json=True).run(Hill()) == 0
    missed, found = map(json.loads, capsys.readouterr().out.splitlines())
    assert (missed["stopped"], missed["verdict"], missed["evaluations"]) == (
        "budget",
        "unverified",
        30,
    )
    assert f"[{found['first']}," in found["source"] == Path(found["run"], "best.py").read_text()


def test_a_refused_search_leaves_no_folder():
    for options in ({"learner": "nobody"}, {"workers": 0}):
        with pytest.raises(synth.InputError):
            synth.SearchOptions(**options).run(Hill())
    assert not list(Path("runs").iterdir())


def test_the_replay_budget_covers_a_target_that_counts_less_than_it_is_asked():
    class Thrifty(Hill):
        def score(self, proposal, turn):
            sizes.append(len(proposal.tables))
            return replace(super().score(proposal, turn), evaluations=len(proposal.tables) - 5)

    sizes = []
    timed = synth.search(Thrifty(), seconds=0.01)
    played, sizes = sizes, []
    synth.search(Thrifty(), evaluations=timed.replay_evaluations)
    assert sizes == [*played, 5]


def test_a_program_that_cannot_be_drawn_still_has_a_report():
    class Shy(Lock):
        def picture(self, finding):
            raise synth.InputError("it never ends")

    synth.search(Shy(), out="run")
    assert "No picture: it never ends" in synth.report("run", target=Shy()).read_text()


@pytest.mark.parametrize("span", [(1300, 58_000), (110, 950), (300, 420), (1, 10**7)])
def test_the_labels_of_a_log_axis_do_not_overlap(span):
    with drawing("png", "A title") as ([axes], _):
        axes.plot(span, [0, 1], label="leading candidate")
        axes.set(xscale="log")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    low, high = axes.get_xlim()
    shown = (t for t in axes.get_xticklabels(which="both") if low <= t.get_position()[0] <= high)
    boxes = sorted(tuple(t.get_window_extent().intervalx) for t in shown if t.get_text())
    assert len(boxes) > 1
    assert all(left[1] < right[0] for left, right in pairwise(boxes))
