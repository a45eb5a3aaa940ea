"""Pairs up what two sets of specs have in common, and lists every change."""

from collections.abc import Iterator
from dataclasses import replace

from packaging.version import Version

from promptc.ir.server import Server
from promptc.tools.diff.causes import with_causes
from promptc.tools.diff.formats import Comparison
from promptc.tools.diff.prompts import compare_descriptions, compare_families
from promptc.tools.diff.releases import check_release
from promptc.tools.diff.resources import compare_resources
from promptc.tools.diff.rules import Change
from promptc.tools.diff.shared import compare_shared
from promptc.tools.diff.skills import new_permissions
from promptc.tools.diff.values import Finding, compare_guards, compare_values
from promptc.workspace.fingerprints import fingerprints
from promptc.workspace.pipeline import Analysis


def differing(old: Analysis, new: Analysis) -> tuple[list[Server], list[Server]]:
    """The servers of each side, without the prompts that are the same on both."""
    before = {server.head.name: server for server in old.checked}
    same: dict[str, set[str]] = {}
    for server in new.checked:
        if earlier := before.get(server.head.name):
            # The new side first, as a revision starts from what the cache has of that.
            shared = fingerprints(server).items() & fingerprints(earlier).items()
            same[server.head.name] = {name for name, _ in shared}
    was, now = (
        [
            server.whole(
                n for n in server.names if n not in same.get(server.head.name, ())
            )
            for server in side.checked
            if not side.failed
        ]
        for side in (old, new)
    )
    return was, now


def compare(
    old_side: Analysis, new_side: Analysis, *, release: bool = False
) -> Comparison:
    old, new = differing(old_side, new_side)
    was, now = ({s.head.name: s for s in side.checked} for side in (old_side, new_side))
    before = {server.name: server for server in old}
    gone = [server for server in old if server.name not in now]
    if len(old) == len(new) == len(gone) == 1:
        before, gone = {new[0].name: old[0]}, []
    changes = [
        Change("server-removed", s.name, "the server was removed", server=s.name)
        for s in gone
    ]
    for server in new:
        found = [Change("server-added", server.name, "the server is new", server.place)]
        if earlier := before.get(server.name):
            shared = was[earlier.name].shared, now[server.name].shared
            found = [
                *with_causes(_compare_server(earlier, server), earlier, server, shared)
            ]
            if now[server.name].is_library:
                told = {(change.cause, change.rule) for change in found}
                found += (
                    c
                    for c in compare_shared(*shared)
                    if (c.subject, c.rule) not in told
                )
            found += [*check_release(found, earlier, server)] if release else []
        else:
            found += (c for p in server.prompts for c in new_permissions(None, p))
        for change in found:
            origin = now[server.name].shared.get(change.cause) or change
            changes.append(replace(change, server=server.name, place=origin.place))
    return Comparison(changes, name_servers=max(len(old), len(new)) > 1)


def _compare_server(old: Server, new: Server) -> Iterator[Change]:
    for rule, message in _compare_settings(old, new):
        yield Change(rule, new.name, message, new.place)

    families = {family.name: family for family in old.families}
    for family in new.families:
        # Several prompts may have become one.
        earlier = [name for name in (family.name, *family.aliases) if name in families]
        for name in earlier:
            yield from compare_families(families.pop(name), family)
        if not earlier:
            place = family.versions[-1].place
            yield Change("prompt-added", family.name, "the prompt is new", place)
            yield from (c for p in family.versions for c in new_permissions(None, p))
    for name in families:
        yield Change("prompt-removed", name, "the prompt was removed")

    resources = {resource.uri: resource for resource in old.resources}
    for resource in new.resources:
        if resource.uri in resources:
            yield from compare_resources(resources.pop(resource.uri), resource)
        else:
            message = "the resource is new"
            yield Change("resource-added", resource.uri, message, resource.place)
    for uri in resources:
        yield Change("resource-removed", uri, "the resource was removed")


def _compare_settings(old: Server, new: Server) -> Iterator[Finding]:
    if old.name != new.name:
        yield "server-renamed", f"the server's name was {old.name}"
    if old.id != new.id:
        yield "server-id", "the server's id changed, so its experiments start afresh"
    if Version(new.version) != Version(old.version):
        step = "lowered" if Version(new.version) < Version(old.version) else "raised"
        message = f"the server's version went from {old.version} to {new.version}"
        yield f"server-version-{step}", message
    for form in ("tools", "skills"):
        was, now = getattr(old, form), getattr(new, form)
        if was and not now:
            yield f"{form}-removed", f"the prompts are no longer offered as {form}"
        elif now and not was:
            yield f"{form}-added", f"the prompts are now offered as {form}"
    if old.resources and new.resources:  # each prompt reports its own
        yield from compare_guards(old.guards, new.guards)
    yield from compare_values("context", old.context, new.context)
    yield from compare_descriptions(old, new, "title", "description", "instructions")
    yield from compare_descriptions(old, new, "license", "authors", "repository")
