"""What a function's name says about whether it sorts a list."""

import re
from enum import Enum, auto
from itertools import takewhile

_SORT = "sort(ing|er)?|qs|bubble|quick|orden(ar?|amiento|acao)|tri(er)?"
_HOW = (
    "merge|heap|shell|radix|counting|count(?=sort)|bucket|cocktail|shaker|comb|gnome|tim|intro"
    "|pancake|stooge|bogo|strand|patience|pigeonhole|bitonic|brick|exchange|insert"
    "|tree|cycle|lomuto|hoare|pivot|dual|(3|three)way|bottomup|topdown|lsd|msd|random(ized)?"
    "|iter(ative)?|rec(ursive)?|optimi[sz]ed|improved|simple|naive|basic|fast|slow"
    "|insertion|selection|stable|inplace|bad|buggy|broken|faulty|wrong"
    "|hybrid|binary(?=insert|tree)"
)
_FILLER = (
    "my|do|the|it|an?|arr(ay)?|list|num(ber)?s|int(eger)?s|items|values|data|asc(ending)?|order"
    "|arrange|solve|solution|run|execute|algo(rithm)?|f|func(tion)?|impl|helper|util"
)
_RECORDS = "(record|row|tuple|pair|dict|object|student|employee|product)s?|people|entries|of"
_ANY_FIELD = r"key|field|col(umn)?|attr(ibute)?|value|index|asc(ending)?|\d+"
_DESCENDING = {"desc", "descending", "decreasing"}
_PLAIN = re.compile(rf"({_SORT}|[qmibsh]sort|{_HOW}|{_FILLER})+(v?\d)?")
# "sort" is in these names too, but they do not put a list in order.
_OTHER_SORTS = re.compile(r"sorted|(topo[a-z]*|top|arg|wiggle|wave)sort")
LONGEST_NAME = 50
"""Bounds the time that the patterns take."""

# First or last words of the names of functions that use a sort and are not one.
_HARNESS = re.compile(
    r"_*(test|check|verify|validate|assert|is_|is[A-Z]|issorted|time|bench|measure|demo|main|print"
    r"|show|display|plot|draw|visuali|generate|random_?(list|arr)|compare)"
    r"|.*_(tests?|demo|time|timer|benchmark)$|Test|.*(nearly|almost)"
)


class Claim(Enum):
    SORT = auto()
    """A sort and nothing more: `insertion_sort`, `sortArray`."""
    KIND_OF_SORT = auto()
    """Perhaps an algorithm, perhaps another order: `zigzag_sort`, `quicksort_with_cutoff`."""
    SORT_OF_SOMETHING = auto()
    """`sort_by_age`, `sortColors`."""
    NOTHING = auto()
    """`solve`, `run`."""
    OTHER_JOB = auto()
    """`partition`, `argsort`."""


def claim_of(name: str) -> Claim:
    letters = name.lower().replace("_", "")[:LONGEST_NAME]
    if _PLAIN.fullmatch(letters):
        return Claim.SORT if re.search(_SORT, letters) else Claim.NOTHING
    letters = _OTHER_SORTS.sub("", letters)
    if letters.startswith("sort"):
        return Claim.SORT_OF_SOMETHING
    return Claim.KIND_OF_SORT if "sort" in letters else Claim.OTHER_JOB


def claim_on_records(name: str, parameter: str) -> Claim:
    """`sort_students_by_age(students)` says no more than that it sorts its records."""
    words = takewhile(lambda word: word != "by", words_of(name))
    said = {*words_of(parameter), *_DESCENDING}
    return claim_of("".join(w for w in words if w not in said and not re.fullmatch(_RECORDS, w)))


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name)]


def words_after_by(name: str) -> list[str]:
    """Those that may name a field."""
    words = words_of(name)
    after = words[words.index("by") + 1 :] if "by" in words else []
    return [w for w in after if w not in _DESCENDING and not re.fullmatch(_ANY_FIELD, w)]


def says_descending(name: str) -> bool:
    return not _DESCENDING.isdisjoint(words_of(name))


def is_harness(name: str) -> bool:
    return any(map(_HARNESS.match, name.split(".")))
