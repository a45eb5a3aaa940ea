"""Valid names from any text, the same on every run."""

import hashlib
import re
import unicodedata

LONGEST = 64
# Latin letters that Unicode does not split into a base and an accent.
_LATIN = str.maketrans(
    {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th"}
)


def slug(text: str, joiner: str, fallback: str) -> str:
    """Lower-case ASCII words. Where letters are lost, a hash stands for them."""
    letters = unaccented(text)
    words = re.findall(r"[a-z0-9]+", re.sub("['’]", "", letters))
    name = joiner.join(words)
    lost = any(letter.isalnum() and not letter.isascii() for letter in letters)
    if name and not lost and len(name) <= LONGEST:
        return name
    return suffixed(name or fallback, joiner, short_hash(text))


def unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_LATIN)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def suffixed(name: str, joiner: str, suffix: str) -> str:
    return name[: LONGEST - len(suffix) - 1].rstrip("-_.") + joiner + suffix


def short_hash(text: str) -> str:
    # macOS stores accents in file names apart from their letters.
    composed = unicodedata.normalize("NFC", text)
    return hashlib.sha256(composed.encode(errors="replace")).hexdigest()[:6]
