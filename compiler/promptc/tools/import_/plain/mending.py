"""Makes a template compile with the fewest changes, and to its arguments first."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from promptc.base.diagnostics import Diagnostic
from promptc.base.scanner import scan
from promptc.tools.import_.model import Unreadable
from promptc.tools.import_.plain.inference import Inference
from promptc.tools.import_.plain.texts import Text, laid_out, renamed
from promptc.tools.import_.translation.checking import FOLDER, analysed
from promptc.tools.import_.translation.shapes import SCALARS, Shape

_MOST_ROUNDS = 16
# What Jinja's undefined is to a template that prints it, loops over it or filters it.
_EMPTY: dict[str, Any] = {"string": "", "json": "", "array": [], "map": {}}
_NEVER_NONE = "is never none"
_MAY_BE_NONE = "may be none"
_NOT_JSON = re.compile("expected (an array|.*text.*), but .* is any JSON value")
_NONE_TEST = re.compile(r"\s*(?:is\s+(not\s+)?|(!=)\s*|==\s*)[nN]one\b")
_STEP = re.compile(r"""\.get\(['"]\w+['"]\)|\.?\w++|\[[^][]*\]""")
_PATH = re.compile(rf"(?=\w)(?:{_STEP.pattern})+")
_KEYED = re.compile(r"""\.get\(['"](\w+)['"]\)|\[['"](\w+)['"]\]""")
_OWN_NAME = "print another name here, and pass str() of the value under that name"
_LONGEST_PATH = 200
_SHOWS_PRESENCE = {"presence", "none"}

Edit = tuple[int, int, str]


class LineRule(Unreadable):
    """Our `trim` refuses a line that Jinja's would join to the next."""


def arguments(inputs: Shape) -> list[dict[str, Any]]:
    used = {name: shape for name, shape in inputs.fields.items() if shape.uses}
    entries = sorted(
        Shape.entries(used), key=lambda entry: not used[entry["name"]].is_required
    )
    # To Jinja, a blank is text like any other.
    return [
        entry if "type" in entry else entry | {"min_length": 0} for entry in entries
    ]


def mended(
    main: Text,
    inference: Inference,
    keys: dict[str, Any],
    files: dict[str, bytes],
    prepare: Callable[[str], str],
) -> dict[str, str]:
    """The texts as `laid_out` gives them. Defaults go into the inference's shapes."""
    names = {text: f"{index}.j2" for index, text in enumerate(main.with_partials)}
    drafts = {
        text: renamed(
            prepare(inference.without_calls(text.source.text)),
            {n: names[t] for n, t in text.includes.items()},
        )
        for text in names
    }
    by_path = {(FOLDER / name).as_posix(): text for text, name in names.items()}
    for _ in range(_MOST_ROUNDS):
        for shape in (shape for each in inference.shapes.values() for shape in each):
            if any(member.is_required for member in shape.fields.values()):
                shape.keys.pop("default", None)  # an empty one no longer fits
        body = {"arguments": arguments(inference.inputs), "template_file": names[main]}
        texts = {names[text]: draft.encode() for text, draft in drafts.items()}
        found = analysed(keys | body, files | texts).diagnostics
        errors = [
            (by_path.get(d.place.source.name), d)
            for d in found
            if d.severity == "error"
        ]
        if not errors:
            return laid_out(drafts, names)
        edits: dict[Text, set[Edit]] = {}
        unmended = []
        # A test for none may be the guard that the other errors miss.
        for text, error in [e for e in errors if _NEVER_NONE in e[1].message] or errors:
            mend = _mend(error, drafts[text], inference) if text else None
            if text and mend is not None:
                edits.setdefault(text, set()).update(mend)
            else:
                unmended.append((text, error))
        if unmended:
            errors = unmended
            break
        for text, changes in edits.items():
            limit = len(drafts[text])
            for start, end, new in sorted(changes, reverse=True):
                if end <= limit:
                    old = drafts[text][start:end].strip()
                    topic = "A value is read in another way"
                    line = drafts[text].count("\n", 0, start) + 1
                    text.source.note(topic, f"{old!r} is now {new.strip()!r}", line)
                    drafts[text] = drafts[text][:start] + new + drafts[text][end:]
                    limit = start
    text, error = errors[0]
    # The compiler's hint would print it in another way than Jinja does.
    hint = _OWN_NAME if error.code == "unprintable" else error.hint
    # The draft is no file of the user's.
    reason = f"{error.message}; {hint}".partition(f"; the first is at {FOLDER}")[0]
    if any(found.code == "line-break" for _, found in errors):
        raise LineRule(reason)
    if text:
        raise text.refusal(reason, error.place.span.line)
    raise main.source.refusal(reason, *re.findall(r"'(\w+)'", reason)[:1] or [reason])


def _mend(error: Diagnostic, text: str, inference: Inference) -> list[Edit] | None:
    start, end = error.place.offsets
    if test := _NEVER_NONE in error.message and _NONE_TEST.search(text, start):
        return [
            (*test.span(), " is defined" if any(test.groups()) else " is not defined")
        ]
    tag = next((tag for tag in scan(text) if tag.end > start), None)
    if not (tag and tag.tokens):
        return None
    whole = tag.tokens[0].start, tag.tokens[-1].end
    printed = text[slice(*whole)] if tag.kind == "print" else ""
    if printed and (_MAY_BE_NONE in error.message or error.code == "unprintable"):
        new = _as_python_prints(printed, text, inference)
        return [(*whole, new)] if new else None
    start, end = _path_around(text, start, end)
    code = text[start:end]
    shapes = inference.shapes.get(_KEYED.sub(r".\1\2", code), {})
    if shapes and (wanted := _NOT_JSON.match(error.message)):
        for shape in shapes:
            # What needs an array, such as `length`, takes text too.
            if "text" in wanted[1]:
                shape.declared = "string"
                shape.uses.discard("array")
            elif not shape.declared:
                shape.uses.add("array")
        return []
    if error.code != "maybe-absent":
        return None
    if error.message.startswith("this value") or not shapes:
        # It is computed, as `a or b` is. What a statement reads may come from anywhere.
        codes = _PATH.findall(printed) if printed else inference.shapes
        parts = [pair for c in codes for pair in inference.shapes.get(c, {}).items()]
        given = [
            s for s, owner in parts if s.may_be_absent and _takes_default(s, owner)
        ]
        for shape, _ in parts if printed else ():
            shape.uses.add("unguarded")
        if given or not printed:
            return _defaulted(given)
        return [(*whole, f'({printed}) | default("")')]
    for shape in shapes:
        shape.uses.add("unguarded")
    optional = {shape: owner for shape, owner in shapes.items() if shape.may_be_absent}
    if optional and all(_takes_default(*pair) for pair in optional.items()):
        return _defaulted(optional)
    if all(shape.is_required or "default" in shape.keys for shape in shapes):
        return []  # mended for an earlier error
    if printed and whole == (start, end):
        return [(start, end, f'{code} | default("")')]
    type_ = next(iter(shapes)).type
    if type_ in _EMPTY:
        return [(start, end, f"({code} | default({_EMPTY[type_]!r}))")]
    # Jinja fails too where it computes with an undefined value.
    for shape in optional:
        shape.required = True
    return []


def _as_python_prints(code: str, text: str, inference: Inference) -> str | None:
    """Not a value that has several types, as calls with all but one would fail."""
    is_union = re.search(rf"{re.escape(code)} is (not )?(string|mapping)", text)
    for shape, owner in inference.shapes.get(code, {}).items():
        is_in_tuple = shape not in owner.fields.values()
        if shape.type not in SCALARS and (is_union or is_in_tuple or shape.fields):
            return None
    for path in _PATH.findall(code):
        for shape in inference.shapes.get(_KEYED.sub(r".\1\2", path), ()):
            shape.uses.add("raw")
    return f"{code} | string" if _PATH.fullmatch(code) else f"({code}) | string"


def _defaulted(shapes: Iterable[Shape]) -> list[Edit]:
    """Gives each its empty value, which takes no edit."""
    for shape in shapes:
        shape.uses.add("unguarded")
        shape.keys["default"] = _EMPTY.get(shape.type, {})
    return []


def _path_around(text: str, start: int, end: int) -> tuple[int, int]:
    """An error points at the last step of a path such as `a.b["c"]`."""
    first = max(0, start - _LONGEST_PATH)
    opened, closed = (text.rfind(bracket, first, start) for bracket in "[]")
    if opened > closed and text[start : start + 1] not in "'\"[":
        first = opened  # it is part of a key
    for path in _PATH.finditer(text, first, end + _LONGEST_PATH):
        if path.start() <= start < path.end():
            steps = (step.end() for step in _STEP.finditer(text, *path.span()))
            return path.start(), next((at for at in steps if at >= end), end)
    return start, end


def _takes_default(shape: Shape, owner: Shape) -> bool:
    """Whether no template could tell an empty value here from an undefined one."""
    if shape.uses & _SHOWS_PRESENCE or owner.uses & {"truth", "whole"}:
        return False
    if shape.type == "object":
        has_required = any(member.is_required for member in shape.fields.values())
        return not (has_required or shape.uses & {"truth", "whole"})
    return shape.type in _EMPTY
