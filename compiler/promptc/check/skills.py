"""What only a skill has: supporting files and front matter."""

import posixpath
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path

from promptc.base.diagnostics import Place, SpecError, replacement
from promptc.base.files import NAME_NOT_UTF8, is_utf8
from promptc.base.line_ends import as_shipped
from promptc.base.names import Namespace
from promptc.check.library import Library
from promptc.check.request import as_json
from promptc.ir.server import Skill, SupportingFile
from promptc.spec import models
from promptc.spec.discovery import Project
from promptc.spec.parsing import read_bytes

MAX_FILES = 2_000
MAX_BYTES = 100_000_000
INSTALLED = ("__pycache__", "node_modules")
# The keys that limit each kind, by their letters. A subagent's `tools` is easily taken
# for a skill's `allowed-tools`.
_LIMITS = {
    "prompt": {
        "allowedtools": "allowed-tools",
        "disallowedtools": "disallowed-tools",
        "disablemodelinvocation": "disable-model-invocation",
        "userinvocable": "user-invocable",
    },
    "agent": {
        "tools": "tools",
        "allowedtools": "tools",
        "disallowedtools": "disallowedTools",
        "disablemodelinvocation": "disable-model-invocation",
        "permissionmode": "permissionMode",
        "readonly": "readonly",
    },
}


def check_skill(
    model: models.Prompt, beside: Path, place: Place, library: Library
) -> Skill:
    report, front_matter = library.report, {}
    for key, value in model.front_matter.items():
        if key in ("name", "description"):
            message, hint = f"the prompt's own '{key}' goes here", "remove it"
            where = place.at("front_matter").key(key)
            report.error("misplaced-key", message, where, hint)
        else:
            front_matter[key] = as_json(value, place.at("front_matter", key), report)
    for key, meant in misspelt_limits(model.front_matter, model.kind):
        where = place.at("front_matter").key(key)
        message = f"no client takes {key!r} here, so it limits nothing"
        advice = f"did you mean '{meant}'?", replacement(where, meant)
        # With `written_for`, the client's own file had the same slip.
        if model.kind == "agent" and not model.written_for:
            report.error("unknown-key", message, where, *advice)
        else:
            report.warn("suspicious", message, where, *advice)
    files: dict[str, SupportingFile] = {}
    paths, size = Namespace("file", report), 0
    for index, name in enumerate(model.files):
        where = place.at("files", index)
        with report.catching():
            for path in _named(name, beside, where, library.project):
                if path in files or not paths.claim(path, where.at(), path):
                    continue
                files[path] = file = _file(path, beside, where, library.project)
                size += len(file.data)
                if len(files) > MAX_FILES or size > MAX_BYTES:
                    limit = f"{MAX_FILES:,} files and {MAX_BYTES:,} bytes"
                    message = f"a prompt's supporting files are limited to {limit}"
                    raise SpecError("limit", message, where, "name fewer files")
    supporting, globs = tuple(files.values()), tuple(model.paths)
    return Skill(supporting, front_matter, model.written_for, model.kind, globs)


def misspelt_limits(keys: Collection[str], kind: str) -> Iterator[tuple[str, str]]:
    """Each with the key that was meant. A client passes over it, so the limit is lost."""
    limits = _LIMITS.get(kind, {})
    for key in keys:
        for near in get_close_matches(re.sub("[-_ ]", "", key.lower()), limits, 1, 0.8):
            if limits[near] not in keys:
                yield key, limits[near]


def _named(name: str, beside: Path, place: Place, project: Project) -> Iterator[str]:
    """The path in the skill of each file that an entry of `files` stands for."""
    path = posixpath.normpath(name.replace("\\", "/"))
    if path.partition("/")[0] in ("", ".", ".."):
        message = f"{name!r} is not below the folder of {beside.name}"
        hint = "a supporting file keeps its path, so move it there, and name it or its folder"
        raise SpecError("invalid-value", message, place, hint)
    # Each path, with the folders that lead to it.
    pending: list[tuple[str, tuple[str, ...]]] = [(path, ())]
    while pending:
        path, above = pending.pop()
        folder = beside.parent / path
        if project.files.kind(folder) != "folder":
            if above and project.files.real(folder) in project.datasets:
                message = f"{name!r} holds the dataset {path!r}, which must not ship"
                hint = "move the dataset and its images out, or name each file to ship"
                raise SpecError("invalid-value", message, place, hint)
            yield path
            continue
        if (real := project.files.real(folder)) in above:
            message = f"{path!r} is a link to a folder that holds it"
            raise SpecError("invalid-value", message, place, "remove the link")
        try:
            entries = sorted(project.files.entries(folder), reverse=True)
        except OSError as error:
            message = f"cannot read {path}: {error.strerror}"
            hint = "check its permissions"
            raise SpecError("unreadable", message, place, hint) from None
        # A hidden file, such as `.env`, is shared only if it is named.
        pending += [
            (f"{path}/{entry}", (*above, real))
            for entry in entries
            if not entry.startswith(".") and entry not in INSTALLED
        ]


def _file(path: str, beside: Path, place: Place, project: Project) -> SupportingFile:
    if not is_utf8(path):
        raise SpecError("encoding", NAME_NOT_UTF8, place, f"rename {path!a}")
    if path.lower() == "skill.md":
        hint = "give it as 'template_file', or rename it"
        raise SpecError("name-clash", "the prompt itself becomes SKILL.md", place, hint)
    file = project.resolve(path, beside, place)
    data = as_shipped(path, read_bytes(file, place, project.files))
    return SupportingFile(path, data, project.files.can_run(file))
