"""Runs emitted code without installing it, for `test`, `render` and `serve`."""

import importlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

from promptc.ir.code import Branch
from promptc.ir.server import Server
from promptc.runtime.core.catalog import Catalog
from promptc.targets.python.package import emit_preview


@dataclass(frozen=True)
class Loaded:
    # Not yet started: call `catalog.start(options)`.
    catalog: Catalog
    # With `traced`, each prompt version's branches by its function's name, and the
    # function and index of each branch that was taken, in order.
    branches: dict[str, list[Branch]]
    reached: list[tuple[str, int]]


@contextmanager
def load(server: Server, *, traced: bool = False) -> Iterator[Loaded]:
    """The server's package, imported under a name of its own until the block ends."""
    preview = emit_preview(server, traced=traced)
    with tempfile.TemporaryDirectory(prefix="promptc_") as folder:
        for name, content in preview.files.items():
            file = Path(folder, server.package, name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        # A file in its folder's place spares Python from writing bytecode for one use.
        Path(folder, server.package, "prompts", "__pycache__").touch()
        parent = ModuleSpec(Path(folder).name, None, is_package=True)
        parent.submodule_search_locations = [folder]
        sys.modules[parent.name] = module_from_spec(parent)
        try:
            module = importlib.import_module(f"{parent.name}.{server.package}._catalog")
            yield Loaded(
                module.CATALOG, preview.branches, vars(module).get("REACHED", [])
            )
        finally:
            for name in [n for n in sys.modules if n.partition(".")[0] == parent.name]:
                del sys.modules[name]
            for entry in [e for e in sys.path_importer_cache if e.startswith(folder)]:
                del sys.path_importer_cache[entry]
