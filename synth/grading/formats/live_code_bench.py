"""LiveCodeBench: standard input and output, or calls of a LeetCode `Solution`."""

import base64
import pickletools
import zlib
from typing import Any

from synth.grading.formats.contest import arguments_from_lines, contest_problem
from synth.grading.model import Problem
from synth.support import records
from synth.support.records import Record

KEYS = "public_test_cases", "private_test_cases"

_FRAMING = {"PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "LONG_BINPUT", "STOP"}


def read(record: Record, task_id: str) -> Problem:
    tests = [
        Record(test, f'{record.place}, "{key}"') for key in KEYS for test in _tests(record, key)
    ]
    inputs, outputs = ([test.text(key) for test in tests] for key in ("input", "output"))
    metadata = Record(record.decoded("metadata") or {}, f'{record.place}, "metadata"')
    if function := metadata.text("func_name", ""):
        inputs = [*map(arguments_from_lines, inputs)]
    elif any(test.fields.get("testtype") == "functional" for test in tests):
        raise metadata.error('"func_name" is missing, and the tests are calls')
    return contest_problem(
        record, task_id, inputs, outputs, function=function, implied_imports=True
    )


def _tests(record: Record, key: str) -> list[Any]:
    text = record.fields.get(key)
    if isinstance(text, str) and text.strip() and not text.lstrip().startswith("["):
        record = Record({key: _unpacked(record, key)}, record.place)
    return Record({key: record.decoded(key)}, record.place).items(key)


def _unpacked(record: Record, key: str) -> str:
    """The one string in a compressed pickle. Its opcodes are listed, and never run."""
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(base64.b64decode(record.text(key)), records.LIMIT_MB * 2**20)
        if stream.unconsumed_tail:
            raise ValueError(f"it is larger than the limit of {records.LIMIT_MB} MB")
        contents = ((op.name, value) for op, value, _ in pickletools.genops(data))
        parts = (part for part in contents if part[0] not in _FRAMING)
        name, text = next(parts, ("", None))
        if "UNICODE" not in name or next(parts, None):
            raise ValueError("its pickle holds more than a string")
    except (ValueError, zlib.error) as error:
        raise record.error(f'"{key}" is neither JSON nor packed JSON: {error}') from None
    return str(text)
