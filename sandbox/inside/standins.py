"""Safe versions of members that look attributes up by name, compile strings or alter objects.

Where a library calls such a function of its own, that function is replaced in the library too.
"""

import copy
import dataclasses
import functools
import keyword
import operator
import queue
import sys
import threading
from collections.abc import Callable, Iterable
from types import GenericAlias, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any, NoReturn

from sandbox import allowed
from sandbox.inside import channel, clock, guards, ownership, system, threads
from sandbox.policy.rules import PolicyError, attribute_rule, format_is_safe


def install(views: dict[str, ModuleType]) -> None:
    def offer(module: str, **members: object) -> None:
        vars(views[module]).update(members)

    def alter(module: str, **members: object) -> None:
        vars(sys.modules[module]).update(members)

    for name in (*channel.STREAMS, "argv", "path"):  # The view finds these as they are read.
        del vars(views["sys"])[name]
    for module in system.MEMBERS.keys() & views.keys():
        offer(module, **system.MEMBERS[module])
    for module in ("atexit", "threading"):
        offer(module, **{n: v for n, v in vars(threads).items() if n in allowed.MODULES[module]})
    offer("sys", getrecursionlimit=clock.get_depth, setrecursionlimit=clock.set_depth)
    offer("time", sleep=threads.sleep)
    offer("queue", SimpleQueue=queue.Queue)
    if "logging" in views:
        _confine_logging(sys.modules["logging"])
    offer("warnings", filterwarnings=_keep_ignoring, simplefilter=_keep_ignoring)
    offer("keyword", kwlist=tuple(keyword.kwlist), softkwlist=tuple(keyword.softkwlist))
    offer("operator", attrgetter=attrgetter, methodcaller=methodcaller)
    offer("functools", update_wrapper=update_wrapper, cached_property=cached_property)
    alter("functools", update_wrapper=update_wrapper)
    alter("copy", _reconstruct=_reconstruct)
    alter("dataclasses", _process_class=_process_class, _get_field=_get_field)
    alter("typing", eval=_no_evaluation)
    if annotationlib := sys.modules.get("annotationlib"):
        _confine_annotations(annotationlib)
    for module, names in _ALTERING.items():
        for name in names:
            if name in vars(views[module]):
                offer(module, **{name: _on_own(vars(views[module])[name])})
    if deprecated := vars(views["warnings"]).get("deprecated"):
        offer("warnings", deprecated=lambda *args, **kwargs: _on_own(deprecated(*args, **kwargs)))
    for module, owner, name in _PUBLIC_TABLES:
        if module in views:
            kind = getattr(views[module], owner)
            setattr(kind, name, MappingProxyType(getattr(kind, name)))
    threading.Condition.wait = threads.wait_for_notice  # type: ignore[method-assign, assignment]


# A program could otherwise change these dicts for the next one in its process.
_PUBLIC_TABLES = [
    ("decimal", "DecimalTuple", "_field_defaults"),
    ("difflib", "Match", "_field_defaults"),
    ("statistics", "NormalDist", "__slots__"),
    ("textwrap", "TextWrapper", "unicode_whitespace_trans"),
]
_ALTERING = {
    "abc": ["abstractmethod"],
    "functools": ["total_ordering"],
    "typing": ["final", "override", "runtime_checkable"],
}


def _on_own(decorator: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def checked(target: Any) -> Any:
        ownership.require_writable(target)
        return decorator(target)

    return checked


def _no_evaluation(*_: object) -> NoReturn:
    raise PolicyError("annotations in quotes cannot be evaluated; name the type itself")


def _confine_annotations(annotationlib: Any) -> None:
    """Python 3.14 evaluates annotations late, and in two places falls back on the real builtins."""
    names_class = annotationlib._StringifierDict

    def evaluate(reference: Any, *, format: int | None = None, **_: object) -> Any:
        in_quotes = reference.__globals__ is None
        if in_quotes or format != annotationlib.Format.FORWARDREF:
            _no_evaluation()
        return reference  # Its name was undefined a moment ago, and may stay so in this format.

    def names(namespace: dict[str, Any], **options: object) -> Any:
        return names_class({"__builtins__": {}} | namespace, **options)

    annotationlib.ForwardRef.evaluate = evaluate
    vars(annotationlib).update(eval=_no_evaluation, _StringifierDict=names)


def _keep_ignoring(action: str, *_: object, **__: object) -> None:
    if action == "error":
        raise PolicyError("warnings are always ignored; raise an exception instead")


def _confine_logging(logging: Any) -> None:
    """A format reads any attribute of what it is given, and `basicConfig` can name a file."""
    format_record = logging.PercentStyle.format

    def format(style: Any, record: object) -> Any:
        template = style._fmt = str.__str__(style._fmt)
        is_plain = any(type(style) is kind for kind, _ in logging._STYLES.values())
        if not is_plain or type(record) is not logging.LogRecord or not format_is_safe(template):
            raise PolicyError("a log's format can read only the public fields of a record")
        return format_record(style, record)

    logging.PercentStyle.format = format
    logging.FileHandler = lambda name, *_, **__: logging.StreamHandler(system.open(name, "w"))


def restore_logging() -> None:
    logging = sys.modules["logging"]
    for table in (logging.root.handlers, logging.root.filters, logging.root.manager.loggerDict):
        table.clear()
    logging.root.setLevel(logging.WARNING)
    logging.disable(logging.NOTSET)


def attrgetter(*paths: str) -> Any:
    split = [str.split(path, ".") for path in paths]
    if all(attribute_rule(name) == "free" for path in split for name in path):
        return operator.attrgetter(*(".".join(path) for path in split))

    def get(owner: object) -> Any:
        found = tuple(functools.reduce(guards.read, path, owner) for path in split)
        return found if len(found) > 1 else found[0]

    return get


def methodcaller(name: str, /, *args: object, **kwargs: object) -> Any:
    return lambda owner: guards.read(owner, name)(*args, **kwargs)


_update_wrapper = functools.update_wrapper


def update_wrapper(
    wrapper: Any,
    wrapped: Any,
    assigned: Iterable[str] = functools.WRAPPER_ASSIGNMENTS,
    updated: Iterable[str] = functools.WRAPPER_UPDATES,
) -> Any:
    """Copies only the usual attributes, and no `__dict__` that the program could not read."""
    ownership.require_writable(wrapper)
    wanted = set(assigned)
    names = [name for name in functools.WRAPPER_ASSIGNMENTS if name in wanted]
    copy_dict = updated and ownership.is_own(wrapped) and not isinstance(wrapped, type)
    return _update_wrapper(wrapper, wrapped, names, ["__dict__"] if copy_dict else [])


class cached_property:
    """The library's own would read any name out of any object's `__dict__`."""

    def __init__(self, func: Callable[[Any], Any]) -> None:
        self.func = func
        self.__doc__ = func.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.attrname = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        cache = guards.read(instance, "__dict__")
        if self.attrname not in cache:
            cache[self.attrname] = self.func(instance)
        return cache[self.attrname]

    def __class_getitem__(cls, item: object) -> GenericAlias:
        return GenericAlias(cls, item)


_copy_reconstruct = vars(copy)["_reconstruct"]


def _reconstruct(original: object, memo: Any, make: Any, args: Any, *rest: Any) -> Any:
    """A program's `__reduce__` chooses the object on which `copy` then sets attributes."""

    def make_checked(*arguments: object) -> object:
        made = make(*arguments)
        if rest and rest[0] is not None and type(made) is not type(original):
            raise PolicyError("a copy must have the type of its original")
        if rest and rest[0] is not None:
            ownership.require_writable(made)
        return made

    match rest:
        case [(_, dict(slots)), *_] if not ownership.is_shared(type(original)):
            _require_slots(type(original), slots)
    return _copy_reconstruct(original, memo, make_checked, args, *rest)


def _require_slots(kind: type, names: Iterable[str]) -> None:
    """Python reads whatever a class claims as its slots, and hands it to `__setstate__`."""
    inherited = [ownership.members_of(b) for b in ownership.mro_of(kind) if ownership.is_shared(b)]
    for name in map(guards.settable, names):
        found = (members[name] for members in inherited if name in members)
        if attribute_rule(name) != "free" and any(
            type(x) is not MemberDescriptorType for x in found
        ):
            raise PolicyError(f"{name} comes from a library class, and is no slot to copy")


# dataclasses sets attributes of the class that it is given, by the names of its fields.
_dataclass_process = vars(dataclasses)["_process_class"]
_dataclass_field = vars(dataclasses)["_get_field"]


def _process_class(cls: type, *options: object) -> Any:
    ownership.require_writable(cls)
    for base in cls.__mro__[1:]:
        fields = getattr(base, "__dataclass_fields__", None)
        if fields is not None and not (
            ownership.is_shared(type(base))
            and type(fields) is dict
            and all(map(_is_plain_field, fields.values()))
        ):
            raise PolicyError("a dataclass can inherit fields only from plain dataclasses")
    return _dataclass_process(cls, *options)


def _get_field(cls: type, name: str, *rest: object) -> Any:
    field = _dataclass_field(cls, name, *rest)
    if not _is_plain_field(field):
        raise PolicyError(f"{name!r} cannot be the name of a dataclass's field")
    return field


def _is_plain_field(field: Any) -> bool:
    return (
        type(field) is dataclasses.Field
        and type(field.name) is str
        and field.name.isidentifier()
        and not keyword.iskeyword(field.name)
        and not field.name.startswith("__")
        and attribute_rule(field.name) != "refused"
    )
