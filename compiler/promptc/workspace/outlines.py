"""What each spec file declares, so that one that did not change need not be parsed."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from promptc.base.diagnostics import Report
from promptc.base.files import Files, Kind
from promptc.base.reads import Reads, WatchedTable, recording
from promptc.check.escapes import check_escapes
from promptc.spec.discovery import (
    NAMED_KEYS,
    ServerPaths,
    SpecFile,
    find_specs,
    group_files,
    load_file,
    seems_a_server,
)
from promptc.spec.limits import MAX_FILE_BYTES
from promptc.spec.mentions import Mention, named_in, not_specs, seemingly_named
from promptc.spec.models import Spec
from promptc.spec.parsing import MARKDOWN, decode, is_markdown
from promptc.spec.strays import warn_of_strays
from promptc.workspace.cache import Cache
from promptc.workspace.findings import Finding, findings_of

_FILE: Kind = "file"
_SETTINGS = "|".join(Spec.model_fields.keys() - {"prompts", *NAMED_KEYS})
_SEEMS_SETTING = re.compile(rf"""(?m)^[ \t[]*({_SETTINGS})\b|"({_SETTINGS})"|\0""")
_SEEMS_NAME = re.compile(r"""\bname["']?\s*[=:]\s*["']?([\w.-]+)""")


class PromptOutline(TypedDict):
    name: str
    index: int
    digest: str
    # What selectors ask for.
    tags: list[str]
    category: str | None
    aliases: list[str]


class Outline(TypedDict):
    findings: list[Finding]
    is_parsed: bool
    starts_server: bool
    # Whether it has anything but prompts, and whether that may be wrong.
    shares: bool
    breaks_server: bool
    prompts: list[PromptOutline]
    # Those of the prompts that may be wrong.
    broken_names: list[str]
    names_files: list[Mention]


class SpecFiles:
    """The outline of each spec file at a path, and its models on demand."""

    def __init__(
        self, path: Path, reads: Reads, cache: Cache, only: Sequence[str] = ()
    ) -> None:
        self._reads = reads
        self._root = path if reads.kind(path) == "folder" else None
        self.folder = self._root or path.parent
        self._loaded: dict[str, SpecFile] = {}
        self._found, self._texts = (
            (dict.fromkeys(only, _FILE), []) if only else find_specs(path, reads)
        )
        self._kinds = {f"{kind} {name}": name for name, kind in self._found.items()}
        outlines = cache.remember(f"outlines {path}", reads, self._kinds, self._outline)
        self.outlines = dict(zip(self._found, outlines.values(), strict=True))
        named = {name: o["names_files"] for name, o in self.outlines.items()}
        for name in not_specs(self._found, named, self.folder, reads):
            del self.outlines[name]

    def __getitem__(self, name: str) -> SpecFile:
        """Whoever uses it depends on the digests of the parts used, not on all its text."""
        if name not in self._loaded:
            with recording():
                self._load(name, Report())
        return self._loaded[name]

    def let_go(self, name: str) -> None:
        """Frees the models of a file that has served its only prompt."""
        outline = self.outlines[name]
        if len(outline["prompts"]) == 1 and not outline["shares"]:
            self._loaded.pop(name, None)

    def warn_of_strays(
        self, parts: Sequence[Path], files: Files, report: Report
    ) -> None:
        """`files` records nothing, so that a stray does not count as a file in use."""
        inside = tuple(os.path.join(os.path.abspath(part), "") for part in parts)
        texts = [
            t for t in self._texts if not parts or os.path.abspath(t).startswith(inside)
        ]
        if texts:
            named = {name: each["names_files"] for name, each in self.outlines.items()}
            warn_of_strays(texts, named, self.folder, files, report)

    def groups(self, report: Report) -> list[ServerPaths]:
        """The files of each server and library."""
        outlines = self.outlines.items()
        unparsed = {path for path, each in outlines if not each["is_parsed"]}
        starts = {path: each["starts_server"] for path, each in outlines}
        return group_files(starts, unparsed, self.__getitem__, self.folder, report)

    def datasets(self) -> Mapping[str, None]:
        paths = (
            os.path.join(os.path.dirname(spec), name.replace("\\", "/"))
            for spec, outline in self.outlines.items()
            for name, use in outline["names_files"]
            if use == "dataset" and "\0" not in name
        )
        found = {self._reads.real(path): (None, "named") for path in paths}
        return WatchedTable(self._reads, f"datasets in {self.folder}", found)

    def _load(self, name: str, report: Report) -> SpecFile:
        kind = self._found[name]
        self._loaded[name] = load_file(
            Path(name), kind, self._root, self._reads, report
        )
        return self._loaded[name]

    def _outline(self, key: str) -> Outline:
        name, report = self._kinds[key], Report()
        with report.catching():
            return _of_parsed(self._load(name, report), report)
        data = b"\0"  # could be anything, as could UTF-16
        if self._found[name] == "file":
            with suppress(OSError):
                data = self._reads.read(name, MAX_FILE_BYTES)
        text = decode(data)
        # Other prompts must not run without guards, or a version, that may be in here.
        breaks_server, names = bool(_SEEMS_SETTING.search(text)), []
        if is_markdown(name):
            # It holds one prompt and nothing else, but may give that any name.
            breaks_server, names = "\0" in text, [Path(name).name[: -len(MARKDOWN)]]
        return Outline(
            findings=findings_of(report),
            is_parsed=False,
            starts_server=not is_markdown(name) and seems_a_server(data),
            shares=False,
            breaks_server=breaks_server,
            prompts=[],
            broken_names=names + _SEEMS_NAME.findall(text),
            names_files=seemingly_named(text),
        )


def _of_parsed(file: SpecFile, report: Report) -> Outline:
    check_escapes(file, report)
    if file.spec.server and file.spec.library:
        message, hint = "this starts both a server and a library", "keep one of them"
        report.error("conflicting-keys", message, file.place.key("library"), hint)
    prompts = [
        PromptOutline(
            name=prompt.name,
            index=index,
            digest=file.digest("prompts", index),
            tags=prompt.tags,
            category=prompt.category,
            aliases=prompt.aliases,
        )
        for index, prompt in enumerate(file.spec.prompts)
        # An entry that is no table has been reported, and could only clash.
        if ("prompts", index) not in file.damaged
    ]
    wrong = {d.place.keys[:2] for d in report.diagnostics if d.severity == "error"}
    # An error without keys could be in any part of the file.
    if () in wrong:
        wrong = {("prompts", prompt["index"]) for prompt in prompts}
        wrong.update((key,) for key in file.shared_keys)
    return Outline(
        findings=findings_of(report),
        is_parsed=True,
        starts_server=bool(file.spec.server or file.spec.library),
        shares=bool(file.shared_keys or file.damaged),
        breaks_server=any(keys[:1] != ("prompts",) for keys in wrong),
        prompts=prompts,
        broken_names=[p["name"] for p in prompts if ("prompts", p["index"]) in wrong],
        names_files=list(named_in(file.spec)),
    )
