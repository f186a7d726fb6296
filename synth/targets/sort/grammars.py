"""The programs that a search for a sort ranges over, given its sketch and its requirements."""

from collections.abc import Collection
from dataclasses import replace

from synth.grammar import Action, ActionError, Grammar
from synth.grammar.model import builtin
from synth.support.errors import InputError
from synth.targets.programs import Programs
from synth.targets.sort.sketches import frame_of, with_roles


def usual_grammar(required: Collection[str], *, sketched: bool, minimizing: bool) -> str:
    if sketched:
        return "sort-sketch"
    if "stable" in required or "nlogn" in required:
        return "halves"
    return "standard" if minimizing else "exchanges"


def shifts(action: Action) -> bool:
    """Whether it inserts into a list, which is one step on the machine but moves many cells."""
    return ".insert(" in action.code


def fit(grammar: Grammar, origin: str, required: Collection[str], rows: int) -> Programs:
    """`origin` names the grammar's sketch in messages."""
    frame = frame_of(grammar, origin)
    grammar = with_roles(grammar, frame)
    if "nlogn" in required:
        shifting = [action.name for action in grammar.actions if shifts(action)]
        grammar = grammar.extend(remove=shifting, name=grammar.name)
    try:
        programs = Programs(grammar, frame, rows=rows)
    except ActionError as error:
        if frame.source and replace(grammar, sketch="").is_builtin:
            raise InputError(
                f"the grammar {grammar.name!r} uses variables that {origin} does not have; "
                "one for sketches extends sort-sketch"
            ) from None
        if not (grammar.is_for_tasks and error.action in builtin("general").actions):
            raise
        raise InputError(
            f"the grammar {grammar.name!r} is for tasks (`synth run`); one for sorts extends "
            "standard, primitive or classic"
        ) from None
    if "in-place" in required:
        _check_in_place(programs)
    return programs


def _check_in_place(programs: Programs) -> None:
    """The search looks only at what `sort` returns, so that has to be the list that it is given."""
    frame, language = programs.language.frame, programs.language
    if not frame.results or frame.result in frame.parameters:
        return
    blank = language.source(language.statements(language.table()), demo=False)
    probe = f"{blank}\ndef synth_probe(a):\n    return sort(a) is a\n"
    answer = programs.sandbox().run(probe, call="synth_probe", args=([2, 0, 1],))
    programs.close()
    if answer.value is False:
        raise InputError(
            f"{frame.origin}: line {frame.entry.line}: in-place is required, but `sort` returns a "
            "new list; write that into the given one with `a[:] = `, and return `a`"
        )
