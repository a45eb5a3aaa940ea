"""Joins a server and the parts of its prompts into a map from paths to bytes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from promptc.ir.server import Provided, ServerHead
from promptc.targets.python import project
from promptc.targets.python.catalog import emit_catalog
from promptc.targets.python.exports import other_exports, prompt_exports
from promptc.targets.python.index import emit_index
from promptc.targets.python.literals import header
from promptc.targets.python.names import package_name, provider_module
from promptc.targets.python.parts import PREVIEW_RUNTIME, Part, PreviewPart, asset_files
from promptc.targets.python.publishing import registry_files
from promptc.targets.python.readme import render_readme
from promptc.targets.python.runtime_files import runtime_for, runtime_imports
from promptc.targets.python.supporting import supporting_files

# These import libraries that only an extra, or the host of a mount, installs.
_OPTIONAL_MODULES = (
    "protocol/tracing.py",
    "testing/replay.py",
    "transports/http/",
    "transports/mount.py",
)
_IGNORE_MISSING_IMPORTS = (
    '# mypy: disable-error-code="import-not-found,misc,no-any-return,unused-ignore"\n'
)


@dataclass(frozen=True)
class Emitted:
    # Python source, and all other files.
    modules: dict[str, str]
    files: dict[str, bytes]
    # The paths of the modules that black has yet to format.
    unformatted: list[str]


def emit_core(
    server: ServerHead,
    parts: Sequence[PreviewPart],
    runtime: str,
    *,
    traced: bool = False,
    library: bool = False,
    serves_files: bool = False,
) -> Emitted:
    """What renders prompts, by path in the import package."""
    files = asset_files(resource.content for resource in server.resources)
    supporting = supporting_files(p["supporting"] for p in parts if serves_files)
    files |= supporting
    modules: dict[str, str] = {}
    for part in parts:
        files |= part["assets"]
        modules |= part["modules"]
    unformatted = [path for part in parts for path in part["unformatted"]]
    catalog = emit_catalog(
        server,
        runtime,
        has_assets=bool(files) or server.skills,
        has_files=bool(supporting),
        has_variants=any(part["has_variants"] for part in parts),
        traced=traced,
        library=library,
    )
    if catalog:
        modules["_catalog.py"] = catalog.text
        modules |= catalog.copied
        unformatted += [*["_catalog.py"] * catalog.needs_black, *catalog.copied]
    if not library:
        files |= emit_index(server, [p["index"] for p in parts])
    files["prompts/__init__.py"] = f"{header()}\n".encode()
    for resource in server.resources:
        if isinstance(provided := resource.content, Provided):
            files["providers/__init__.py"] = f"{header()}\n".encode()
            path = f"providers/{provider_module(provided)}.py"
            modules[path] = f"{header(provided.source)}\n{provided.code}"
            unformatted.append(path)
    return Emitted(modules, files, unformatted)


def runtime_modules(
    parts: Iterable[Part], shared: Iterable[str]
) -> tuple[dict[str, str], list[str]]:
    """The runtime files that parts and shared sources reach, and their requirements."""
    imports = {name for part in parts for name in part["runtime_imports"]}
    runtime, requirements = runtime_for({*imports, *runtime_imports(shared)})
    modules = {}
    for path, text in runtime.items():
        lenient = _IGNORE_MISSING_IMPORTS * path.startswith(_OPTIONAL_MODULES)
        modules[f"_runtime/{path}"] = f"{header()}\n{lenient}{text}"
    return modules, requirements


def assemble_preview(
    server: ServerHead, parts: Sequence[PreviewPart], *, traced: bool = False
) -> dict[str, bytes]:
    """The import package alone, running on promptc's own copy of the runtime."""
    core = emit_core(server, parts, PREVIEW_RUNTIME, traced=traced, serves_files=True)
    files = {path: source.encode() for path, source in core.modules.items()}
    return {"__init__.py": b"", **core.files, **files}


def assemble(
    server: ServerHead, parts: Sequence[Part], tests: Mapping[str, bytes]
) -> Emitted:
    """The whole project. `tests` are the files that it ships to check itself."""
    core = emit_core(server, parts, "._runtime", serves_files=True)
    has_variants = any(part["has_variants"] for part in parts)

    def filled(name: str) -> str:
        return project.from_template(name, server, has_variants=has_variants)

    modules = {**core.modules, "__init__.py": filled("__init__.py")}
    texts = {name: filled(name) for name in ("__main__.py", "asgi.py")}
    prompts = prompt_exports(parts)
    others = "\n".join(other_exports(server, has_variants, prompts, library=False))
    shared = [modules["_catalog.py"], modules["__init__.py"], *texts.values(), others]
    shared += [data.decode() for path, data in tests.items() if path.endswith(".py")]
    runtime, requirements = runtime_modules(parts, shared)
    # Type checkers and lazy loading both read it.
    texts["__init__.pyi"] = "\n".join([header(server.source), "", others, *prompts, ""])
    texts |= {"py.typed": "", **runtime}
    inside = core.files | {path: text.encode() for path, text in texts.items()}
    outside = {
        "pyproject.toml": project.emit_pyproject(server, requirements, has_variants),
        "README.md": render_readme(server, [part["readme"] for part in parts]),
        **registry_files(server),
        "Dockerfile": filled("Dockerfile"),
        ".dockerignore": filled("dockerignore"),
        ".gitattributes": f"{header()}\n* -text\n**/_runtime/** linguist-generated\n",
    }
    source = f"src/{package_name(server.name)}"
    return Emitted(
        {f"{source}/{path}": text for path, text in modules.items()},
        {f"{source}/{path}": data for path, data in inside.items()}
        | {path: text.encode() for path, text in outside.items()}
        | dict(tests),
        [f"{source}/{path}" for path in core.unformatted],
    )
