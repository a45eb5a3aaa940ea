"""Parses a template with jinja2, so that each node knows its exact place."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from promptc.base.diagnostics import Place, Report, SpecError
from promptc.base.files import unify_line_ends
from promptc.template.lines import Lines, Token
from promptc.template.syntax_hints import explain, handlebars, in_jinja

MAX_DEPTH = 40

ENVIRONMENT = Environment(trim_blocks=True, lstrip_blocks=True)

_WORD = re.compile(r"""\w+(?:\.\d+)?|"[^"\n]*"|'[^'\n]*'|[-+*/<>=!]+|.""", re.DOTALL)
_NAME = re.compile(r"\w+")
_ACTIONS = re.compile(r"\$\{\{.*?\}\}")
# What follows `{#` in a heading's anchor, in shell code or in a LaTeX macro.
_TIGHT_COMMENT = re.compile(r"\{#(?![\s+-])(.*?)(#\}|\Z)", re.DOTALL)
_ANCHOR = re.compile(r"\{#[^{}\n]{,60}\}")


@dataclass(eq=False)
class TemplateSource:
    text: str
    place: Place
    # Includes are relative to this file.
    file: Path
    name: str = ""
    is_uri: bool = False

    @cached_property
    def _unified(self) -> str:
        return unify_line_ends(self.text)

    def at(self, offset: int) -> Place:
        """The place of the word at an offset of the parsed text."""
        word = _WORD.match(self._unified, offset)
        return self.between(offset, word.end() if word else offset + 1)

    def between(self, start: int, end: int) -> Place:
        if len(self._unified) != len(self.text):
            for pair in re.finditer("\r\n", self.text):
                if pair.start() < start:
                    start, end = start + 1, end + 1
        return self.place.inside(start, end)

    def word_after(self, offset: int) -> Place:
        word = _NAME.search(self._unified, offset)
        return self.between(*word.span()) if word else self.at(offset)

    def actions_hint(self, offset: int) -> str | None:
        """A hint if the offset is inside GitHub Actions' `${{ }}`."""
        start = self._unified.rfind("{{", 0, offset + 2) - 1
        found = _ACTIONS.match(self._unified, start) if start >= 0 else None
        if not found or offset >= found.end():
            return None
        return f"this looks like GitHub Actions; {self._raw_hint(*found.span())}"

    def _raw_hint(self, start: int, end: int) -> str:
        text = self._unified.removesuffix("\n")
        closer = "+%}" if text.startswith("\n", end) else "%}"
        raw = f"{{% raw %}}{text[start:end]}{{% endraw {closer}"
        return f"to keep it as text, write {raw}"

    @cached_property
    def _lines(self) -> Lines:
        """Whole once the template is parsed."""
        return Lines(self._unified)

    def ends_line(self, include: nodes.Include) -> bool:
        return include.lineno in self._lines.includes

    def check_lines(self, report: Report) -> None:
        _ = self.tree
        message = "this tag ends a line of text, and would swallow its line break"
        either = "end it with +%} to keep the line break, or with -%} to join the lines"
        for offset in self._lines.swallowed:
            hint = either
            if self._unified.startswith("%}\n\n", offset):
                hint += "; if the blank line below only makes up for it, remove that"
            report.error("line-break", message, self.between(offset, offset + 2), hint)

    @cached_property
    def tree(self) -> nodes.Template:
        return nodes.Template(self._parse(is_expression=False))

    @property
    def is_one_expression(self) -> bool:
        match self.tree.body:
            case [nodes.Output(nodes=[_])]:
                return True
        return False

    @cached_property
    def expression(self) -> nodes.Node:
        return self._parse(is_expression=True)[0]

    def _parse(self, is_expression: bool) -> list[nodes.Node]:
        tokens = _Tokens(self._unified, "variable" if is_expression else None)
        parser = Parser(ENVIRONMENT, "")
        try:
            checked = map(self._checked, tokens)
            wrapped = ENVIRONMENT.lexer.wrap(
                checked if is_expression else self._lines.follow(checked)
            )
            parser.stream = TokenStream(wrapped, None, None)
            body: list[nodes.Node] = (
                [parser.parse_expression()] if is_expression else parser.subparse()
            )
            if not parser.stream.eos:
                parser.fail(f"unexpected {parser.stream.current.value!r}")
        except TemplateSyntaxError as error:
            offset = tokens.end if tokens.failed else error.lineno
            raise self._syntax_error(
                error.message or "", offset, is_expression
            ) from None
        except RecursionError:
            raise self._too_deep(tokens.end) from None
        except ValueError:  # Python refuses integers of thousands of digits
            raise self._syntax_error(
                "this number is too long", tokens.end, False
            ) from None
        if tokens.count > MAX_DEPTH:
            self._check_depth(body)
        return body

    def _checked(self, token: Token) -> Token:
        """The token, unless it opens a comment that was meant as text."""
        start, kind, _ = token
        found = kind == "comment_begin" and _TIGHT_COMMENT.match(self._unified, start)
        if not found or (found[2] and not _has_stray_brace(found[1])):
            return token
        # Unless it is short and plain, only the opener is made raw.
        plain = _ANCHOR.match(self._unified, start)
        end = plain.end() if plain else start + 2
        raise SpecError(
            "template-syntax",
            "this opens a Jinja comment, which hides the text up to the next #}",
            self.between(start, end),
            f"{self._raw_hint(start, end)}; for a comment, put a space after {{#",
        )

    def _check_depth(self, level: list[nodes.Node]) -> None:
        for _ in range(MAX_DEPTH):
            level = [child for node in level for child in node.iter_child_nodes()]
        if level:
            raise self._too_deep(level[0].lineno or 0)

    def _too_deep(self, offset: int) -> SpecError:
        message = f"this template is nested more than {MAX_DEPTH} deep"
        return SpecError(
            "limit", message, self.at(offset), "name a part with {% set %}"
        )

    def _syntax_error(self, reason: str, offset: int, is_expression: bool) -> SpecError:
        if tag := handlebars(self._unified, offset):
            message = f"{tag[0]} is Handlebars, but templates are Jinja"
            place, hint = self.between(*tag.span()), f"write {in_jinja(*tag.groups())}"
        else:
            message, offset, hint = explain(
                reason, self._unified, offset, is_expression
            )
            place = self.at(min(offset, max(len(self._unified) - 1, 0)))
            hint = self.actions_hint(offset) or hint
        return SpecError("template-syntax", message, place, hint)


def _has_stray_brace(comment: str) -> bool:
    """Whether a `}` in the comment closes the brace that opened it."""
    steps = (1 if brace == "{" else -1 for brace in re.findall("[{}]", comment))
    return any(depth < 0 for depth in accumulate(steps))


def tag_bounds(template: str) -> list[int]:
    """Where each tag or comment starts and ends, in turn. A broken one has no end."""
    bounds = []
    # As a blank, a carriage return moves no offset.
    with suppress(TemplateSyntaxError):
        for start, kind, value in _Tokens(template.replace("\r", " "), None):
            if kind.endswith("_begin") or kind == "raw_end":
                bounds.append(start)
            if kind.endswith("_end") or kind == "raw_begin":
                bounds.append(start + len(value.rstrip()))
    return bounds


class _Tokens:
    """Jinja's raw tokens, with offsets for line numbers. The nodes inherit them."""

    def __init__(self, text: str, state: str | None) -> None:
        self._text, self._state = text, state
        self.end = self.count = 0
        self.failed = False

    def __iter__(self) -> Iterator[Token]:
        try:
            for _, kind, value in ENVIRONMENT.lexer.tokeniter(
                self._text, None, state=self._state
            ):
                start = max(self._text.find(value, self.end), self.end)
                self.end = start + len(value)
                self.count += 1
                yield start, kind, value
        except TemplateSyntaxError:
            self.failed = True
            raise
