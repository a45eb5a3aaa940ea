"""From a checked server to the files of its package."""

from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple, TypedDict

from promptc.base.files import Files
from promptc.base.progress import Progress, unseen
from promptc.ir.server import Family
from promptc.output.tree import Tree, owner_header
from promptc.runtime.core.installation import CHECKSUMS, OPENAPI, checksum_file
from promptc.targets.python.names import package_name
from promptc.targets.python.package import assemble
from promptc.targets.python.parts import Part, emit_part
from promptc.tools.build.formatting import formatted_files
from promptc.tools.test.shipped import ShippedCases, shipped_cases, shipped_files
from promptc.workspace.openapi import Operations, document, operations
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer


class Package(NamedTuple):
    tree: Tree
    notes: list[str]


class _PromptOutput(TypedDict):
    """All that one prompt adds to a package."""

    code: Part
    tests: ShippedCases
    routes: Operations


def _emit(server: CheckedServer, family: Family) -> _PromptOutput:
    return _PromptOutput(
        code=emit_part(family),
        tests=shipped_cases(server.head, family),
        routes=operations(server.head, family),
    )


def _emit_public(server: CheckedServer, family: Family) -> _PromptOutput | None:
    return None if family.internal else _emit(server, _without_metadata(family))


EMITTING = "emitting", _emit


def packages(
    analysis: Analysis, progress: Progress = unseen, *, skills: bool = False
) -> list[Package]:
    """Of an analysis that has not failed."""
    return [
        package(each, analysis.files, progress, skills=skills)
        for each in analysis.checked
    ]


def package(
    server: CheckedServer,
    files: Files,
    progress: Progress,
    *,
    skills: bool = False,
    for_clients: bool = False,
) -> Package:
    """With `for_clients`, it holds no internal prompt and no metadata."""
    head = replace(server.head, skills=skills or server.head.skills)
    derived = server.derived(("bundling", _emit_public) if for_clients else EMITTING)
    outputs = [each for each in derived.values() if each]
    tests = shipped_files(head, [each["tests"] for each in outputs], files)
    emitted = assemble(head, [each["code"] for each in outputs], tests)
    name = package_name(head.name)
    with server.cache.section(f"formatting {name}") as cached:
        contents = formatted_files(emitted, cached, progress)
    source, notes = f"src/{name}/", list[str]()
    if head.skills:
        from promptc.workspace.skills import served_skills

        served, notes = served_skills(server)
        contents |= {source + path: data for path, data in served.items()}
    contents[source + OPENAPI] = document(head, [each["routes"] for each in outputs])
    contents[source + CHECKSUMS] = checksum_file(
        {p.removeprefix(source): d for p, d in contents.items() if p.startswith(source)}
    )
    header = owner_header("package", head.name, head.id)
    modules = [path for each in outputs for path in each["code"]["modules"]]
    tree = Tree(
        name,
        contents,
        header,
        shared=False,
        spec_file=PurePath(head.source).name,
        prompt_files=[source + path for path in modules],
    )
    return Package(tree, notes)


def _without_metadata(family: Family) -> Family:
    versions = {p.version: replace(p, metadata={}) for p in family.versions}
    default = family.default and versions[family.default.version]
    return replace(family, versions=(*versions.values(),), default=default)
