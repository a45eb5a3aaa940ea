"""Runs black on the few modules that need it: providers, and those with a long line."""

import ast

from promptc.base.progress import Progress
from promptc.base.reads import digest_of
from promptc.base.workers import map_on_cores
from promptc.targets.python.package import Emitted
from promptc.workspace.cache import CacheSection


def _format(source: str) -> str:
    # Slow to import, and a rebuild may not need it.
    from black import format_str
    from black.mode import Mode, TargetVersion

    try:
        return format_str(source, mode=Mode({TargetVersion.PY311}))
    except Exception:  # noqa: BLE001 - black fails on some valid providers
        ast.parse(source)
        return source


def formatted_files(
    emitted: Emitted, cached: CacheSection, progress: Progress
) -> dict[str, bytes]:
    """All its files by path. What black made of a source is kept by its digest."""
    modules = emitted.modules
    digests = {path: digest_of(modules[path].encode()) for path in emitted.unformatted}
    for digest in cached.keys() - digests.values():
        del cached[digest]
    new = {d: modules[path] for path, d in digests.items() if d not in cached}
    results = map_on_cores(
        _format, [*new.values()], progress, "Formatting", worth_a_process=16
    )
    cached.update(zip(new, results, strict=True))
    modules = modules | {path: cached[digest] for path, digest in digests.items()}
    return emitted.files | {path: text.encode() for path, text in modules.items()}
