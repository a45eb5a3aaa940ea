"""Other tools' placeholders and comments, and broken tags, which are served as text."""

import re
from collections.abc import Iterator, Mapping, Sequence

from promptc.base.diagnostics import Place, Report, replacement
from promptc.base.scanner import scan
from promptc.check.names import variable_name
from promptc.spec import models
from promptc.spec.parsing import format_of, is_markdown
from promptc.spec.positions import double_quoted
from promptc.template.parsing import TemplateSource

# Not as in LaTeX, a shell, a route or an f-string.
_PLACEHOLDER = re.compile(
    r"""\{(?<![\w$\\{}\]/^=@#%]\{)(?<!\bf["']\{) ?([A-Za-z_][\w-]*) ?\}\}?(?![{}/])"""
    r"|\$(?<!\\\$)ARGUMENTS\b(?!\[)"
    r"|\{ +(?P<tag>% *(?:end)?(?:if|elif|else|for|set|include)\b[^{}%\n]*%|\{ *[a-z]\w* *\}) *\}"
    # Within a sentence, it is more likely spoken of.
    r"|<!--(?P<comment>(?:[^<]|<(?!!--))*?)-->(?=[ \t]*(?:\n|\Z))"
)
_CODE = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]+`")
_WORD = re.compile("[a-z][a-z_]{2,}")
_IMPORTED = re.compile(r"(?:---\n)?# Imported from ")


def check_placeholders(
    model: models.Prompt,
    place: Place,
    sources: Sequence[TemplateSource],
    uses: Mapping[str, str],
    unread: Sequence[str],
    report: Report,
) -> set[str]:
    """`uses` has the way to write each argument. Gives the arguments that were meant."""
    meant = set()
    for source in dict.fromkeys(sources) if not model.written_for else ():
        for found, is_code in _placeholders(source.text):
            if found.lastgroup:
                if not (is_code or model.kind != "prompt" or may_be_imported(place)):
                    _warn_about_markup(found, source, report)
                continue
            name = variable_name(found[1]) if found[1] else [*unread, *uses, ""][0]
            is_sure = name in unread and bool(found[1] or len(uses) == 1)
            is_likely = not is_code and model.kind == "prompt"
            if found[1] and name not in uses:
                is_likely &= not uses and bool(_WORD.fullmatch(name))
            if is_sure or (is_likely and not may_be_imported(place)):
                where = source.place.inside(*found.span())
                use = uses.get(name, f"{{{{ {name or 'text'} }}}}")
                is_safe = is_sure and not is_code and "|" not in use
                _warn(found[0], where, use, name in uses, is_safe, report)
                meant.add(name)
    return meant


def _placeholders(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """Those outside tags and raw blocks, each with whether Markdown shows it as code."""
    if not _PLACEHOLDER.search(text):
        return
    kinds = bytearray(len(text))
    for code in _CODE.finditer(text):
        kinds[code.start() : code.end()] = b"c" * len(code[0])
    start, is_raw = 0, False
    for tag in scan(text):
        start, is_raw = start if is_raw else tag.start, tag.kind == "raw"
        kinds[start : tag.end] = b"t" * (tag.end - start)
    # A second } is a slip only if it closes nothing.
    has_spare = text.count("}") > text.count("{")
    for found in _PLACEHOLDER.finditer(text):
        is_nested = found[1] and found[0].endswith("}}") and not has_spare
        if (kind := chr(kinds[found.start()])) != "t" and not is_nested:
            yield found, kind == "c"


def may_be_imported(place: Place) -> bool:
    """An import keeps such text on purpose, and JSON has no comment to say so."""
    source = place.source
    return format_of(source.name) == "json" or bool(_IMPORTED.match(source.text))


def _warn_about_markup(
    found: re.Match[str], source: TemplateSource, report: Report
) -> None:
    if found["tag"]:
        problem, meant = "with a space after {, this is no tag", f"{{{found['tag']}}}"
    elif source.place.keys and is_markdown(source.place.source.name):
        # After text, the line break must be asked for.
        is_after_text = found.string[: found.start()].rpartition("\n")[2].strip()
        meant = f"{{# {found['comment'].strip()} {'+#}' if is_after_text else '#}'}"
        problem = "this is no comment in a prompt"
    else:
        return
    opener = found[0] if found["tag"] else "<!--"
    start, quoted = found.start(), f"{{{{ {double_quoted(opener)} }}}}"
    place = source.place.inside(*found.span())
    report.warn(
        "suspicious",
        f"{problem}, so it is served as text",
        place,
        f"write {meant if found['tag'] else '{# ... #}'}; to keep {opener} as text, write {quoted}",
        replacement(
            place, meant, "Make it a tag" if found["tag"] else "Make it a comment"
        ),
        replacement(
            place.inside(start, start + len(opener)), quoted, "Keep it as text"
        ),
    )


def _warn(
    text: str, place: Place, use: str, is_declared: bool, is_safe: bool, report: Report
) -> None:
    quoted = f'{{{{ "{text}" }}}}'
    fixes = [replacement(place, use, safe=is_safe)] * use.startswith("{{")
    fixes += [replacement(place, quoted, "Keep it as text")] * (not is_safe)
    hint = f"write {use}{'' if is_declared else ' and declare that argument'}"
    report.warn(
        "suspicious",
        f"{text} is served as text, and no argument fills it",
        place,
        f"{hint}; for the text itself, write {quoted}",
        *fixes,
    )
