"""Reading and writing single files."""

import os
import uuid
from pathlib import Path

from promptc.base.failure import Failure

NOT_UTF8 = "the file is not UTF-8 text; save it as UTF-8"


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    """UTF-8 text without its BOM, and with `\\n` for every line end."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Failure(f"{path}: {NOT_UTF8}") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".promptc-{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(data)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
