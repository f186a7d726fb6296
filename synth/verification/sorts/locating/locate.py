"""Finding the sort in a file."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace

from sandbox import Sandbox
from synth.source.cutting import needed
from synth.source.script import Script
from synth.support.errors import InputError, unknown
from synth.verification.sorts.arguments import (
    Call,
    boolean_operators,
)
from synth.verification.sorts.domains import DOMAINS
from synth.verification.sorts.locating.candidates import Candidate, candidates
from synth.verification.sorts.locating.naming import Claim, claim_on_records, is_harness
from synth.verification.sorts.locating.probing import Probed, with_operator
from synth.verification.sorts.locating.questions import (
    NOT_A_SORT,
    Question,
    about_order,
    listing,
    meant_for_other_input,
)
from synth.verification.sorts.locating.records import by_other_fields, probe_any
from synth.verification.sorts.locating.spelled_out import parsed, read_call
from synth.verification.sorts.subject import Subject

MOST_CANDIDATES = 40


@dataclass(frozen=True)
class Located:
    name: str
    subject: Subject
    refutable: bool = True
    """There is good reason to take it for a sort. If not, it can only pass."""
    range_is_guessed: bool = False
    """Nothing says which values the field of its records may hold."""
    by_other_fields: tuple[Subject, ...] = ()
    """The same sort, told to sort by a field that is not its default."""
    others: tuple[str, ...] = ()
    """The other functions that take a list."""
    callers: tuple[str, ...] = ()
    """Those of them that call it."""


@contextmanager
def locate(
    text: str,
    function: str | None = None,
    *,
    elements: str = "ints",
    reverse: bool = False,
    key: str | None = None,
    seed: int,
    sandbox: Sandbox | None,
) -> Iterator[Located]:
    """The function or call that was given, or else the file's one sort.

    It runs in the caller's sandbox, which is left open, or else in one that lasts for the block.
    """
    if elements not in DOMAINS:
        raise unknown("kind of element", elements, DOMAINS)
    if key:
        key = ast.unparse(parsed(key, f"the key {key!r} is not a Python expression"))
    script = Script(text)
    known = candidates(script)
    if not known and any(isinstance(s, ast.AsyncFunctionDef) for s in script.statements):
        raise InputError("no sort found: an `async def` cannot be checked; make it a plain `def`")
    with Sandbox() if sandbox is None else nullcontext(sandbox) as box:
        finder = _Finder(script, known, elements, reverse, key, seed, box)
        if function:
            yield finder.spelled_out(function) if "(" in function else finder.named(function)
        else:
            yield finder.chosen()


@dataclass
class _Finder:
    script: Script
    known: dict[str, Candidate]
    elements: str
    reverse: bool
    key: str | None
    seed: int
    sandbox: Sandbox
    probed: dict[str, Probed] = field(default_factory=dict)

    def spelled_out(self, text: str) -> Located:
        call = read_call(text, self.known, self.reverse)
        subject = self._subject(call.form, call.key or self.key, call.reverse)
        probed = call.with_direction_settled(probe_any(call.name, subject, self.script))
        return self._settled(call.name, probed, told_order=bool(subject.key))

    def named(self, name: str) -> Located:
        found = [c for c in self.known.values() if c.name == name]
        found = found or [c for c in self.known.values() if c.short_name == name]
        if not found:
            raise unknown("function", name, self.known)
        return self._located(found)

    def chosen(self) -> Located:
        """The sort that no other sort calls."""
        functions = [c for c in self.known.values() if not is_harness(c.name)]
        usable = [c for c in functions if c.calls]
        if len(usable) > MOST_CANDIDATES:
            raise self._ask_which([c for c in usable if c.claim is Claim.SORT] or usable)
        pool = usable
        while misfits := [c for c in self._outermost(pool) if not self._may_be_sort(c)]:
            pool = [c for c in pool if c not in misfits]
        # Failing that: what sorts under another name, and then a sort that we cannot use.
        pool = (
            pool
            or [c for c in usable if (probed := self._probe_if_it_runs(c)) and probed.sorts_mixed]
            or [c for c in functions if c.claim is Claim.SORT]
        )
        if not pool:
            raise self._none_found(usable)
        found = self._outermost(pool)
        found = (
            [c for c in found if c.name == "sort" or c.short_name == "sortArray"]
            or [c for c in found if not c.short_name.startswith("_")]
            or found
        )
        if len(found) > 1:
            found = [c for c in found if not self._sorts_records(c)] or found
        located, sort = self._located(found), found[0]
        others = [c for c in usable if c is not sort]
        reached = self._with_callees(sort)
        callers = [c for c in others if sort in self._with_callees(c) and c not in reached]
        return replace(
            located,
            refutable=located.refutable and self._is_sort(sort),
            others=tuple(c.name for c in others),
            callers=tuple(c.name for c in callers),
        )

    def _is_sort(self, candidate: Candidate) -> bool:
        """The less that its name says, the more its behaviour has to show."""
        if not (probed := self._probe_if_it_runs(candidate)):
            return candidate.claim is Claim.SORT and not candidate.guessed
        if self.key and candidate.claim is not Claim.OTHER_JOB:
            return True
        claim = candidate.claim
        if probed.subject.layout and candidate.parameters:
            claim = claim_on_records(candidate.short_name, candidate.parameters[0].name)
        match claim:
            case Claim.SORT if candidate.guessed:
                return probed.sorts
            case Claim.SORT:
                return not probed.need and not probed.only_prints
            case Claim.NOTHING:
                return probed.sorts_mixed or (probed.nearly_sorts and not candidate.guessed)
            case Claim.KIND_OF_SORT | Claim.SORT_OF_SOMETHING:
                return probed.sorts_mixed
        return False

    def _sorts_records(self, candidate: Candidate) -> bool:
        probed = self._probe_if_it_runs(candidate) if candidate.calls else None
        return bool(probed and probed.subject.layout)

    def _may_be_sort(self, candidate: Candidate) -> bool:
        """`sort_names` only uses the sort that it calls, but `zany_sort` may be built on it."""
        called = [c for c in self.known.values() if c.short_name in candidate.mentions]
        callees = {c.claim for c in called}
        only_wraps = candidate.claim is Claim.SORT_OF_SOMETHING and callees == {Claim.SORT}
        if only_wraps and (self.key or all(map(self._sorts_records, [*called, candidate]))):
            only_wraps = False
        if only_wraps or candidate.claim is Claim.OTHER_JOB:
            return False
        if self._is_sort(candidate):
            return True
        if candidate.claim is not Claim.KIND_OF_SORT or candidate.guessed:
            return False
        probed = self._probe_if_it_runs(candidate)
        wraps = Claim.SORT in callees
        return not probed or not (
            probed.need or probed.only_prints or (probed.ever_opposite and wraps)
        )

    def _located(self, found: list[Candidate]) -> Located:
        if len(found) > 1:
            raise self._ask_which(found)
        [candidate] = found
        name = candidate.name
        probed = self._probe(candidate) if candidate.calls else None
        if not probed or (candidate.guessed and not probed.sorts):
            tried = f" ({probed.subject.call} does not sort)" if probed else ""
            arguments = ["a", *(p.name.upper() for p in candidate.parameters[1:] if not p.default)]
            raise self._question(
                f"cannot tell how to call {name}{tried}. Spell out a call that sorts `a`, as in",
                f"{name.replace('.', '().')}({', '.join(arguments)})",
            )
        if probed.need:
            raise meant_for_other_input(name, probed.need, probed.subject)
        if probed.only_prints:
            raise InputError(
                f"{name} only prints its result; have it return the list, or sort it in place"
            )
        located = self._settled(name, probed, told_order=bool(self.key))
        told = by_other_fields(name, probed.subject, self.script, candidate.parameters)
        return replace(located, by_other_fields=tuple(told))

    def _settled(self, name: str, probed: Probed, *, told_order: bool) -> Located:
        if probed.doubt:
            raise about_order(f"{name} {probed.doubt}", probed.subject)
        guessed = bool(probed.subject.layout) and not told_order
        return Located(name, probed.subject, not probed.order_is_guessed, guessed)

    def _probe(self, candidate: Candidate) -> Probed:
        """What the best of its calls does with the trial lists."""
        if candidate.name not in self.probed:
            tries: list[Probed] = []
            for call in candidate.calls + candidate.bounded_calls:
                if call in candidate.bounded_calls and not tries[0].idle:
                    break
                subject = self._subject(call, self.key, self.reverse)
                operators = boolean_operators(list(candidate.parameters))
                subject = with_operator(candidate.name, subject, operators)
                tries.append(probe_any(candidate.name, subject, self.script))
                if not tries[-1].wrong:
                    break
            best = min(tries, key=lambda probed: (not probed.sorts, probed.wrong))
            best.subject.spent_s = sum(probed.subject.spent_s for probed in tries)
            self.probed[candidate.name] = best
        return self.probed[candidate.name]

    def _probe_if_it_runs(self, candidate: Candidate) -> Probed | None:
        """None if it cannot be run, which matters only if it is chosen."""
        try:
            return self._probe(candidate)
        except InputError:
            return None

    def _subject(self, call: Call, key: str | None, reverse: bool) -> Subject:
        module = self.script.needed_by(f"({call.text(key, reverse)}), ({key})")
        return Subject(module, call, DOMAINS[self.elements], reverse, self.sandbox, self.seed, key)

    def _with_callees(self, candidate: Candidate) -> set[Candidate]:
        """It, and all that it calls, directly or through helpers."""
        callees = needed(
            candidate.mentions,
            self.known.values(),
            gives=lambda c: [c.short_name],
            reads=lambda c: c.mentions,
        )
        return {candidate, *callees}

    def _outermost(self, pool: list[Candidate]) -> list[Candidate]:
        """Those that no other calls, unless they call it back."""
        reaches = {candidate: self._with_callees(candidate) for candidate in pool}
        return [c for c in pool if all(c not in reaches[o] or o in reaches[c] for o in pool)]

    def _none_found(self, functions: list[Candidate]) -> InputError:
        if not functions:
            return InputError(f"no sort found: no function here takes a list. {NOT_A_SORT}")
        likeliest = min(self._outermost(functions), key=lambda candidate: candidate.claim.value)
        probed = self._probe(likeliest)  # If the sandbox refuses it, that is the news.
        if probed.need and likeliest.claim is not Claim.OTHER_JOB and not likeliest.guessed:
            return meant_for_other_input(likeliest.name, probed.need, probed.subject)
        if probed.subject.layout and likeliest.claim is not Claim.OTHER_JOB:
            doubt = probed.doubt or "may not be meant as a plain sort. To judge it by this key"
            return about_order(f"{likeliest.name} {doubt}", probed.subject)
        if probed.opposite:
            reason = f"{likeliest.name} sorts the other way. To check it so"
            return Question(reason, likeliest.name, self.elements, not self.reverse)
        return self._question(
            "no sort found: no function here sorts a list or is plainly named as a sort. A helper "
            f"is checked through the sort that calls it. {NOT_A_SORT}. To judge one as a sort "
            f"anyway, name it as FILE:FUNCTION: {listing(c.name for c in functions)}. "
            "For example",
            likeliest.name,
        )

    def _ask_which(self, found: list[Candidate]) -> Question:
        return self._question(
            "several functions could be the sort; name one as FILE:FUNCTION: "
            f"{listing(c.name for c in found)}. For example",
            found[0].name,
        )

    def _question(self, reason: str, function: str) -> Question:
        return Question(reason, function, self.elements, self.reverse, self.key)
