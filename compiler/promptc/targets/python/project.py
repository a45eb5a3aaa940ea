"""The files around the prompts: entry points and the project file."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import tomli_w
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from promptc.base import markdown
from promptc.ir.server import ServerHead
from promptc.targets.python.literals import docstring, header
from promptc.targets.python.names import package_name
from promptc.targets.python.publishing import project_keys

_SDK = "mcp>=2.4.1,<3"
# The HTTP transport builds on uvicorn's insides, which any minor release may change.
_UVICORN = "uvicorn[standard]>=0.58,<0.59"
EXTRAS = {
    "http": [_UVICORN],
    "oauth": [_SDK, "pyjwt[crypto]>=2.10.1", _UVICORN],
    "test": [_SDK, "pytest>=8"],
    "postgres": ["psycopg[binary]>=3.2.1"],
}
# Names, branches and loops mirror the spec, however a linter would put it.
_STYLE_RULES = ["C4", "FLY", "FURB", "PERF", "PLR", "SIM"]
_STYLE_RULES += ["B002", "B005", "N999", "PLW0127", "RUF034", "RUF057"]


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(text=markdown.text, code=markdown.code)
    return environment


def from_template(name: str, server: ServerHead, **values: object) -> str:
    summary = (server.description or "").strip() or f"The prompts of {server.name}."
    return (
        templates()
        .get_template(f"{name}.jinja")
        .render(
            values,
            server=server,
            package=package_name(server.name),
            header=header(server.source),
            docstring="\n".join(docstring([summary], 0)),
        )
    )


def emit_pyproject(
    server: ServerHead, requirements: Sequence[str], has_variants: bool
) -> str:
    package = package_name(server.name)
    extras = {k: v for k, v in EXTRAS.items() if has_variants or k != "postgres"}
    # The metadata format allows one line.
    summary = " ".join((server.description or server.title or "").split())
    document = {
        "project": {
            "name": server.name,
            "version": server.version,
            "description": summary or f"The {server.name} MCP prompt server",
            "readme": "README.md",
            **project_keys(server),
            "requires-python": ">=3.11",
            "dependencies": [*requirements, *server.dependencies],
            "optional-dependencies": extras,
            "scripts": {server.name: f"{package}.__main__:main"},
        },
        "build-system": {"requires": ["uv_build>=0.9,<1"], "build-backend": "uv_build"},
        "tool": {
            "uv": {
                # Without these, `uvx --from DIR` would go on serving an older build.
                "cache-keys": [{"file": "pyproject.toml"}, {"file": "src/**/*"}],
                "build-backend": {
                    "module-name": package,
                    "source-include": ["tests/**"],
                },
            },
            "pytest": {"ini_options": {"testpaths": ["tests"], "pythonpath": ["src"]}},
            "black": {"target-version": ["py311"]},
            "ruff": {"lint": {"ignore": _STYLE_RULES}},
        },
    }
    return f"{header(server.source)}\n\n{tomli_w.dumps(document)}"
