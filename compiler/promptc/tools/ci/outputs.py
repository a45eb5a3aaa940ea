"""Finds where a project's output is committed, and whether it is up to date."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from promptc.base.failure import Failure
from promptc.base.line_ends import with_lf
from promptc.base.progress import unseen
from promptc.base.selectors import Selectable
from promptc.output.manifest import Manifest, digest, parse_manifest, read_manifest
from promptc.output.owners import owned
from promptc.output.plan import Plan
from promptc.output.tree import MANIFEST
from promptc.runtime.core.skills import INDEX
from promptc.targets.python.names import named_versions
from promptc.tools.build import placing as building
from promptc.tools.build.library import library
from promptc.tools.build.packages import package, packages
from promptc.tools.ci.repository import Repository
from promptc.tools.diff.rules import Change
from promptc.tools.export import placing as exporting
from promptc.tools.export.sections import FILE, Sections
from promptc.tools.export.targets import (
    FOLDERS,
    exportable,
    exports,
    kinds_of,
    selected,
)
from promptc.tools.export.wishes import selectors_of, wishes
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
    earlier: Mapping[Path, bytes], files: Sequence[Path], old: Analysis, new: Analysis
) -> Iterator[tuple[Path, Path]]:
    """Each earlier manifest of the project, with a file of it that none lists now."""
    listed = {
        file.parent / path
        for file, manifest in _manifests(dict.fromkeys(files, b""))
        if _is_of(new, manifest)
        for path, _ in manifest.entries
    }
    for file, manifest in _manifests(earlier):
        for name, checksum in sorted(manifest.entries) if _is_of(old, manifest) else ():
            if (path := file.parent / name) in listed:
                continue
            if file.name == FILE:
                now = Sections(file.parent)
                is_followed = any(_is_of(new, m) for m in now.manifests.values())
                was = Sections(file.parent, earlier[file])
                path, is_left = file, not is_followed and now.holds_text(name, was)
            else:
                data = path.read_bytes() if os.path.isfile(path) else None
                # One that was edited is hand-written from then on.
                is_left = data is not None and checksum in (
                    digest(data),
                    digest(with_lf(data)),
                )
            if is_left:
                yield file, path
                break


def intruders(repository: Repository, analysis: Analysis) -> Iterator[Path]:
    """Files that were put into an exported skill, which an agent may read or run."""
    listed = {
        file.parent / path
        for file, manifest in _manifests(dict.fromkeys(repository.manifests, b""))
        if _is_of(analysis, manifest) and file.name != MANIFEST
        for path, _ in manifest.entries
    }
    skills = {path.parent for path in listed if path.name == "SKILL.md"}
    for file in repository.files("**/skills/**") if skills else ():
        if file not in listed and not skills.isdisjoint(file.parents) and file.exists():
            yield file


def withdrawn(
    earlier: Mapping[Path, bytes], files: Sequence[Path], old: Analysis, new: Analysis
) -> Iterator[Change]:
    """The prompts that colleagues no longer get, though the specs still have them."""
    kept = {n for s in new.checked for p in exportable(s) for n in (p.name, *p.aliases)}
    now = {
        (folder, target, name)
        for folder, target, prompt in _exported(dict.fromkeys(files, b""), new)
        for name in (prompt.name, *prompt.aliases)
    }
    before = {(*where, prompt.name) for *where, prompt in _exported(earlier, old)}
    for folder, target, name in sorted(before - now):
        if name in kept:
            message = f"it is no longer exported to {target}"
            message += f" in {folder}" * (folder != ".")
            yield Change("export-removed", name, message, cause=f"export:{target}")


def _exported(
    files: Mapping[Path, bytes], analysis: Analysis
) -> Iterator[tuple[str, str, Selectable]]:
    for file, manifest in _manifests(files):
        target = manifest.header.get("target", "")
        for server in analysis.checked:
            if (out := _root(file)) and _is_of_server(server, manifest):
                for prompt, kind in selected(server, selectors_of(manifest)).items():
                    if kind in kinds_of(target):
                        yield out.as_posix(), target, prompt


def _manifests(files: Mapping[Path, bytes]) -> Iterator[tuple[Path, Manifest]]:
    """A file for which no bytes are given is read. `AGENTS.md` may hold several."""
    for file, data in files.items():
        if file.name != FILE:
            yield file, parse_manifest(data) if data else read_manifest(file)
        else:
            with suppress(Failure):  # `export --check` tells of today's damage
                sections = Sections(file.parent, data).manifests.values()
                yield from ((file, section) for section in sections)


def _is_of(analysis: Analysis, manifest: Manifest) -> bool:
    return any(_is_of_server(server, manifest) for server in analysis.checked)


def _is_of_server(server: CheckedServer, manifest: Manifest) -> bool:
    header, head = manifest.header, server.head
    return (
        header["id"] == head.id if "id" in header else header.get("server") == head.name
    )


def _root(file: Path) -> Path | None:
    """The `--out` of the export that a manifest is from."""
    for target, folders in FOLDERS.items():
        for folder in folders:
            if file.match(f"{folder}/.promptc-{target}-*".lstrip("/")):
                return file.parents[len(Path(folder).parts)]
    return file.parent if file.name == FILE else None


def export_plans(
    analysis: Analysis, files: Sequence[Path], prune: bool
) -> Iterator[tuple[str, Plan]]:
    for out in sorted({*filter(None, map(_root, files))}):
        if wanted := wishes(analysis, out):
            made = exports(analysis, wanted, unseen)
            plan, _ = exporting.place(made, out, write=False, prune=prune)
            yield f"export --out {out.as_posix()}", plan
