"""Phrase lists. They are a tripwire, not a defence against prompt injection."""

import re
from unicodedata import normalize

# Unicode's White_Space and Default_Ignorable_Code_Point, and the control characters.
_INVISIBLE = re.compile(
    r"[\s\x00-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
# Normalising a run of accents takes quadratic time, so it is done in short pieces.
_PIECE = re.compile(r".{1,200}\W{0,30}")
_INVISIBLE_ASCII = bytes([*range(0x21), 0x7F])


def fold(text: str) -> str:
    """The text without differences of case, spacing, width or invisible characters."""
    if text.isascii():
        return text.encode().translate(None, _INVISIBLE_ASCII).decode().lower()
    pieces = _PIECE.findall(_INVISIBLE.sub("", text))
    folded = (
        normalize("NFKC", normalize("NFKC", piece).casefold()) for piece in pieces
    )
    return "".join(folded).replace(" ", "")


class Deny:
    """Refuses a text that holds one of the phrases."""

    def __init__(self, *phrases: str) -> None:
        self._folded = [fold(phrase) for phrase in phrases]
        # As `fold` drops NUL, the first finds ASCII in nearly any encoding, UTF-16 too.
        self._encodings = ["utf-8"]
        if not all(phrase.isascii() for phrase in self._folded):
            self._encodings += ["utf-16-le", "utf-16-be", "cp1252"]

    def objection(self, text: str | bytes) -> str | None:
        """Bytes do not say how they will be read, so each usual reading counts."""
        if isinstance(text, bytes):
            readings = (text.decode(name, "replace") for name in self._encodings)
            return next(filter(None, map(self.objection, readings)), None)
        # The phrase is not named: an output list may hold secrets.
        folded = fold(text)
        if any(phrase in folded for phrase in self._folded):
            return "contains a phrase that is not allowed"
        return None
