"""Each server's marked section of `AGENTS.md`. All other bytes of it are the user's.

A section's first line is its manifest: whose it is, and a digest of its text.
"""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from promptc.base.failure import Failure
from promptc.base.line_ends import with_lf
from promptc.output.manifest import Manifest, digest
from promptc.output.owners import Manifests, claim_among
from promptc.output.plan import Plan
from promptc.output.tree import Tree

FILE = "AGENTS.md"
MARK = b"<!-- promptc:"
_END = MARK + b" end -->"
_MARKS = re.compile(rb"(?:^|(?<=\A\xef\xbb\xbf))" + MARK, re.MULTILINE)
_SECTION = re.compile(
    MARK + rb" begin (\{[^\n]*\}) -->\r?\n(.*?)^" + _END + rb"(?:\r?\n)?",
    re.DOTALL | re.MULTILINE,
)


def manifest_name(target: str, server: str, server_id: str | None) -> str:
    return f".promptc-{target}-{server}" + (f"~{server_id}" if server_id else "")


class Sections:
    def __init__(self, out: Path, data: bytes = b"") -> None:
        """With `data`, it is as if the file held that."""
        self._out, self._file = out, out / FILE
        self._data = data or (self._file.read_bytes() if self._file.is_file() else b"")
        self.manifests: Manifests = {}
        self._places: dict[str, re.Match[bytes]] = {}
        starts = [mark.start() for mark in _MARKS.finditer(self._data)]
        for start, end in zip(starts[::2], [*starts[1::2], -1]):
            if not self._add(_SECTION.match(self._data, start), end):
                line = self._data.count(b"\n", 0, start) + 1
                raise Failure(
                    f"{self._file.as_posix()}:{line}: promptc's section is damaged or"
                    " there twice; delete it with its marks, and export again"
                )

    def _add(self, section: re.Match[bytes] | None, end: int) -> bool:
        if not section or section.end(2) != end:
            return False
        try:
            header = {key: str(value) for key, value in json.loads(section[1]).items()}
            name = manifest_name(header["target"], header["server"], header.get("id"))
            entries = {(name, header.pop("digest"))}
        except (ValueError, KeyError):
            return False
        self.manifests[name] = Manifest(header, entries)
        return self._places.setdefault(name, section) is section

    def holds_text(self, name: str, earlier: "Sections") -> bool:
        """Whether the text of an earlier section is here, with or without its marks."""
        return with_lf(earlier._places[name][2]).strip() in with_lf(self._data)

    def add_to(self, plan: Plan, trees: Sequence[Tree], prune: bool) -> Manifests:
        """Plans the file with these trees as sections, and gives others' manifests."""
        ours, others = claim_among(self._out, trees, self.manifests, prune)
        is_crlf = self._data.partition(b"\n")[0].endswith(b"\r")
        newline = b"\r\n" if is_crlf else b"\n"
        wanted = {t.manifest: _section(t).replace(b"\n", newline) for t in ours}
        data, path = self._data, file_of(self._out)
        for name, old in reversed(self._places.items()):
            if name not in wanted:
                continue
            text, new = old[2].replace(b"\r\n", b"\n"), wanted.pop(name)
            if (name, digest(text)) not in self.manifests[name].entries:
                raise Failure(
                    f"promptc's section of {self._file.as_posix()} was edited by hand;"
                    " move the change into the spec, and delete the section"
                )
            data = data[: old.start()] + new + data[old.end() :]
        for new in filter(None, wanted.values()):
            while data and not data.endswith((b"\n\n", b"\n\r\n")):
                data += newline
            data += new
        if data.replace(b"\r\n", b"\n") != self._data.replace(b"\r\n", b"\n"):
            (plan.changed if self._file.exists() else plan.missing)[path] = data
        return others


def file_of(out: Path) -> str:
    """Many projects link it to `CLAUDE.md`, and that link must stay."""
    real, root = Path(os.path.realpath(out / FILE)), Path(os.path.realpath(out))
    if not real.is_relative_to(root) or (real.exists() and not real.is_file()):
        raise Failure(f"{(out / FILE).as_posix()} is not a file inside the project")
    return real.relative_to(root).as_posix()


def joined(rules: Sequence[bytes]) -> bytes:
    texts = (rule.replace(b"\r\n", b"\n").strip(b"\r\n") for rule in rules)
    text = b"\n" + b"\n\n".join(texts) + b"\n\n"
    if _MARKS.search(text):
        raise Failure(f"a rule has a line that starts with {MARK.decode()}; reword it")
    return text


def _section(tree: Tree) -> bytes:
    if not tree.files:
        return b""
    (text,) = tree.files.values()
    header = json.dumps({**tree.header, "digest": digest(text)}).replace(">", r"\u003e")
    return b"%s begin %s -->\n%s%s\n" % (MARK, header.encode(), text, _END)
