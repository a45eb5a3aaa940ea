"""From checked servers to an output folder."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from promptc.base.failure import Failure
from promptc.base.progress import Progress
from promptc.ir.server import Server
from promptc.output import writer
from promptc.output.formatting import format_sources
from promptc.output.plan import Package, Plan, make_plan
from promptc.runtime.core.errors import listed
from promptc.snapshots.shipped import shipped_files
from promptc.targets.python.package import emit_project


def _key(folder: Path) -> str:
    return hashlib.sha256(bytes(folder.resolve())).hexdigest()[:20]


def _package(server: Server, out: Path, progress: Progress) -> Package:
    emitted = emit_project(server, shipped_files(server))
    cache_file = user_cache_path("promptc") / "black" / _key(out / server.package)
    formatted = format_sources(emitted.modules.values(), cache_file, progress)
    modules = {path: formatted(text).encode() for path, text in emitted.modules.items()}
    return Package(server.package, server.source, emitted.files | modules)


def build(
    servers: Sequence[Server],
    out: Path,
    progress: Progress,
    *,
    write: bool,
    prune: bool,
) -> Plan:
    """What differs between the servers and `out`. With `write`, it is then mended."""
    packages = [_package(server, out, progress) for server in servers]
    if not write:
        return make_plan(out, packages, prune=prune)
    from filelock import FileLock

    # One for each user, and outside `out`, so that builds leave no litter behind.
    home = Path(os.path.expanduser("~"))
    with FileLock(Path(tempfile.gettempdir(), f"promptc-{_key(home)}.lock")):
        plan = make_plan(out, packages, prune=prune)
        if plan.in_the_way:
            names = listed(
                [(out / path).as_posix() for path in plan.in_the_way[:5]], "and"
            )
            raise Failure(
                f"promptc did not generate {names}, and will not overwrite it;"
                " move it away, or choose another --out"
            )
        writer.apply(plan, out)
    return plan
