"""Runs emitted code straight from memory, for `test`, `render` and `serve`."""

import importlib
import itertools
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, cast

from promptc.ir.code import Branch
from promptc.ir.server import Server
from promptc.runtime.core.catalog import Catalog
from promptc.targets.python.names import package_name
from promptc.targets.python.package import assemble_preview
from promptc.targets.python.parts import Traces, preview_part

_NUMBERS = itertools.count()


@dataclass(frozen=True)
class Loaded:
    # Not yet started: call `catalog.start(options)`.
    catalog: Catalog
    # With `traced`, each prompt version's branches by its pinned name, and that name
    # and the index of each branch that was taken, in order.
    branches: dict[str, list[Branch]]
    reached: list[tuple[str, int]]


@contextmanager
def load(server: Server, *, traced: bool = False) -> Iterator[Loaded]:
    """The server's package, imported under a name of its own until the block ends."""
    traces: Traces = {prompt.pinned: {} for prompt in server.prompts}
    parts = [preview_part(f, traces if traced else None) for f in server.families]
    branches = {pinned: list(numbers) for pinned, numbers in traces.items()}
    files = assemble_preview(server, parts, traced=traced)
    with imported(server.name, files) as module:
        yield Loaded(module.CATALOG, branches, vars(module).get("REACHED", []))


@contextmanager
def imported(server_name: str, files: Mapping[str, bytes]) -> Iterator[ModuleType]:
    """The `_catalog` module of a preview. A prompt is imported on its first use."""
    importer = _Importer(package_name(server_name), files)
    sys.meta_path.insert(0, importer)
    try:
        module = importlib.import_module(f"{importer.name}._catalog")
        module.CATALOG.read = files.__getitem__
        yield module
    finally:
        # A new list, as another thread may be going through the old one.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not importer]
        for name in importer.found:
            sys.modules.pop(name, None)


@lru_cache(maxsize=4096)
def _compiled(path: str, source: bytes) -> CodeType:
    """So a reload compiles only what changed."""
    # Tracebacks remember lines by the file's name, so each text needs its own.
    name = f"promptc-{hash(source) % 16**8:08x}/{path}"
    return compile(source, name, "exec", dont_inherit=True)


@dataclass(frozen=True)
class _Asset:
    """What the runtime uses of a bundled file's `Path`."""

    name: str
    data: bytes

    def read_bytes(self) -> bytes:
        return self.data

    def read_text(self, encoding: str) -> str:
        return self.data.decode(encoding)


class _Importer:
    """Finds and loads the modules of one package, and is its `ASSETS` folder."""

    def __init__(self, package: str, files: Mapping[str, bytes]) -> None:
        self.name = f"promptc_loaded_{next(_NUMBERS)}"
        # The path of each module that was asked for.
        self.found: dict[str, str] = {}
        self._package, self._files = package, files

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> ModuleSpec | None:
        top, *steps = name.split(".")
        for file in ("/".join(steps) + ".py", "/".join([*steps, "__init__.py"])):
            if top == self.name and file in self._files:
                self.found[name] = file
                is_package = file.rpartition("/")[2] == "__init__.py"
                # `importlib.abc.Loader` is slow to import, and only a name for this.
                return ModuleSpec(name, cast(Any, self), is_package=is_package)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = self.found[module.__name__]
        code = _compiled(f"{self._package}/{file}", self._files[file])
        module.__file__ = code.co_filename
        exec(code, vars(module))  # noqa: S102 - this is what importing is

    def get_source(self, name: str) -> str:
        return self._files[self.found[name]].decode()

    def __truediv__(self, path: str) -> _Asset:
        return _Asset(path.rpartition("/")[2], self._files[f"assets/{path}"])
