"""Changes to typed values: arguments, fields, items, context and URI variables."""

from collections.abc import Iterable, Iterator, Sequence

from promptc.check.values import checker_of
from promptc.ir.server import Argument, Guards
from promptc.ir.types import Scalar
from promptc.runtime.core.errors import listed, quoted
from promptc.runtime.testing.cases import as_typed

# A rule and a message.
Finding = tuple[str, str]


def compare_values(
    noun: str, old: Sequence[Argument], new: Sequence[Argument], owner: str = ""
) -> Iterator[Finding]:
    present = present_names(old, new)
    before = {present[value.name]: value for value in old}
    after = {value.name: value for value in new}
    for name in before:
        if name not in after:
            yield "argument-removed", f"{noun} '{owner}{name}' was removed"
    for name, value in after.items():
        if name in before:
            was = before[name]
            what = f"{noun} '{owner}{name}'"
            yield from compare_names(
                what, [was.name, *was.aliases], [name, *value.aliases]
            )
            yield from _compare_value(noun, owner + name, was, value)
        elif value.required:
            yield "required-argument-added", f"new {noun} '{owner}{name}' is required"
        else:
            yield "optional-argument-added", f"new {noun} '{owner}{name}' is optional"


def present_names(old: Sequence[Argument], new: Sequence[Argument]) -> dict[str, str]:
    """What each old value is called now. Two of them cannot have become one."""
    names = {value.name: value.name for value in old}
    for value in new:
        was = next((n for n in (value.name, *value.aliases) if n in names), None)
        if was:
            names[was] = value.name
    return names


def compare_names(
    what: str, old: Sequence[str], new: Sequence[str]
) -> Iterator[Finding]:
    """Each side is a name and then its aliases."""
    if old[0] != new[0]:
        yield "renamed", f"{what} was '{old[0]}', which still answers"
    if gone := [name for name in old if name not in new]:
        yield "alias-removed", f"{what} no longer answers to {_shown(gone)}"
    if added := [name for name in new[1:] if name not in old]:
        yield "alias-added", f"{what} now also answers to {_shown(added, 'and')}"


def compare_order(
    old: Sequence[Argument], new: Sequence[Argument]
) -> Iterator[Finding]:
    """Arguments that stay must keep their order, and new ones must follow them."""
    before, after = [*present_names(old, new).values()], [a.name for a in new]
    kept = [name for name in before if name in after]
    # A new name in the place of an old one moves nothing.
    moved = any(before.index(name) != after.index(name) for name in kept)
    if moved and after[: len(kept)] != kept:
        was, now = ", ".join(before), ", ".join(after)
        yield "argument-reordered", f"the arguments were ({was}) and are now ({now})"


def _compare_value(
    noun: str, path: str, old: Argument, new: Argument
) -> Iterator[Finding]:
    what = f"{noun} '{path}'"
    if old.type != new.type:
        yield "argument-retyped", f"{what} changed from {old.type} to {new.type}"
        return
    if new.required and not old.required:
        yield "argument-now-required", f"{what} is now required"
    elif old.required and not new.required:
        yield "argument-now-optional", f"{what} is now optional"
    elif as_typed(old.default) != as_typed(new.default):
        change = from_to(old.default, new.default)
        yield "default-changed", f"the default of {what} {change}"
    yield from _compare_choices(what, old.choices, new.choices)
    yield from _compare_limits(what, old, new)
    if old.description != new.description:
        yield "description-changed", f"the description of {what} changed"
    if old.items and new.items and old.type in ("array", "map"):
        yield from _compare_value(noun, f"{path}[]", old.items, new.items)
    yield from compare_values(noun, old.fields, new.fields, f"{path}.")


def _compare_choices(
    what: str, old: Sequence[Scalar], new: Sequence[Scalar]
) -> Iterator[Finding]:
    if new and not old:
        yield "choices-narrowed", f"{what} now takes only {_shown(new)}"
    elif old and not new:
        yield "choices-widened", f"{what} is no longer limited to choices"
    else:
        if gone := _missing_choices(old, new):
            yield "choices-narrowed", f"{what} no longer takes {_shown(gone)}"
        if added := _missing_choices(new, old):
            yield "choices-widened", f"{what} now also takes {_shown(added)}"


def _missing_choices(
    choices: Sequence[Scalar], others: Sequence[Scalar]
) -> list[Scalar]:
    # By spelling: the wire ignores letter case, but the library's `Literal` does not,
    # and the template prints the choice as it is declared.
    known = set(others)
    return [choice for choice in choices if choice not in known]


def _compare_limits(what: str, old: Argument, new: Argument) -> Iterator[Finding]:
    yield from compare_bound(f"min of {what}", old.min, new.min, is_lower=True)
    yield from compare_bound(f"max of {what}", old.max, new.max)
    shortest = old.min_length or None, new.min_length or None
    yield from compare_bound(f"min_length of {what}", *shortest, is_lower=True)
    was, now = (checker_of(a).from_client("") is not None for a in (old, new))
    if was != now:
        yield _limit(
            was, f"{what} {'now' if now else 'no longer'} takes a client's blank"
        )
    yield from compare_bound(f"max_length of {what}", old.max_length, new.max_length)
    if old.pattern != new.pattern:
        # Whether one pattern accepts all that another does is not worked out.
        change = from_to(old.pattern, new.pattern)
        yield _limit(new.pattern is not None, f"the pattern of {what} {change}")
    yield from _compare_phrases(f"deny of {what}", old.deny, new.deny)
    if old.ignores_extra != new.ignores_extra:
        verb = "ignores" if new.ignores_extra else "refuses"
        yield _limit(
            old.ignores_extra, f"{what} now {verb} keys that it does not declare"
        )
    if old.per_request != new.per_request:
        can = "can now" if new.per_request else "can no longer"
        yield _limit(old.per_request, f"{what} {can} be set by a request")


def compare_guards(old: Guards, new: Guards) -> Iterator[Finding]:
    for key in ("max_input_length", "max_output_length"):
        yield from compare_bound(key, getattr(old, key), getattr(new, key))
    for key in ("deny_input", "deny_output"):
        yield from _compare_phrases(key, getattr(old, key), getattr(new, key))


def compare_bound(
    what: str, old: float | None, new: float | None, *, is_lower: bool = False
) -> Iterator[Finding]:
    if old != new:
        narrower = new is not None and (old is None or (new > old) == is_lower)
        yield _limit(narrower, f"{what} {from_to(old, new)}")


def _compare_phrases(
    what: str, old: Sequence[str], new: Sequence[str]
) -> Iterator[Finding]:
    if added := sorted({*new} - {*old}):
        yield _limit(True, f"{what} now has {_shown(added, 'and')}")
    if gone := sorted({*old} - {*new}):
        yield _limit(False, f"{what} no longer has {_shown(gone)}")


def _limit(narrower: bool, message: str) -> Finding:
    return "limits-narrowed" if narrower else "limits-widened", message


def _shown(values: Iterable[object], last: str = "or") -> str:
    return listed(map(quoted, values), last)


def from_to(old: object, new: object) -> str:
    absent = "nothing" if "none" in (old, new) else "none"
    was, now = (
        absent if v is None else quoted(v if type(v) in (int, float) else as_typed(v))
        for v in (old, new)
    )
    return f"changed from {was} to {now}"
