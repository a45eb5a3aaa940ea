"""The spec's names in other spellings, and clashes between them."""

from typing import NamedTuple

from promptc.base.diagnostics import Place, Report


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

    def __init__(self, what: str, report: Report) -> None:
        self._what, self._report = what, report
        self._first: dict[str, tuple[str, Place]] = {}

    def claim(self, name: str, place: Place, becomes: str | None = None) -> bool:
        key = name if becomes is None else becomes.lower()
        other, first = self._first.setdefault(key, (name, place))
        if first is place:
            return True
        if other == name:
            message = f"the {self._what} {name!r} is declared twice"
            self._report.error("duplicate", message, place, f"the first is at {first}")
        else:
            self._report.error(
                "name-clash",
                f"the {self._what}s {other!r} and {name!r} both become '{key}'",
                place,
                f"rename one of them; the first is at {first}",
            )
        return False
