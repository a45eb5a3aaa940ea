"""From a checked server to the files of its package."""

import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from promptc.base.progress import Progress
from promptc.building.formatting import format_sources
from promptc.building.owners import Package
from promptc.ir.server import Server
from promptc.output.tree import Tree
from promptc.snapshots.shipped import shipped_files
from promptc.targets.python.names import package_name
from promptc.targets.python.package import emit_project


def package(server: Server, out: Path, progress: Progress) -> Package:
    name, emitted = package_name(server.name), emit_project(
        server, shipped_files(server)
    )
    key = hashlib.sha256(os.fsencode(os.path.realpath(out / name))).hexdigest()[:20]
    cache_file = user_cache_path("promptc") / "black" / key
    formatted = format_sources(emitted.modules.values(), cache_file, progress)
    modules = {path: formatted(text).encode() for path, text in emitted.modules.items()}
    tree = Tree(name, emitted.files | modules, server.source)
    return Package(tree, server.folder / server.source)
