"""The runtime modules that a package reaches, and the distributions that they need."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from promptc import runtime

_FOLDER = Path(runtime.__file__).parent
_IMPORT = re.compile(
    r"^ *(?:from (\.*)([\w.]*) import ([\w, ]*)|import (\w+))", re.MULTILINE
)
_GENERATED_IMPORT = re.compile(r"^ *from [\w.]*_runtime\.([\w.]+) import", re.MULTILINE)
# What `mcp` does not bring, or not with the extras that we need.
_REQUIREMENTS = {
    "mcp": "mcp>=2.4.1,<3",
    "jinja2": "jinja2>=3.1.6,<3.2",
    "jwt": "pyjwt[crypto]>=2.10.1",
    "pathspec": "pathspec>=0.12",
    "platformdirs": "platformdirs>=4",
    "sqlalchemy": "sqlalchemy>=2.0",
    "uvicorn": "uvicorn[standard]>=0.58",
}


@cache
def _text(path: str) -> str:
    return (_FOLDER / path).read_text(encoding="utf-8")


def _files(module: PurePosixPath) -> list[str]:
    """What importing a module runs: its own file, and its packages' files."""
    packages = [str(folder / "__init__.py") for folder in (module, *module.parents)]
    return [path for path in (f"{module}.py", *packages) if (_FOLDER / path).is_file()]


@cache
def _imports(path: str) -> tuple[list[str], set[str]]:
    """The runtime files and the outside packages that a runtime file imports."""
    files, outside = [], set()
    for dots, module, names, plain in _IMPORT.findall(_text(path)):
        if not dots:
            outside.add((module or plain).partition(".")[0])
            continue
        base = PurePosixPath(path).parents[len(dots) - 1] / module.replace(".", "/")
        for name in names.split(","):
            files += _files(base / name.strip()) + _files(base)
    return files, outside


def runtime_for(sources: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """The files that generated sources reach, by path, and their requirements."""
    modules = {m for source in sources for m in _GENERATED_IMPORT.findall(source)}
    pending = [
        file
        for module in modules
        for file in _files(PurePosixPath(module.replace(".", "/")))
    ]
    found: set[str] = set()
    outside: set[str] = set()
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += _imports(path)[0]
            outside |= _imports(path)[1]
    requirements = [text for name, text in _REQUIREMENTS.items() if name in outside]
    return {path: _text(path) for path in sorted(found)}, requirements
