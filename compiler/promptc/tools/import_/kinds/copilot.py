"""GitHub Copilot prompt files (`*.prompt.md`), instructions and agents."""

import re
from collections.abc import Iterator

from promptc.tools.import_.kinds import standing
from promptc.tools.import_.kinds.commands import FILE_INCLUDES
from promptc.tools.import_.markdown import Document, prose_lines
from promptc.tools.import_.model import (
    Draft,
    Kind,
    Omission,
    Options,
    Placeholder,
    SourceFile,
    split,
)
from promptc.tools.import_.names import is_valid

_SUFFIX = ".prompt.md"
_INPUT = re.compile(r"\$\{input:(\w[\w .-]*)(?::([^{}\n]*))?\}")
_OTHER_INPUT = re.compile(r"\$\{input\b[^{}\n]*\}")
_EDITOR_VARIABLE = re.compile(
    r"\$\{(?:select(?:ion|edText)|file(?:Basename\w*|Dirname)?|workspaceFolder\w*)\}"
)
# A #file: reference, or a Markdown link to a relative path.
_INCLUDE = re.compile(r"#file:\S+|(?<=\]\()[\w./-]+\.\w+(?=\))")


def _read(file: SourceFile, text: str, options: Options) -> Iterator[Draft | Omission]:
    document = Document(text)
    if not file.path.name.lower().endswith(_SUFFIX):
        yield from standing.read_standing(file, document, standing.kind_of(file) or "")
        return
    body = split(
        document.body,
        _INPUT,
        lambda match: Placeholder(
            match[1].strip(), required=True, description=match[2] or ""
        ),
    )
    label = document.text("name")
    name = label if is_valid(label) else file.path.name[: -len(_SUFFIX)]
    draft = Draft(file.origin, name, body, title=label, folders=file.folders)
    document.describe(draft, "copilot")
    literal = draft.literal_text
    draft.note(
        "Inputs that are not ${input:name} or ${input:name:hint} stay as text",
        _OTHER_INPUT.findall(literal),
    )
    draft.note("The editor's variables stay as text", _EDITOR_VARIABLE.findall(literal))
    draft.note(FILE_INCLUDES, _INCLUDE.findall("\n".join(prose_lines(literal))))
    yield draft


KIND = Kind(
    "copilot",
    files=f"*{_SUFFIX}, *.instructions.md or *.agent.md",
    pattern=rf"\.prompt\.md\Z|{standing.COPILOT_FILES}",
    home=r"/\.github/",
    read=_read,
)
