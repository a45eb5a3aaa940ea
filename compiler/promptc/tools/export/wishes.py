"""What to export: the targets and selectors given, or those that manifests remember."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from promptc.base.failure import Failure, WrongCall
from promptc.base.selectors import problem_with
from promptc.ir.server import ServerHead
from promptc.output.manifest import Manifest, read_manifest
from promptc.output.owners import Manifests, owned
from promptc.output.tree import Tree
from promptc.tools.export.placing import with_manifest
from promptc.tools.export.sections import Sections
from promptc.tools.export.targets import FOLDERS, Wishes, exportable
from promptc.workspace.choosing import check_only
from promptc.workspace.pipeline import Analysis


def wishes(
    analysis: Analysis,
    out: Path,
    targets: Collection[str] = (),
    only: Sequence[str] = (),
) -> Wishes:
    """Without `targets`, those that were exported to `out`, which may be none."""
    found = {}
    for target in targets or FOLDERS:
        manifests = _manifests(out, target)
        earlier = {
            server.head.name: selectors_of(manifest)
            for server in analysis.checked
            for manifest in _own(out, target, server.head, manifests)
        }
        if not (earlier or targets):
            continue
        if only and target == "mcpb":
            raise WrongCall("a bundle holds its whole server, so mcpb takes no --only")
        # A server of which nothing was selected has no manifest.
        usual = next(iter(earlier.values()), [])
        names = [server.head.name for server in analysis.checked]
        found[target] = {name: only or earlier.get(name, usual) for name in names}
    if not found:
        return found
    prompts = [prompt for server in analysis.checked for prompt in exportable(server)]
    check_only(only, prompts)
    used = {s for each in found.values() for own in each.values() for s in own}
    for selector in sorted(used) if analysis.has_all_servers else ():
        if problem := problem_with(selector, prompts):
            raise Failure(
                f"the last export selected prompts, but now {problem[0]}; give --only"
                " again, or --only '*' for all"
            )
    return found


def _manifests(out: Path, target: str) -> Manifests:
    if target == "agents-md":
        return Sections(out).manifests
    return {
        file.relative_to(out).as_posix(): read_manifest(file)
        for folder in FOLDERS[target]
        for file in sorted((out / folder).glob(f".promptc-{target}-*"))
    }


def _own(
    out: Path, target: str, head: ServerHead, manifests: Manifests
) -> list[Manifest]:
    """Failing the server's own, those from its folder, as it may have been renamed."""
    own, from_here = [], []
    for path, manifest in manifests.items():
        tree = with_manifest(Tree(os.path.dirname(path)), target, head, ())
        source = manifest.header.get("source", "").replace("\0", "")
        if owned(out, tree, {path: manifest}):
            own.append(manifest)
        elif source and os.path.realpath(out / source) == os.path.realpath(head.folder):
            from_here.append(manifest)
    return own or from_here


def selectors_of(manifest: Manifest) -> list[str]:
    written = manifest.header.get("only", "[]")
    try:
        selectors = json.loads(written)
    except ValueError:
        selectors = None
    if not isinstance(selectors, list):
        raise Failure(
            f"a manifest has the damaged selection {written}; delete that line"
        )
    return list(map(str, selectors))
