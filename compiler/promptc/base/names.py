"""The spec's names in other spellings, and clashes between them."""

import hashlib
import re
from typing import NamedTuple

from promptc.base.diagnostics import Place, Report

# In bytes, on the usual file systems.
LONGEST_FILE_NAME = 255

_LONGEST = 64
_PLAIN = re.compile(r"[a-z0-9]([a-z0-9_. -]*[a-z0-9_-])?")
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?", re.IGNORECASE)


def is_device(name: str) -> bool:
    """Whether Windows cannot have a file of this name."""
    return bool(_DEVICE.fullmatch(name))


def safe_name(name: str) -> str:
    """A file name that is valid, and differs from every other, on any file system.

    It depends on no other name, so a new case never renames an old one's golden file.
    Users keep those for years, so it must not change.
    """
    is_plain = len(name) <= _LONGEST and _PLAIN.fullmatch(name)
    if is_plain and not is_device(name):
        return name.replace(" ", "+")
    words = "-".join(re.findall("[A-Za-z0-9]+", name)).lower()[:40].rstrip("-")
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return f"{words or 'case'}~{digest[:8]}"


def underscored(name: str) -> str:
    """A name as one word, which is how templates and programs write it."""
    spelled = name.replace("-", "_").replace(".", "_")
    return f"_{spelled}" if spelled[0].isdigit() else spelled


class Claim(NamedTuple):
    """What a name becomes, and so no other name of the server may."""

    name: str
    place: Place
    becomes: str


class Namespace:
    """Reports a name that is declared twice, or that becomes the same as another."""

    def __init__(self, what: str, report: Report, *, exact: bool = False) -> None:
        """With `exact`, letter case tells apart what the names become."""
        self._what, self._report, self._exact = what, report, exact
        self._first: dict[str, tuple[str, Place]] = {}

    def claim(self, name: str, place: Place, becomes: str | None = None) -> bool:
        key = name if becomes is None else becomes if self._exact else becomes.lower()
        other, first = self._first.setdefault(key, (name, place))
        if first is place:
            return True
        if other == name:
            message = f"the {self._what} {name!r} is declared twice"
            hint = f"declare it once; the first is at {first}"
            self._report.error("duplicate", message, place, hint)
        else:
            self._report.error(
                "name-clash",
                f"the {self._what}s {other!r} and {name!r} both become '{key}'",
                place,
                f"rename one of them; the first is at {first}",
            )
        return False
