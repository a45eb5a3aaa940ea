"""The application's own filters, from `--filters`."""

import ast
import runpy
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from promptc.base.failure import WrongCall
from promptc.base.slugs import slug
from promptc.check.filters import parameter_type
from promptc.spec.conversion import to_toml


class Filters:
    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        try:
            self._code = path.read_bytes() if path else b""
            module = ast.parse(self._code)
        except (OSError, SyntaxError, ValueError) as error:
            raise WrongCall(f"cannot read --filters {path}: {error}") from None
        # The types of each one's parameters.
        self.takes = {
            node.name: {
                parameter.arg: parameter_type(parameter)
                for parameter in ast.walk(node.args)
                if isinstance(parameter, ast.arg)
            }
            for node in module.body
            if isinstance(node, ast.FunctionDef)
        }
        # These may be filters too, but have no signature to read.
        self.others = set(_bound(module)) - self.takes.keys()
        if "*" in self.others:
            raise WrongCall(
                f"--filters {path} has 'import *', which may hide a filter of Jinja's;"
                " name what it imports"
            )

    def files(self, names: Iterable[str]) -> dict[str, bytes]:
        """What declares these filters, by the path from a prompt's spec."""
        files, stem = {}, self._path.stem if self._path else ""
        path = f"assets/{slug(stem, '_', 'filters')}.py"
        for name in names:
            entry = {"name": name, "function": f"../{path}:{name}"}
            files[path] = self._code
            files[f"filters/{name}.toml"] = to_toml({"filters": [entry]}).encode()
        return files

    @cached_property
    def functions(self) -> dict[str, Any]:
        """Runs the file."""
        return runpy.run_path(str(self._path))


def _bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.ImportFrom(names=aliases):
            yield from (alias.asname or alias.name for alias in aliases)
        case ast.Name(name, ast.Store()) | ast.ClassDef(name):
            yield name
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            yield name
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound(child)
