"""What commands share: the PATH argument, diagnostics, colour and progress."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TextIO, TypeVar

from promptc.base.failure import Failure

if TYPE_CHECKING:
    from promptc.base.diagnostics import Diagnostic
    from promptc.ir.server import Server

T = TypeVar("T")

_LONG_WORK = 200


def add_path(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        default=Path("specs"),
        metavar="PATH",
        help="a spec file or a folder of them (default: specs/)",
    )


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"


def print_diagnostics(diagnostics: Sequence[Diagnostic], stream: TextIO) -> None:
    from promptc.base.diagnostics import format_text

    for diagnostic in diagnostics:
        print(format_text(diagnostic, wants_colour(stream)), file=stream)


def checked_servers(path: Path, *, warnings: bool = True) -> tuple[Server, ...]:
    """The servers at `path`. Diagnostics go to stderr, and errors end the command."""
    from promptc.base.diagnostics import summary
    from promptc.workspace.pipeline import analyse

    analysis = analyse(path, progress)
    if warnings or analysis.failed:
        print_diagnostics(analysis.diagnostics, sys.stderr)
    if analysis.failed:
        raise Failure(f"{path} has {summary(analysis.diagnostics)}")
    return analysis.servers


def progress(items: Iterable[T], total: int, label: str) -> Iterable[T]:
    """The items, with a progress bar if the work is long and a terminal is watching."""
    if total < _LONG_WORK or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, total, console=Console(stderr=True), transient=True)
