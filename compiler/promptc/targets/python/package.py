"""A server as a map from paths to bytes."""

from collections.abc import Mapping
from dataclasses import dataclass

from promptc.ir.code import Branch
from promptc.ir.server import Provided, Server
from promptc.targets.python import project
from promptc.targets.python.catalog import bundled_assets, emit_catalog, emit_index
from promptc.targets.python.literals import header
from promptc.targets.python.prompt import emit_prompt
from promptc.targets.python.readme import render_readme
from promptc.targets.python.runtime_files import runtime_for


@dataclass(frozen=True)
class Emitted:
    # Python source that black has yet to format, and files that are final.
    modules: dict[str, str]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Preview:
    """The import package alone, running on promptc's own copy of the runtime."""

    files: dict[str, bytes]
    branches: dict[str, list[Branch]]


def _core(
    server: Server,
    runtime: str,
    branches: Mapping[str, dict[Branch, int]] | None = None,
) -> Emitted:
    """What renders prompts, by path in the import package."""
    inner = f".{runtime}" if runtime.startswith(".") else runtime
    modules = {
        "_catalog.py": emit_catalog(server, runtime, traced=branches is not None)
    }
    files = {f"assets/{path}": data for path, data in bundled_assets(server).items()}
    files["catalog.json"] = emit_index(server).encode()
    files["prompts/__init__.py"] = f"{header()}\n".encode()
    for prompt in server.prompts:
        traced = None if branches is None else branches[prompt.function]
        modules[f"prompts/{prompt.module}.py"] = emit_prompt(prompt, inner, traced)
    for resource in server.resources:
        if isinstance(provided := resource.content, Provided):
            files["providers/__init__.py"] = f"{header()}\n".encode()
            source = f"{header(provided.source)}\n{provided.code}"
            modules[f"providers/{provided.module}.py"] = source
    return Emitted(modules, files)


def emit_preview(server: Server, *, traced: bool = False) -> Preview:
    branches: dict[str, dict[Branch, int]] = {p.function: {} for p in server.prompts}
    core = _core(server, "promptc.runtime", branches if traced else None)
    files = {path: source.encode() for path, source in core.modules.items()}
    return Preview(
        {"__init__.py": b"", **core.files, **files},
        {function: list(numbers) for function, numbers in branches.items()},
    )


def emit_project(server: Server, tests: Mapping[str, bytes]) -> Emitted:
    """The whole project. `tests` are the files that it ships to check itself."""
    core = _core(server, "._runtime")
    modules = {
        **core.modules,
        "__init__.py": project.from_template("__init__.py", server),
    }
    texts = {
        name: project.from_template(name, server) for name in ("__main__.py", "asgi.py")
    }
    texts |= {"__init__.pyi": project.emit_stub(server), "py.typed": ""}
    test_modules = [
        data.decode() for path, data in tests.items() if path.endswith(".py")
    ]
    runtime, requirements = runtime_for(
        [*modules.values(), *texts.values(), *test_modules]
    )
    texts |= {
        f"_runtime/{path}": f"{header()}\n{text}" for path, text in runtime.items()
    }
    inside = core.files | {path: text.encode() for path, text in texts.items()}
    outside = {
        "pyproject.toml": project.emit_pyproject(server, requirements),
        "README.md": render_readme(server),
        "Dockerfile": project.from_template("Dockerfile", server),
        ".dockerignore": project.from_template("dockerignore", server),
        ".gitattributes": f"{header()}\n* -text linguist-generated\n",
    }
    source = f"src/{server.package}"
    return Emitted(
        {f"{source}/{path}": text for path, text in modules.items()},
        {f"{source}/{path}": data for path, data in inside.items()}
        | {path: text.encode() for path, text in outside.items()}
        | dict(tests),
    )
