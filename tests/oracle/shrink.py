"""Makes a failing sample as small as it can be while it fails in the same way."""

from dataclasses import replace
from itertools import chain, islice

from oracle.generator.samples import declared_as
from oracle.generator.tree import Text
from oracle.judge import files_of, judge

_BATCH = 24
_SIMPLEST = {
    **dict.fromkeys(("lines", "words"), "x"),
    **dict.fromkeys(("string", "printable"), "'x'"),
    "integer": "1",
    "test": "true",
}
# Without these, the data is no sample or no request.
_KEPT = {"spelling", "spec", "files", "requests", "prompts", "prompt", "name"}
_KEPT_IN_REQUEST = {"arguments", "context", "meta"}


def shrunk(sample, name, verdict):
    """A smaller sample, with its name and its verdict."""
    start = 0
    has_shrunk = False
    while True:
        steps = chain(_smaller(sample), _with_fewer_arguments(sample))
        steps = (step for step in steps if step["spec"]["prompts"])
        candidates = list(islice(steps, start, start + _BATCH))
        if not candidates:
            if not has_shrunk:
                return sample, name, verdict
            start, has_shrunk = 0, False
            continue
        named = {f"p{index}": one for index, one in enumerate(candidates)}
        verdicts = judge(named)
        alike = [n for n in named if verdicts[n].failure == verdict.failure]
        if alike:
            name = min(alike, key=lambda n: len(repr(named[n])))
            sample, verdict, has_shrunk = named[name], verdicts[name], True
        else:
            start += _BATCH


def report(sample, name, verdict):
    """A failure in the fewest words, with the files that show it."""
    sample, name, verdict = shrunk(sample, name, verdict)
    files = [f"--- {path}\n{text}" for path, text in files_of(sample, name).items()]
    return "\n".join([f"=== {verdict.failure}", *files, "---", verdict.details])


def _with_fewer_arguments(sample):
    """A required argument can leave the spec only as it leaves the requests."""
    for name in sorted({n for r in sample["requests"] for n in r["arguments"]}):
        yield _without_argument(sample, name)


def _without_argument(value, name):
    if isinstance(value, list):
        return [_without_argument(item, name) for item in value]
    if not isinstance(value, dict):
        return value
    value = {key: _without_argument(member, name) for key, member in value.items()}
    match value.get("arguments"):
        case dict(given):
            value["arguments"] = {n: text for n, text in given.items() if n != name}
        case list(declared):
            value["arguments"] = [a for a in declared if declared_as(a)["name"] != name]
    return value


def _smaller(value):
    """Each value that is one step smaller, the larger steps first."""
    if isinstance(value, dict):
        kept = _KEPT | _KEPT_IN_REQUEST if "prompt" in value else _KEPT
        for key in value:
            if key not in kept:
                yield {k: v for k, v in value.items() if k != key}
        if "messages" in value or "template_file" in value:
            bodies = ("messages", "template_file")
            yield {k: v for k, v in value.items() if k not in bodies} | {
                "template": "x"
            }
        for key in sorted(value, key=lambda key: key != "requests"):
            yield from (value | {key: member} for member in _smaller(value[key]))
    elif isinstance(value, list):
        if len(value) > 2:
            yield from ([item] for item in value)
        yield from _with_smaller_parts(value, may_drop=True)
    elif isinstance(value, Text):
        simplest = _SIMPLEST.get(value.kind)
        if simplest and str(value) != simplest:
            yield simplest
        yield from _nearest(value.kind, value.parts)
        for parts in _with_smaller_parts(list(value.parts), may_drop=value.is_series):
            yield replace(value, parts=tuple(parts))


def _with_smaller_parts(parts, may_drop):
    for index in range(len(parts) if may_drop else 0):
        yield parts[:index] + parts[index + 1 :]
    for index, part in enumerate(parts):
        yield from (
            [*parts[:index], new, *parts[index + 1 :]] for new in _smaller(part)
        )


def _nearest(kind, parts):
    """The outermost texts of a kind among the parts."""
    for part in parts:
        if isinstance(part, Text):
            yield from [part] if part.kind == kind else _nearest(kind, part.parts)
