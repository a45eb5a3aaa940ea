"""Runs black: in parallel, and only where its answer is not known already."""

import ast
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from promptc.base.progress import Progress
from promptc.base.reads import mark_of
from promptc.runtime.core.processes import end_with_parent
from promptc.targets.python.layout import LINE_LENGTH
from promptc.workspace.cache import Shelf

_WORTH_A_PROCESS = 16

# A statement that only assigns a text: as a block, or on one line and without quotes.
_TEXT = re.compile(
    r"""^\ +\w+\ \+?=\ (?:
        f?\"\"\"\\\n (?P<block>(?:[^"\\]++|\\.|"(?!""))*+) \"\"\"
        | (?:\[Message\("\w+",\ )? f?" (?P<line>(?:[^"\\\n]++|\\\w)*+) " (?:\)\])?
    )$""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# A comment and a docstring of one line; imports, each on one line; and the rest.
_IMPORTS_FIRST = re.compile(
    r'(#.*\n"""[^"\\\n]*"""\n\n)((?:\n?from [\w.]+ import [\w, ]+\n)+)([\s\S]*)'
)
# What black may respell in a text: fields and escapes by number or name.
_NOT_PROSE = re.compile(r"\{[^{}]*+\}|\\[xuUN]\w*")


def _format(source: str) -> str:
    """Many modules have the same imports, which black then needs to see only once."""
    if found := _IMPORTS_FIRST.match(source):
        head, imports, rest = found.groups()
        shorter = f"{head}import _\n{rest}"
        if _is_kept(imports) and _black(shorter) == shorter:
            return source
    return _black(source)


@cache
def _is_kept(imports: str) -> bool:
    return _black(imports) == imports


def _black(source: str) -> str:
    # Slow to import, and a rebuild may not need it.
    from black import format_str
    from black.mode import Mode, TargetVersion

    try:
        return format_str(source, mode=Mode({TargetVersion.PY311}))
    except Exception:  # noqa: BLE001 - black fails on some valid providers
        ast.parse(source)
        return source


def _format_all(sources: Sequence[str]) -> Iterator[str]:
    workers = min(os.cpu_count() or 1, len(sources) // _WORTH_A_PROCESS)
    if workers < 2:
        yield from map(_format, sources)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers, initializer=_start_worker) as pool:
        try:
            yield from pool.map(_format, sources, chunksize=8)
        finally:
            pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent(lambda: os._exit(1))


def skeleton(source: str) -> str:
    """A prompt's module without its wording, where that is nothing to black.

    If black leaves a module alone, it also leaves alone all others with its skeleton.
    """

    def without_prose(statement: re.Match[str]) -> str:
        whole, kind = statement[0], statement.lastgroup or ""
        # Any character outside ASCII may be two columns wide.
        width = 2 * len(whole) - len(whole.encode("ascii", "ignore"))
        if kind == "line" and width > LINE_LENGTH:
            return whole
        start, end = (offset - statement.start() for offset in statement.span(kind))
        kept = "".join(_NOT_PROSE.findall(statement[kind]))
        return f"{whole[:start]}\0{kept}{whole[end:]}"

    return _TEXT.sub(without_prose, source)


def format_modules(
    sources: Mapping[str, str], shelf: Shelf, progress: Progress
) -> dict[str, bytes]:
    """By path. For each, the shelf has the marks of its source and its skeleton, and
    what black made of it, which is empty if black left it alone.
    """
    for path in shelf.keys() - sources.keys():
        del shelf[path]
    modules, unknown = {}, []
    for path, source in sources.items():
        modules[path] = source.encode()
        mark = mark_of(modules[path])
        old_mark, old_shape, formatted = shelf.get(path, ("", "", ""))
        if mark != old_mark:
            is_prompt = path.split("/")[-2] == "prompts" and path.count("/") == 3
            shape = mark_of(skeleton(source).encode()) if is_prompt else mark
            shelf[path] = [mark, shape, ""]
            if formatted or shape != old_shape:
                unknown.append(path)
        elif formatted:
            modules[path] = formatted.encode()
    results = _format_all([sources[path] for path in unknown])
    for text, path in zip(
        progress(results, len(unknown), "Formatting"), unknown, strict=True
    ):
        if text != sources[path]:
            shelf[path][2], modules[path] = text, text.encode()
    return modules
