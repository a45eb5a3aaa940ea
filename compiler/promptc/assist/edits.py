"""Applies edits to the bytes of files, and changes no other byte."""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable

from promptc.base.diagnostics import Edit, Place, Source
from promptc.base.files import Files, unify_line_ends
from promptc.base.words import changed_lines
from promptc.spec.parsing import decode

_LINE_END = re.compile(r"\r\n?|\n")


def edited_files(edits: Iterable[Edit], files: Files) -> dict[str, bytes]:
    """The new content of each file. `files` are those of the analysis that gave the edits."""
    by_path = defaultdict(list)
    for edit in edits:
        by_path[edit.place.source.name].append(edit)
    return {path: _edited(files.read(path), own) for path, own in by_path.items()}


def rewritten(data: bytes, text: str) -> bytes:
    """The file with this text. It keeps its BOM, and each line its own ending."""
    file, text = Place(Source("", decode(data))), unify_line_ends(text)
    changes = changed_lines(file.source.text, text)
    new = _edited(data, (Edit(file.inside(c.start, c.end), c.text) for c in changes))
    # A line that ends in a lone CR would swallow the LF of a blank one after it.
    if decode(new) != text:
        return BOM_UTF8 * data.startswith(BOM_UTF8) + text.encode()
    return new


def _edited(data: bytes, edits: Iterable[Edit]) -> bytes:
    text = data.decode(errors="surrogateescape")
    # An edit's offsets count no BOM, and one character for each line end.
    bom = int(text.startswith("\ufeff"))
    pairs = [m.start() - bom - n for n, m in enumerate(re.finditer("\r\n", text))]
    pieces, done = [], 0
    for edit in sorted(edits, key=lambda edit: edit.place.offsets):
        start, end = (at + bom + bisect_left(pairs, at) for at in edit.place.offsets)
        if start < done:
            raise ValueError(f"two edits overlap at {edit.place}")
        new = edit.text
        if "\n" in new and (
            near := _LINE_END.search(text, start) or _LINE_END.search(text)
        ):
            new = new.replace("\n", near[0])
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]]).encode(errors="surrogateescape")
