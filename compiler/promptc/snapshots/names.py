"""Where golden files lie. Users keep them for years, so these names must not change."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from promptc.base.failure import Failure
from promptc.ir.server import Prompt, Server

SUFFIX = ".golden"

_LONGEST = 64
_PLAIN = re.compile(r"[a-z0-9]([a-z0-9_. -]*[a-z0-9_-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?")


def safe_name(name: str) -> str:
    """A file name that is valid, and differs from every other, on any file system.

    It depends on no other name, so a new case never renames an old one's file.
    """
    is_plain = len(name) <= _LONGEST and _PLAIN.fullmatch(name)
    if is_plain and not _WINDOWS_DEVICE.fullmatch(name):
        return name.replace(" ", "+")
    words = "-".join(re.findall("[A-Za-z0-9]+", name)).lower()[:40].rstrip("-")
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return f"{words or 'case'}~{digest[:8]}"


def snapshots_folder(server: Server) -> Path:
    return server.folder / "snapshots"


def server_folder(server: Server) -> Path:
    """Each server has its own, as several may share a `snapshots/`."""
    return snapshots_folder(server) / safe_name(server.name)


def refuse_links(server: Server) -> None:
    """Goldens are printed, shipped and replaced, so none may stand for another file."""
    pending = [str(snapshots_folder(server))]
    links = list(filter(os.path.islink, pending))
    while pending and not links:
        with suppress(FileNotFoundError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_symlink():
                    links.append(entry.path)
                elif entry.is_dir():
                    pending.append(entry.path)
    if links:
        raise Failure(
            f"{links[0]} is a link; snapshots/ must hold the files themselves"
        )


def prompt_folder(prompt: Prompt) -> str:
    # The checker refuses two prompts whose names differ only in letter case.
    return f"{safe_name(prompt.name.lower())}@{safe_name(prompt.version)}"


def golden_path(prompt: Prompt, case: str, variant: str | None) -> str:
    """Relative to the server's folder."""
    arm = f"@{safe_name(variant)}" if variant else ""
    return f"{prompt_folder(prompt)}/{safe_name(case)}{arm}{SUFFIX}"
