"""Loading a policy from whatever form it comes in."""

import os
import re
from pathlib import Path
from typing import Any

from robby.alphabet import Alphabet
from robby.encodings import ENCODINGS, GENES, HOW_TO_DESCRIBE, decode, encoding_of
from robby.pasted import find_genes
from robby.policy import Policy
from robby.published import PUBLISHED
from robby.sandboxed import tabulate
from synth import InputError, read_text

_PUBLISHED_NAMES = {name.lower(): name for name in PUBLISHED}


def load_policy(
    policy: str | Path,
    *,
    encoding: str | None = None,
    alphabet: Alphabet | None = None,
    **changes: Any,
) -> Policy:
    """A published policy's name, a file, a run folder, or the text that a file would hold.

    `encoding` is needed for digits, and `alphabet` for an `act` with undeclared actions of its
    own. `changes` are to fields of the policy's `World`.
    """
    if not isinstance(policy, str | os.PathLike):
        kind = type(policy).__name__
        raise InputError(f"a policy is a name, a path or text such as act's source, not a {kind}")
    if isinstance(policy, str) and policy.lower() in _PUBLISHED_NAMES:
        return PUBLISHED[_PUBLISHED_NAMES[policy.lower()]].in_world(**changes)
    if encoding is not None:
        encoding_of(encoding)  # A mistake in it is not the file's.
    # Unlike Path.exists, this accepts text that is too long to be a file's name.
    if os.path.exists(policy):  # noqa: PTH110
        path = Path(policy) / "best.py" if Path(policy).is_dir() else Path(policy)
        text = read_text(path, limit_mb=1)
        try:
            return _parse(text, encoding, alphabet, changes)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    if isinstance(policy, Path) or not (
        _is_python(policy) or _is_json(policy) or _is_genes(policy)
    ):
        raise InputError(
            f"{str(policy)!r:.200} is not a file, a run folder, {GENES} genes or a published "
            f"policy ({', '.join(PUBLISHED)})"
        )
    return _parse(policy, encoding, alphabet, changes)


def _parse(
    text: str, encoding: str | None, alphabet: Alphabet | None, changes: dict[str, Any]
) -> Policy:
    if _is_json(text):
        return Policy.from_json(text).in_world(**changes)
    if _is_python(text) or (re.search(r"\breturn\b", text) and not _is_genes(text)):
        return tabulate(text, alphabet=alphabet, **changes)
    genes = find_genes(text)
    if encoding is None and not genes.isdigit():
        encoding = "netlogo"
    if encoding is None:
        scores = [
            f"  --encoding {name:9} {decode(genes, name).in_world(**changes).score(worlds=10_000)}"
            for name, scheme in ENCODINGS.items()
            if set(genes) <= set(scheme.symbols)
        ]
        tried = ["These would score:", *scores] if scores else []
        raise InputError("\n".join(["digits need an --encoding.", *tried, HOW_TO_DESCRIBE]))
    return decode(genes, encoding).in_world(**changes)


def _is_json(text: str) -> bool:
    return '"robby-policy-' in text


def _is_python(text: str) -> bool:
    return re.search(r"^[ \t]*(def[ \t]+\w+[ \t]*\(|act[ \t]*=)", text, re.MULTILINE) is not None


def _is_genes(text: str) -> bool:
    """Enough of them that a miscount is likelier than a mistyped file name."""
    return len(find_genes(text)) > 20
