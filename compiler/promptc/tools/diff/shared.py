"""Changes to what a library offers by name, whether or not a prompt of it uses that."""

from collections.abc import Iterator, Mapping

from promptc.base.words import compare_words
from promptc.check.library import Shared
from promptc.ir.server import Argument, Tool
from promptc.tools.diff.requests import compare_tool, told
from promptc.tools.diff.rules import Change
from promptc.tools.diff.values import compare_values


def compare_shared(
    old: Mapping[str, Shared], new: Mapping[str, Shared]
) -> Iterator[Change]:
    # A name with a slash is that of another library, which this one's users cannot write.
    for name in (name for name in {**old, **new} if "/" not in name):
        was, now = old.get(name), new.get(name)
        if now is None:
            yield Change("shared-removed", name, "the library no longer has it")
        elif was is None:
            yield Change("shared-added", name, "it is new in the library", now.place)
        elif isinstance(was, Argument) and isinstance(now, Argument):
            for rule, message in compare_values("argument", [was], [now]):
                yield Change(rule, name, message, now.place)
        else:
            if isinstance(was, Tool) and isinstance(now, Tool):
                yield from (
                    Change(r, name, m, now.place) for r, m in compare_tool(was, now)
                )
            if text_of(was) != text_of(now):
                texts = {"the text": compare_words(text_of(was), text_of(now))}
                yield Change("text-changed", name, "the text changed", now.place, texts)


def text_of(shared: Shared) -> str:
    if isinstance(shared, Argument):
        return ""
    return told([shared]) if isinstance(shared, Tool) else shared.text
