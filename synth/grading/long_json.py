"""JSON with integers of over 4,300 digits, which APPS and TACO have and Python will not convert.

`sys.set_int_max_str_digits` would lift that limit for the whole of the caller's process.
"""

import json
from decimal import Decimal
from typing import Any

MOST_DIGITS = 200_000
"""Converting takes quadratic time."""


class TooManyDigits(ValueError):
    """A number has more than `MOST_DIGITS`."""


def loads(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return json.loads(text, parse_int=_integer)


def dumps(value: Any) -> str:
    try:
        return json.dumps(value)
    except ValueError:
        if isinstance(value, dict):
            items = (f"{json.dumps(str(key))}: {dumps(item)}" for key, item in value.items())
            return f"{{{', '.join(items)}}}"
        return str(Decimal(value)) if type(value) is int else f"[{', '.join(map(dumps, value))}]"


def _integer(digits: str) -> int:
    if len(digits) > MOST_DIGITS:
        raise TooManyDigits(f"a number has more than the limit of {MOST_DIGITS:,} digits")
    return int(Decimal(digits))
