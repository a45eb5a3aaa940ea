"""Brings a project's root, which others may export to as well, in line with exports."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from promptc.base.failure import Failure
from promptc.ir.server import ServerHead
from promptc.output import writer
from promptc.output.owners import Manifests, claim
from promptc.output.plan import Plan, make_plan
from promptc.output.tree import Tree, owner_header
from promptc.targets.agents import plugin
from promptc.tools.export.sections import Sections, joined, manifest_name
from promptc.tools.export.targets import Export

_MARKETPLACE = Tree(".claude-plugin", manifest=".promptc-marketplace")
_LIST = "marketplace.json"


def place(
    exports: Sequence[Export], out: Path, *, write: bool, prune: bool
) -> tuple[Plan, Manifests]:
    """What differs between the exports and `out`, and what others have exported there.

    With `write`, it is then mended. With `prune`, what others exported is stale.
    """
    places: dict[tuple[str, str], list[Export]] = {}
    for export in exports:
        places.setdefault((export.target, export.tree.folder), []).append(export)
    trees: list[Tree] = []
    all_others: Manifests = {}
    with writer.turn() if write else nullcontext():
        _refuse_linked_folders(out, [folder for _, folder in places])
        rules = places.pop(("agents-md", ""), [])
        for (target, folder), own in places.items():
            nearby = (out / folder).glob(f".promptc-{target}-*")
            ours, others = claim(out, list(map(_tree_of, own)), nearby, prune)
            trees += ours
            all_others |= others
            if target == "plugin":
                trees += _marketplace(out, own, others, write)
        plan = make_plan(out, trees)
        if rules:
            all_others |= Sections(out).add_to(plan, [*map(_tree_of, rules)], prune)
        if write:
            writer.apply(plan)
    return plan, all_others


def _tree_of(export: Export) -> Tree:
    tree = with_manifest(export.tree, export.target, export.server.head, export.only)
    if export.target == "agents-md" and tree.files:
        return replace(tree, files={tree.manifest: joined([*tree.files.values()])})
    return tree


def with_manifest(
    tree: Tree, target: str, head: ServerHead, only: Sequence[str]
) -> Tree:
    header = owner_header(target, head.name, head.id)
    if only and "*" not in only:
        header["only"] = json.dumps(sorted({*only}))
    name = manifest_name(target, head.name, head.id)
    return replace(tree, header=header, manifest=name, origin=head.folder)


def _refuse_linked_folders(out: Path, folders: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for folder in folders:
        other = first.setdefault(os.path.realpath(out / folder), folder)
        if other != folder:
            raise Failure(
                f"{(out / other).as_posix()} and {(out / folder).as_posix()} are one"
                " folder; export to just one of the targets"
            )


def _marketplace(
    out: Path, exports: Sequence[Export], others: Manifests, write: bool
) -> Iterator[Tree]:
    """It lists the plugins of every project. One that was edited is left alone."""
    paths = [path for export in exports for path in export.tree.files]
    paths += [path for manifest in others.values() for path, _ in manifest.entries]
    plugins = {path.split("/")[0] for path in paths if path.endswith(plugin.DESCRIPTOR)}
    file = out / _MARKETPLACE.folder / _LIST
    name, text = min(plugins, default=""), ""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        text = file.read_text(encoding="utf-8-sig")
        # Colleagues have installed by this name.
        name = str(json.loads(text)["name"])
    removal = make_plan(out, [_MARKETPLACE])
    if not os.path.lexists(file) or _MARKETPLACE.prefix + _LIST in removal.stale:
        files = {_LIST: plugin.marketplace(name, plugins)} if plugins else {}
        yield replace(_MARKETPLACE, files=files)
        return
    for export in exports:
        own = plugin.plugin_name(export.server.head)
        if own in plugins and f'{plugin.PLUGINS}/{own}"' not in text:
            topic = f"{file.as_posix()} is hand-written, so add to its plugins"
            entry = json.dumps(plugin.listing(own))
            # A list that never had the plugin may be meant for others.
            if not write and (removal.edited or f'"{own}"' in text):
                raise Failure(f"{topic}: {entry}")
            export.notes.append((topic, entry))
