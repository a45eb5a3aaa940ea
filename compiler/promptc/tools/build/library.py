"""`build --library`: from a checked server to a subpackage in the user's own tree."""

import keyword
import os
from dataclasses import replace
from pathlib import Path

from promptc.base.failure import WrongCall
from promptc.base.progress import Progress
from promptc.ir.server import Family
from promptc.output.tree import Tree, owner_header
from promptc.targets.python.library import (
    LibraryPart,
    assemble_library,
    exempt_from_style,
    library_part,
)
from promptc.tools.build.formatting import formatted_files
from promptc.tools.build.packages import Package
from promptc.workspace.servers import CheckedServer


def check_folder(out: Path | None) -> None:
    """Raises unless Python can import the folder, and it hides no module by that."""
    if out is None:
        raise WrongCall("--library needs --out, such as --out src/shop/prompts")
    folder = Path(os.path.abspath(out))
    if not folder.name.isidentifier() or keyword.iskeyword(folder.name):
        raise WrongCall(
            f"Python cannot import a folder named {folder.name!r};"
            " give --out a name such as src/shop/prompts"
        )
    for package in (folder, folder / "prompts"):
        if (module := package.with_suffix(".py")).exists():
            where = "beside" if package == folder else "in"
            raise WrongCall(
                f"{out.as_posix()} would hide the module {module.name} {where} it;"
                " choose another --out"
            )


def _emit(_: CheckedServer, family: Family) -> LibraryPart:
    return library_part(family)


EMITTING_A_LIBRARY = "emitting a library", _emit


def library(server: CheckedServer, progress: Progress) -> Package:
    head = replace(server.head, skills=False)
    parts = server.derived(EMITTING_A_LIBRARY)
    emitted, requirements = assemble_library(head, [*parts.values()])
    with server.cache.section(f"formatting the library {head.name}") as cached:
        files = exempt_from_style(formatted_files(emitted, cached, progress))
    notes = []
    if requirements:
        notes.append(f"note: your application needs {', '.join(requirements)}")
    if any(path.startswith("assets/") for path in files):
        notes.append("note: ship the library's assets/ folder with your application")
    header = owner_header("library", head.name, head.id)
    return Package(Tree("", files, header, origin=head.folder), notes)
