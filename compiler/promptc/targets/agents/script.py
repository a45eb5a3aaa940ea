"""`scripts/render.py`: a package of one prompt, and the script that calls it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeGuard

from promptc.ir import code
from promptc.ir.server import Argument, Asset, Family, Prompt, Provided, ServerHead
from promptc.runtime.core.content import NO_MODEL
from promptc.targets.agents.runtime import runtime_file
from promptc.targets.python.literals import header
from promptc.targets.python.names import package_name
from promptc.targets.python.package import emit_core
from promptc.targets.python.parts import rendering_part
from promptc.targets.python.runtime_files import runtime_imports

SCRIPT = "scripts/render.py"

_RUNNER = "_runtime.transports.script"
_NEEDS = '# /// script\n# requires-python = ">=3.11"\n# dependencies = {}\n# ///\n'
_SOURCE = '''\
"""Prints the prompt {name}. Its arguments are a JSON object on standard input."""

import os
import sys

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("This script needs Python 3.11 or later.")
# In place of this folder, whose other scripts could hide a standard module.
HERE = os.path.dirname(os.path.realpath(__file__))
sys.path[:] = [os.path.join(HERE, "_prompt"), *(p for p in sys.path if p != HERE)]
sys.dont_write_bytecode = True

if __name__ == "__main__":
    from {package}.{runner} import main

    sys.exit(main("{package}", "{name}"))
'''


class Script(NamedTuple):
    # By path in the skill, without the runtime.
    files: dict[str, str | bytes]
    # The path of the runtime's file, and what is imported from that.
    runtime: str
    imports: list[str]
    # What a bare Python lacks.
    requirements: list[str]
    roots: list[str]
    # The paths of the files that text cannot carry.
    media: list[str]


def emit_script(head: ServerHead, prompt: Prompt) -> Script:
    prompt = replace(
        prompt,
        arguments=_unpatterned(prompt.arguments),
        conditions=tuple(replace(c, model=NO_MODEL) for c in prompt.conditions),
        model=NO_MODEL,
        metadata={},
        output=prompt.output if prompt.output_schema else None,
    )
    uris = set(_resources(head, prompt))
    # Only what this prompt needs, so that no other change rewrites its files.
    head = replace(
        head,
        title=None,
        description=None,
        instructions=None,
        page_size=None,
        version="",
        tools=False,
        skills=False,
        context=_unpatterned(head.context) if prompt.context else (),
        resources=[r for r in head.resources if r.uri in uris] if uris else (),
    )
    family = Family(prompt.name, (prompt,), prompt, {}, {})
    core = emit_core(head, [rendering_part(family, ".._runtime")], "._runtime")
    imports = [_RUNNER, *runtime_imports(core.modules.values())]
    requirements = [*runtime_file(*imports)[1]]
    if any(isinstance(resource.content, Provided) for resource in head.resources):
        requirements += head.dependencies

    package = package_name(head.name)
    folder = f"scripts/_prompt/{package}/"
    files: dict[str, str | bytes] = {f"{folder}__init__.py": f"{header()}\n"}
    files |= {folder + path: text for path, text in core.modules.items()}
    for path, data in core.files.items():
        files[folder + path] = data if path.startswith("assets/") else data.decode()
    source = _SOURCE.format(name=prompt.name, package=package, runner=_RUNNER)
    needs = _NEEDS.format(json.dumps(requirements))
    files[SCRIPT] = f"{header()}\n{needs * bool(requirements)}{source}"
    contents = [m.content for body in prompt.bodies for m in body.messages]
    assets = [*contents, *(resource.content for resource in head.resources)]
    media = {f"{folder}assets/{a.path}" for a in assets if _is_media(a)}
    return Script(
        files, f"{folder}_runtime.py", imports, requirements, head.roots, sorted(media)
    )


def _is_media(content: object) -> TypeGuard[Asset]:
    return isinstance(content, Asset) and content.binary


def _unpatterned(arguments: Sequence[Argument]) -> tuple[Argument, ...]:
    """Python's own regular expressions are another language, and can take for ever."""
    return tuple(
        replace(
            argument,
            pattern=None,
            items=argument.items and _unpatterned([argument.items])[0],
            fields=_unpatterned(argument.fields),
        )
        for argument in arguments
    )


def has_patterns(arguments: Sequence[Argument]) -> bool:
    return _unpatterned(arguments) != tuple(arguments)


def _resources(head: ServerHead, prompt: Prompt) -> Iterator[str]:
    """The URIs of the resources that it may embed or link to."""
    for body in prompt.bodies:
        yield from (resource.uri for resource in body.embeds)
        for message in body.messages:
            if message.kind == "link" and isinstance(message.content, code.Template):
                start = _fixed_start(message.content)
                for resource in head.resources:
                    fixed = resource.uri.partition("{")[0]
                    if start.startswith(fixed) or fixed.startswith(start):
                        yield resource.uri


def _fixed_start(uri: code.Template) -> str:
    match uri.body:
        case [code.Write(code.Const(start) | code.Concat([code.Const(start), *_])), *_]:
            return str(start)
    return ""
