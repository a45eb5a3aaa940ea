"""Edit: reading, checking, saving and merging a file, and starting a new one."""

import os
import re
from pathlib import Path

from promptc.assist.edits import rewritten
from promptc.base.failure import Failure
from promptc.base.files import DISK, NOT_UTF8, TooLarge, is_utf8
from promptc.base.names import is_device
from promptc.base.reads import digest_of
from promptc.base.words import compare_words
from promptc.spec.models import NAME_PATTERN
from promptc.spec.parsing import decode
from promptc.tools.studio.merging import MINE, THEIRS, merged
from promptc.tools.studio.project import Json, Named, Project, Request

# A browser's text area stalls on more.
MAX_EDITED_BYTES = 2_000_000

_MARK = re.compile(r"^[ \t]*(?:<{7}|={7}|>{7})", re.MULTILINE)
_NEW_PROMPT = """\
---
description: Say what this prompt is for
arguments:
  - { name: topic, description: What to write about }
---
Write about {{ topic }}.
"""


class File(Request):
    path: str


class Save(File):
    # Of the bytes that the text was made from, or "" if there was no file.
    digest: str
    text: str
    # After a merge with clashes: how many lines like git's marks are the text's own.
    own_marks: int | None = None


class Undo(Request):
    key: str


class Merge(File):
    base: str
    text: str
    # In place of the text on disk.
    other: str | None = None


def _on_disk(path: Path) -> tuple[bytes, str, str]:
    """Its bytes, text and digest."""
    try:
        data = DISK.read(path, MAX_EDITED_BYTES)
    except FileNotFoundError:
        return b"", "", ""
    except TooLarge:
        limit = f"the editor takes {MAX_EDITED_BYTES:,} bytes"
        raise Failure(f"{path.name} is too large: {limit}. Split it.") from None
    if not is_utf8(text := decode(data)) or "\0" in text:
        raise Failure(f"{path.name}: {NOT_UTF8}")
    return data, text, digest_of(data)


def read(project: Project, request: File) -> Json:
    _, text, digest = _on_disk(project.editable(request.path))
    return {"text": text, "digest": digest}


def save(project: Project, request: Save) -> Json:
    path = project.editable(request.path)
    marks = [*_MARK.finditer(request.text)]
    allowed = len(marks) if request.own_marks is None else request.own_marks
    if len(marks) > allowed or MINE in request.text or THEIRS in request.text:
        lines = (str(request.text.count("\n", 0, m.start()) + 1) for m in marks)
        raise Failure(
            "Not saved: choose between the texts, and remove the marks around them."
            f" Look at line {', '.join(lines)}."
        )
    data = rewritten(_on_disk(path)[0], request.text)
    if len(data) > MAX_EDITED_BYTES:
        raise Failure(f"Not saved: the editor takes {MAX_EDITED_BYTES:,} bytes.")
    check_replaceable(path, request.digest)
    if digest_of(data) != request.digest:
        project.change({str(path): data}, "saved")
    return {"digest": digest_of(data)}


def undo(project: Project, request: Undo) -> Json:
    project.undo(request.key)
    return {}


def check_replaceable(path: Path, digest: str) -> None:
    """The last step before a write, so that no other program's save falls in between."""
    if _on_disk(path)[2] != digest:
        raise Failure(f"Not saved: {path.name} has changed on disk.")
    # The new file takes the old one's place, which its permissions would not prevent.
    if digest and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise Failure(f"Not saved: {path.name} is read-only.")


def merge(project: Project, request: Merge) -> Json:
    _, disk, digest = _on_disk(project.editable(request.path))
    text = merged(
        request.base, request.text, disk if request.other is None else request.other
    )
    return {
        "disk": disk,
        "digest": digest,
        "theirs": compare_words(request.base, disk),
        "lost": compare_words(request.text, disk),
        "text": text,
        "own_marks": len(_MARK.findall(text)) - 3 * text.count(MINE),
        "clash": MINE in text and text.partition(MINE)[0].count("\n") + 1,
    }


def create(project: Project, request: Named) -> Json:
    name, servers = request.name, project.analysis().checked
    if not re.fullmatch(NAME_PATTERN, name) or is_device(name):
        raise Failure("A name has up to 64 English letters, digits, _, - and points.")
    for server in servers:
        if server.head.name == request.server and project.workspace.path.is_dir():
            path = server.head.folder / f"{name}.prompt.md"
            if os.path.lexists(path) or name in server.names:
                raise Failure(
                    f"There is a prompt or a file of the name {name} already."
                )
            files = {str(path): _NEW_PROMPT.encode()}
            project.rehearse(files)
            project.change(files, "saved")
            return {}
    raise Failure("A new prompt needs a server's folder.")
