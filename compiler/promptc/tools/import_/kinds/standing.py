"""Rules and subagents, as Claude Code, Copilot and Cursor keep them."""

import re
from collections.abc import Iterator

from promptc.tools.import_.markdown import Document
from promptc.tools.import_.model import (
    Draft,
    Kind,
    Note,
    Omission,
    Options,
    SourceFile,
)
from promptc.tools.import_.names import category_of, is_valid

COPILOT_FILES = r"(?:\.agent|\.chatmode|\.instructions|(?<=copilot)-instructions)\.md\Z"
_FOLDERS = {"agents": "agent", "subagents": "agent", "rules": "rule"}
_OTHER_FOLDERS = {"commands", "skills", "docs"}
# A comma between braces parts no globs.
_GLOB = re.compile(r"(?:[^,{]|\{[^{}]*\}|\{)+")


def kind_of(file: SourceFile) -> str | None:
    """What its name or its folder says that it is, if not a prompt."""
    name = file.path.name.lower()
    if ending := re.search(COPILOT_FILES, name):
        return "rule" if "instructions" in ending[0] else "agent"
    if name.endswith(".mdc"):
        return "rule"
    if name == "skill.md" or not _OTHER_FOLDERS.isdisjoint(file.folders):
        return None
    # A whole repository may be named `agents` too, so its name counts only in `.claude`.
    library = file.folder.root
    is_clients = library.parent.name in (".claude", ".cursor")
    folders = [*[library.name] * is_clients, *file.folders]
    return next((_FOLDERS[f] for f in reversed(folders) if f in _FOLDERS), None)


def kind_by_keys(file: SourceFile, document: Document) -> str | None:
    """For a file outside any folder of commands, which have other keys."""
    if "commands" in file.path.parts:
        return None
    is_in_agents = _FOLDERS.get(file.path.parent.name) == "agent"
    if document.text("name") and (is_in_agents or document.text("tools")):
        return "agent"
    return "rule" if document.text("paths") or document.text("globs") else None


def read_standing(
    file: SourceFile, document: Document, kind: str
) -> Iterator[Draft | Omission]:
    path, label = file.path, document.text("name")
    stem, is_copilots = re.subn(COPILOT_FILES, "", path.name, flags=re.IGNORECASE)
    is_cursors = path.suffix.lower() == ".mdc" or ".cursor" in path.parts
    client = "copilot" if is_copilots else "cursor" if is_cursors else "claude"
    is_plain = not (
        document.has_front_matter or document.body.lstrip().startswith("---")
    )
    if (kind, client) == ("agent", "claude") and is_plain:
        yield Omission(file.origin, "no subagent, as it has no front matter")
        return
    stem = stem if is_copilots else path.stem
    name = label if kind == "agent" and is_valid(label) else stem
    draft = Draft(file.origin, name, [document.body], title=label, folders=file.folders)
    draft.category = category_of(file.folders)
    draft.keys["kind"] = kind
    document.describe(draft, client)
    if kind == "rule":
        _set_paths(draft, document, client)
    yield draft


def _set_paths(draft: Draft, document: Document, client: str) -> None:
    scopes = ("paths", "globs", "applyto")
    globs = [glob for key in scopes for glob in _globs(document.value(key))]
    is_always = (
        document.text("alwaysapply").lower() == "true"
        or "**" in globs
        or (not globs and client == "claude")
        or draft.origin.endswith("copilot-instructions.md")
    )
    written = draft.keys.pop("front_matter", {})
    keys = {
        k: v for k, v in written.items() if k.lower() not in (*scopes, "alwaysapply")
    }
    if globs and not is_always:
        draft.keys["paths"] = globs
    elif not is_always:
        keys["alwaysApply"] = False
        draft.notes.append(Note("The rule has no paths, and applies only on demand"))
    if keys:
        draft.keys["front_matter"] = keys


def _globs(value: object) -> Iterator[str]:
    # A list whose items start with a bare `*` is no YAML, and so comes as text.
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    for glob in _GLOB.findall(re.sub(r"\A\[(.*)\]\Z", r"\1", text)):
        if glob := glob.strip().strip("'\""):
            yield glob


def _read(file: SourceFile, text: str, options: Options) -> Iterator[Draft | Omission]:
    return read_standing(file, Document(text), kind_of(file) or "rule")


KIND = Kind(
    "cursor",
    files="*.mdc, or *.md in .cursor/rules or .cursor/agents",
    pattern=r"\.mdc\Z|/\.cursor/(?:rules|agents)/.*\.md\Z",
    home=r"/\.cursor/",
    read=_read,
)
