"""Finds where a project's output is committed, and whether it is up to date."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from promptc.base.line_ends import with_lf
from promptc.base.progress import unseen
from promptc.output.manifest import Manifest, digest, read_manifest
from promptc.output.owners import owned
from promptc.output.plan import Plan
from promptc.output.tree import MANIFEST
from promptc.runtime.core.skills import INDEX
from promptc.targets.python.names import named_versions
from promptc.tools.build import placing as building
from promptc.tools.build.library import library
from promptc.tools.build.packages import package, packages
from promptc.tools.export import placing as exporting
from promptc.tools.export.sections import FILE, Sections
from promptc.tools.export.targets import FOLDERS, exports
from promptc.tools.export.wishes import wishes
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer

_USUAL = Path("generated")


def build_plans(
    analysis: Analysis, files: Sequence[Path], prune: bool
) -> Iterator[tuple[str, Plan]]:
    """Each with the command that would mend it."""
    found = {file: read_manifest(file) for file in files if file.name == MANIFEST}
    if not found:
        return
    trees = [built.tree for built in packages(analysis)]
    libraries = {f: m for f, m in found.items() if m.header.get("target") == "library"}
    with_skills: dict[Path, bool] = {}
    for file, manifest in found.items():
        out, named = file.parent.parent, {f"{file.parent.name}/{MANIFEST}": manifest}
        is_ours = any(
            owned(out, tree, named) or (out == _USUAL and _is_renamed(server, manifest))
            for server, tree in zip(analysis.checked, trees)
        )
        if is_ours and file not in libraries:
            has = any(path.endswith(f"/{INDEX}") for path, _ in manifest.entries)
            with_skills[file.parent] = has
    for out in sorted({folder.parent for folder in with_skills}):
        own = [
            (
                package(server, analysis.files, unseen, skills=True).tree
                if with_skills.get(out / tree.folder)
                else tree
            )
            for server, tree in zip(analysis.checked, trees)
        ]
        plan, _ = building.place(own, out, write=False, prune=prune)
        yield f"build --out {out.as_posix()}", plan
    for server in analysis.checked if libraries else ():
        tree = library(server, unseen).tree
        for file, manifest in libraries.items():
            out, source = file.parent, manifest.header.get("source")
            is_from_here = (
                source and (out / source).resolve() == server.head.folder.resolve()
            )
            is_renamed = is_from_here and len(analysis.checked) == 1
            if is_renamed or owned(out, tree, {MANIFEST: manifest}):
                plan, _ = building.place([tree], out, write=False, prune=False)
                yield f"build --library --out {out.as_posix()}", plan


def _is_renamed(server: CheckedServer, manifest: Manifest) -> bool:
    """Without an id, only its prompts' modules tell a package that had another name."""
    if "id" in manifest.header or server.is_library:
        return False
    homes = {Path(file) for file in server.paths.files}
    is_own = {
        names.function: Path(prompt.place.source.name) in homes
        for family in server.whole().families
        for prompt, names in named_versions(family)
    }
    paths = (Path(path) for path, _ in manifest.entries)
    theirs = {p.stem for p in paths if p.match("src/*/prompts/*.py")} - {"__init__"}
    # Another user of a library has some of its prompts too.
    return any(map(is_own.get, theirs)) or theirs == is_own.keys()


def abandoned(
    earlier: Mapping[Path, Manifest],
    files: Sequence[Path],
    old: Analysis,
    new: Analysis,
) -> Iterator[tuple[Path, Path]]:
    """Each earlier manifest of the project, with a file of it that none lists now."""
    listed = {
        file.parent / path
        for file in files
        for manifest in [read_manifest(file)]
        if _is_of(new, manifest)
        for path, _ in manifest.entries
    }
    for file, manifest in earlier.items():
        left = [
            path
            for name, checksum in manifest.entries
            if (path := file.parent / name) not in listed and os.path.isfile(path)
            # One that was edited is hand-written from then on.
            if checksum in map(digest, (path.read_bytes(), with_lf(path.read_bytes())))
        ]
        if left and _is_of(old, manifest):
            yield file, min(left)
    for file in (file for file in files if file.name == FILE):
        sections = Sections(file.parent).manifests.values()
        if any(_is_of(old, each) and not _is_of(new, each) for each in sections):
            yield file, file


def _is_of(analysis: Analysis, manifest: Manifest) -> bool:
    header = manifest.header
    return any(
        header["id"] == head.id if "id" in header else header.get("server") == head.name
        for head in (server.head for server in analysis.checked)
    )


def export_plans(
    analysis: Analysis, files: Sequence[Path], prune: bool
) -> Iterator[tuple[str, Plan]]:
    roots = {file.parent for file in files if file.name == FILE} | {
        file.parents[len(Path(folder).parts)]
        for file in files
        for target, folders in FOLDERS.items()
        for folder in folders
        if file.match(f"{folder}/.promptc-{target}-*".lstrip("/"))
    }
    for out in sorted(roots):
        if wanted := wishes(analysis, out):
            made = exports(analysis, wanted, unseen)
            plan, _ = exporting.place(made, out, write=False, prune=prune)
            yield f"export --out {out.as_posix()}", plan
