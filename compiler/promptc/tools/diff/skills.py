"""Changes to what only a client's own files have, word for word."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from promptc.base.words import Piece, compare_words
from promptc.ir.server import Family, Prompt
from promptc.runtime.core.errors import listed
from promptc.tools.diff.rules import Change
from promptc.tools.test.permissions import (
    file_text,
    is_script,
    permissions,
    value_text,
)


def compare_skills(old: Prompt, new: Prompt) -> Iterator[Change]:
    if old.skill == new.skill:
        return
    for rule, texts in (
        ("permissions-changed", _changed(permissions(old), permissions(new))),
        ("skill-changed", _changed(_other_parts(old), _other_parts(new))),
    ):
        if texts:
            message = f"{listed(texts, 'and')} changed"
            yield Change(rule, new.pinned, message, new.place, texts)


def new_permissions(old: Prompt | None, new: Prompt) -> Iterator[Change]:
    """Those of a new prompt, or of a version that takes the place of another."""
    if texts := _changed(permissions(old) if old else {}, permissions(new)):
        parts = listed(texts, "and")
        message = f"{parts} changed since {old.version}" if old else f"it has {parts}"
        yield Change("permissions-added", new.pinned, message, new.place, texts)


def moved_permissions(old: Family, new: Family) -> Iterator[Change]:
    """An export holds only the current version, so nobody can stay with the last."""
    if old.default and new.default and old.default.version != new.default.version:
        for change in new_permissions(old.default, new.default):
            yield replace(change, rule="permissions-changed")


def _other_parts(prompt: Prompt) -> dict[str, str]:
    skill, shown = prompt.skill, permissions(prompt)
    parts = {k: value_text(v) for k, v in skill.front_matter.items() if k not in shown}
    parts |= {f"file {f.path}": file_text(f) for f in skill.files if not is_script(f)}
    runnable = sorted(file.path for file in skill.files if file.can_run)
    parts["the files that can run"] = " ".join(runnable)
    return parts | {"written_for": skill.written_for or ""}


def _changed(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[Piece]]:
    return {
        part: compare_words(old.get(part, ""), new.get(part, ""))
        for part in {**old, **new}
        if old.get(part) != new.get(part)
    }
