"""Plain Jinja: a prompt for each file, or for each text in a YAML file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from promptc.base.diagnostics import KeyPath
from promptc.base.files import unify_line_ends
from promptc.tools.import_.calls import add_cases
from promptc.tools.import_.model import (
    Draft,
    Kind,
    Note,
    Omission,
    Options,
    SourceFile,
    Unreadable,
)
from promptc.tools.import_.plain import texts
from promptc.tools.import_.plain.inference import Inference
from promptc.tools.import_.plain.mending import LineRule, arguments, mended
from promptc.tools.import_.plain.proof import Differs, Original
from promptc.tools.import_.translation.checking import WILL_WARN, analysed
from promptc.tools.import_.translation.source import Source

_TEMPLATE = r"\.(?:j2|jinja2?)\Z"
# Several words, a tag, or a script that puts no spaces between words.
_PROSE = re.compile(
    r"\S\s+\S|\{[{%]|\n|[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff]"
)


def _set_aside(files: Sequence[SourceFile]) -> dict[SourceFile, str]:
    includes: dict[str, set[str]] = {file.origin: set() for file in files}
    for file in files:
        with suppress(Unreadable):  # which is reported when the file is read
            source = Source(file, file.text(file.folder.encoding))
            for token in texts.named_templates(source.text):
                found = texts.candidates(source, token.text[1:-1])[:1]
                includes[file.origin] |= {o.origin for o in found} - {file.origin}
    # Files that only include each other serve no prompt, so they are read and refused.
    included: set[str] = set()
    users = list(includes.keys() - set().union(*includes.values()))
    for user in users:
        users += includes.get(user, set()) - included
        included |= includes.get(user, set())
    reason = "a partial; to have it as a prompt too, import that file alone"
    return {file: reason for file in files if file.origin in included}


def _read(file: SourceFile, text: str, options: Options) -> Iterator[Draft | Omission]:
    if re.search(texts.YAML, file.path.name):
        yield from _read_yaml(file, text, options)
    else:
        name = re.sub(rf"(?i)(?:\.(?:md|txt))?{_TEMPLATE}", "", file.path.name)
        yield _draft(Source(file, text), file.origin, name, options)


def _read_yaml(
    file: SourceFile, text: str, options: Options
) -> Iterator[Draft | Omission]:
    whole = Source(file, text)
    values = texts.yaml_values(whole)
    paths = [path for path, value in values.items() if _PROSE.search(value.text)]
    for path in (path for path in values if not _PROSE.search(values[path].text)):
        origin = f"{file.origin}#{'.'.join(map(str, path))}"
        yield Omission(origin, "a value of one word, which is taken for a setting")
    for path, name in zip(paths, _names(paths)):
        value = values[path]
        template = unify_line_ends(value.text)
        origin = f"{file.origin}:{whole.line_at(value.start)}"
        try:
            if value.style == "!":
                raise Unreadable(
                    "only your loader knows its YAML tag; write the text out"
                )
            yield _draft(
                Source(file, template), origin, f"{file.path.stem}-{name}", options
            )
        except Unreadable as error:
            if error.line:
                above = template.split("\n")[: error.line - 1]
                rest = template[sum(len(line) + 1 for line in above) :].lstrip()
                offset = value.offsets(text)[len(template) - max(1, len(rest))]
                origin = f"{file.origin}:{whole.line_at(offset)}"
            yield Omission(origin, str(error), failed=True)


def _names(paths: Sequence[KeyPath]) -> Iterator[str]:
    """The last keys of each path that tell it from the others, or all with an index."""
    uses = Counter(path[start:] for path in paths for start in range(len(path)))
    for path in paths:
        tails = (path[start:] for start in reversed(range(len(path))))
        tail = next((t for t in tails if uses[t] == 1), path)
        yield "-".join(map(str, path if int in map(type, tail) else tail))


def _draft(source: Source, origin: str, name: str, options: Options) -> Draft:
    words = re.sub(r"(?s)\{%.*?%\}|\{#.*?#\}", "", source.text[:10_000])
    words = re.sub(r"\{\{-?\s*([\w.]*).*?\}\}", r"[\1]", words)
    draft = Draft(origin, name, [words], folders=source.file.folders)
    try:
        _carry(draft, source, options, options.whitespace or "jinja")
    except (LineRule, Differs):
        if options.whitespace != "trim":
            raise
        _carry(draft, source, options, "jinja")
        draft.notes.append(Note("The trimming is written out, as ours would differ"))
    return draft


def _carry(draft: Draft, source: Source, options: Options, whitespace: str) -> None:
    main, originals = texts.gather(Source(source.file, source.text), options.encoding)
    source, trims = main.source, options.whitespace == "trim"
    inference = Inference(main, options)
    keys: dict[str, Any] = {"whitespace": whitespace}
    files = options.filters.files(sorted(inference.filters_used))
    prepare = texts.pretrimmed if trims and whitespace == "jinja" else str
    written = mended(main, inference, keys, files, prepare)
    keys |= {"arguments": arguments(inference.inputs), "template": written.pop("")}
    files |= {path: text.encode() for path, text in written.items()}
    analysis = analysed(keys, files)
    if analysis.failed:
        raise Unreadable(f"it would not compile: {analysis.diagnostics[0].message}")
    try:
        functions = {n: options.filters.functions[n] for n in inference.filters_used}
    except (Exception, SystemExit) as error:  # noqa: BLE001 - it is the user's code
        raise Unreadable(f"the file of --filters failed: {error!r}") from None
    reference = Original(originals, inference.inputs, functions, trims=trims)
    found = reference.prove(analysis.servers[0])
    if keys["arguments"]:
        keys["like_jinja"] = reference.readings(found)
    draft.keys, draft.files, draft.equal_calls = keys, files, len(found.calls)
    add_cases(draft, found)
    for text in main.with_partials[:-1]:
        source.take_notes(text.source)
    for topic, examples in source.notes.items():
        draft.note(topic, examples)
    draft.note(WILL_WARN, (warning.message for warning in analysis.diagnostics))


KIND = Kind(
    "jinja",
    files="*.j2, *.jinja, *.jinja2 or, with --from jinja, YAML",
    pattern=f"{_TEMPLATE}|{texts.YAML}",
    telling=_TEMPLATE,
    read=_read,
    set_aside=_set_aside,
)
