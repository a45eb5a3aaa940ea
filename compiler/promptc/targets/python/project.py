"""The files around the prompts: entry points, the stub of exports and the project file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import tomli_w
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from promptc.ir.server import Server
from promptc.targets.python.catalog import settings
from promptc.targets.python.literals import docstring, header
from promptc.targets.python.module import import_lines

_PUBLIC = {
    "._runtime.core.errors": "ArgumentError PromptError RenderError ServerError UsageError",
    "._runtime.core.messages": "Embedded Link Media Message Result",
}
# Names, branches and loops mirror the spec, however a linter would put it.
_STYLE_RULES = ["C4", "FLY", "FURB", "PERF", "PLR", "SIM"]
_STYLE_RULES += ["B002", "B005", "N999", "PLW0127", "RUF034", "RUF057"]


@cache
def templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def from_template(name: str, server: Server) -> str:
    summary = (server.description or "").strip() or f"The prompts of {server.name}."
    return (
        templates()
        .get_template(f"{name}.jinja")
        .render(
            server=server,
            header=header(server.source),
            docstring="\n".join(docstring([summary], 0)),
        )
    )


def emit_stub(server: Server) -> str:
    """`__init__.pyi`: the public names, for type checkers and for lazy loading alike."""
    exports = [
        (home, name) for home, names in _PUBLIC.items() for name in names.split()
    ]
    for prompt in server.prompts:
        home = f".prompts.{prompt.module}"
        exports += [(home, name) for name in prompt.exports]
    shared = {
        "Context": bool(server.context),
        "configure": bool(settings(server)),
        "record_feedback": server.has_variants,
    }
    exports += [
        ("._catalog", name) for name, is_offered in shared.items() if is_offered
    ]
    lines = import_lines({pair: pair[1] for pair in exports}, export=True)
    return "\n".join([header(server.source), "", *lines, ""])


def emit_pyproject(server: Server, requirements: Sequence[str]) -> str:
    extras = {"test": ["pytest>=8"]}
    if server.has_variants:
        extras["postgres"] = ["psycopg[binary]>=3.2"]
    # The metadata format allows one line.
    summary = " ".join((server.description or server.title or "").split())
    document = {
        "project": {
            "name": server.name,
            "version": server.version,
            "description": summary or f"The {server.name} MCP prompt server",
            "readme": "README.md",
            "requires-python": ">=3.11",
            "dependencies": [*requirements, *server.dependencies],
            "optional-dependencies": extras,
            "scripts": {server.name: f"{server.package}.__main__:main"},
        },
        "build-system": {"requires": ["uv_build>=0.9,<1"], "build-backend": "uv_build"},
        "tool": {
            "uv": {
                # Without these, `uvx --from DIR` would go on serving an older build.
                "cache-keys": [{"file": "pyproject.toml"}, {"file": "src/**/*"}],
                "build-backend": {
                    "module-name": server.package,
                    "source-include": ["tests/**"],
                },
            },
            "pytest": {"ini_options": {"testpaths": ["tests"], "pythonpath": ["src"]}},
            "black": {"target-version": ["py311"]},
            "ruff": {"lint": {"ignore": _STYLE_RULES}},
        },
    }
    return f"{header(server.source)}\n\n{tomli_w.dumps(document)}"
