"""Builds a template's tree from its tags, and lists every syntax error on the way.

Jinja's parser reads one tag at a time, so a mistake costs only its own tag. The blocks are
matched here, on a stack. A node's `lineno` is its offset in the template.

What stands for a broken tag is chosen so that no second error follows from it. Its
expression becomes a `damaged` node, which has the invalid type. It still opens its block,
and still declares the names that it seems to. Where a mistake leaves it unclear whether a
block is open, that block is doubtful: an end tag may close it, but none has to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeGuard

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from promptc.base.scanner import MAX_RECOVERIES, Tag, Token, scan, scan_expression
from promptc.runtime.core.errors import closest
from promptc.template import syntax_hints
from promptc.template.lines import Text, is_assignment
from promptc.template.syntax_hints import Mend, Mistake

MAX_DEPTH = 40

_ENVIRONMENT = Environment()
_BLOCKS = ("if", "for", "set", "macro", "with", "filter", "call", "block", "autoescape")
_SINGLE = ("include", "import", "from", "extends", "print")


def is_damaged(node: nodes.Node) -> TypeGuard[nodes.Tuple]:
    """Whether it stands for a syntax error. Its items are the names in that tag."""
    return isinstance(node, nodes.Tuple) and node.ctx == "damaged"


def _damaged(tokens: Sequence[Token], offset: int) -> nodes.Tuple:
    # Jinja allows no new class of node.
    names: list[nodes.Expr] = []
    before, length = "", 0  # of the path, such as `a.b`, that ends at the last name
    for index, token in enumerate(tokens):
        if token.kind == "name" and before == "." and 0 < length < MAX_DEPTH:
            dot = tokens[index - 1].start
            names.append(nodes.Getattr(names[-1], token.text, "load", lineno=dot))
            length += 1
        elif token.kind == "name" and before not in ("|", "is", "."):
            names.append(nodes.Name(token.text, "load", lineno=token.start))
            length = 1
        elif token.text != ".":
            length = 0
        before = token.text
    return nodes.Tuple(names, "damaged", lineno=offset)


class _Failure(Exception):
    def __init__(self, mistake: Mistake) -> None:
        self.mistake = mistake


@dataclass
class _Block:
    word: str
    tag: Tag
    node: nodes.Node | None
    # Where the next nodes go.
    body: list[nodes.Node]
    is_doubtful: bool = False
    has_else: bool = False

    def takes(self, word: str) -> bool:
        arms = {"if": ("elif", "else"), "for": ("else",)}.get(self.word, ())
        return word == f"end{self.word}" or (word in arms and not self.has_else)


class TreeBuilder:
    def __init__(self, text: str) -> None:
        self._text = text
        self.mistakes: list[Mistake] = []
        self._root: list[nodes.Node] = []
        self._open: list[_Block] = []
        # The words of the blocks that were closed early, whose end tags may still come.
        self._closed_early: list[str] = []
        self._parser = Parser(_ENVIRONMENT, "")
        self._tokens = 0

    def template(self, pieces: Iterator[Text | Tag]) -> list[nodes.Node]:
        for piece in pieces:
            if len(self.mistakes) >= MAX_RECOVERIES:
                return [_damaged((), 0)]
            if len(self._open) > MAX_DEPTH:
                self.mistakes.append(_too_deep(self._open[-1].tag.start))
                return [_damaged((), 0)]
            if isinstance(piece, Text):
                self._body.append(nodes.TemplateData(piece.text, lineno=piece.start))
            elif piece.kind == "statement":
                self._statement(piece)
            elif piece.kind == "print":
                self._print(piece)
            elif not piece.closer:
                self.mistakes.append(syntax_hints.unclosed_tag(self._text, piece))
        for block in self._open:
            if not block.is_doubtful:
                word = block.tag.tokens[0]
                message = f"this '{block.word}' is never closed"
                hint = f"close the block with {{% end{block.word} %}}"
                self.mistakes.append(Mistake(message, (word.start, word.end), hint))
        return self._within_depth(self._root)

    def expression(self) -> nodes.Node:
        tag = scan_expression(self._text)
        return self._within_depth([self._read(tag) or _damaged(tag.tokens, 0)])[0]

    @property
    def _body(self) -> list[nodes.Node]:
        return self._open[-1].body if self._open else self._root

    def _print(self, tag: Tag) -> None:
        """Of a block in Handlebars, only the first tag is reported and nothing is checked."""
        found = syntax_hints.as_handlebars(self._text, tag)
        is_inside = bool(self._open) and self._open[-1].tag.kind == "print"
        if not found or not (found[0] or is_inside):  # an argument may be named `else`
            self._body.append(self._read(tag) or _damaged(tag.tokens, tag.start))
        elif is_inside and found[0] != "#":
            self._open[-1:] = [] if found[0] == "/" else self._open[-1:]
        else:
            self.mistakes.append(found[1])
            if found[0] == "#":
                self._open.append(_Block("", tag, None, [], is_doubtful=True))

    def _statement(self, tag: Tag) -> None:
        word = tag.word
        if word.startswith("end") or word in ("else", "elif"):
            self._continue_block(tag, word)
        elif word in syntax_hints.ELIF_SPELLINGS:
            self._continue_block(tag, "elif")
        elif word in _BLOCKS or word in _SINGLE or not word.isidentifier():
            node = self._read(tag)
            if node is None:
                self._stand_in(tag, word)
            elif word in _BLOCKS and not isinstance(node, nodes.Assign):
                self._open_block(word, tag, node)
            else:
                self._body.append(node)
        else:
            self.mistakes.append(syntax_hints.unexpected_tag(tag, ""))
            self._stand_in(tag, closest(word, _BLOCKS, 0.66) or word, is_doubtful=True)

    def _open_block(self, word: str, tag: Tag, node: nodes.Node) -> None:
        self._body.append(node)
        self._open.append(_Block(word, tag, node, getattr(node, "body", [])))

    def _stand_in(self, tag: Tag, word: str, is_doubtful: bool = False) -> None:
        """Adds what a broken statement seems to mean."""
        tokens, at = tag.tokens[1:], tag.start
        declared = _declared(tokens, word)
        value = _damaged([token for token in tokens if token not in declared], at)
        names = [nodes.Name(t.text, "store", lineno=t.start) for t in declared]
        target = nodes.Tuple(names, "store", lineno=at)
        if word == "if":
            self._open_block(word, tag, nodes.If(value, [], [], [], lineno=at))
        elif word == "for":
            loop = nodes.For(target, value, [], [], None, False, lineno=at)
            self._open_block(word, tag, loop)
        elif word == "with":
            self._open_block(word, tag, nodes.With([target], [value], [], lineno=at))
        else:
            self._body.append(nodes.Assign(target, value, lineno=at))
            if word in _SINGLE or (word == "set" and is_assignment(tag)):
                return
            # Like any other macro's, this one's body is only checked where it is called.
            body = [] if word == "macro" else self._body
            self._open.append(_Block(word, tag, None, body))
            is_doubtful |= word != "macro"
        self._open[-1].is_doubtful = is_doubtful or not tag.closer

    def _continue_block(self, tag: Tag, word: str) -> None:
        """An `elif`, an `else` or an end tag."""
        block, is_reported = self._owner(tag, word)
        node = None if is_reported else self._read(tag)
        if block and word.startswith("end"):
            self._open.pop()
        elif not block or not isinstance(block.node, nodes.If | nodes.For):
            return
        elif word == "else" and len(tag.tokens) < 3:
            block.has_else = True
            block.body = block.node.else_
        elif isinstance(block.node, nodes.If):
            if not isinstance(node, nodes.If):
                test = _damaged(tag.tokens[1:], tag.start)
                node = nodes.If(test, [], [], [], lineno=tag.start)
            block.node.elif_.append(node)
            block.body = node.body

    def _owner(self, tag: Tag, word: str) -> tuple[_Block | None, bool]:
        """The block that a tag belongs to, and whether the tag is unexpected there.

        The blocks inside that one are closed.
        """
        skipped: list[_Block] = []
        owner = None
        for block in reversed(self._open):
            if block.takes(word):
                owner = block
                break
            skipped.append(block)
        certain = [block for block in skipped if not block.is_doubtful]
        is_unexpected = bool(certain) or not owner or word != tag.word
        if is_unexpected and word[3:] in self._closed_early:
            self._closed_early.remove(word[3:])
            return None, True
        if is_unexpected and (owner or not skipped or not skipped[0].is_doubtful):
            inner = certain[0] if certain else owner
            mistake = syntax_hints.unexpected_tag(tag, inner.word if inner else "")
            self.mistakes.append(
                mistake._replace(mends=()) if certain and owner else mistake
            )
        if owner:
            del self._open[len(self._open) - len(skipped) :]
            if certain:
                self._closed_early += [owner.word, *(block.word for block in certain)]
        elif skipped and word.startswith("end"):
            skipped[0].is_doubtful = True
        return owner, is_unexpected

    def _read(self, tag: Tag) -> nodes.Node | None:
        """The tag's node, or nothing after a mistake has been noted."""
        self._tokens += len(tag.tokens)
        try:
            return self._parse(tag, self._text)
        except _Failure as failure:
            mends = [m for m in failure.mistake.mends if self._is_mended(tag, m)]
            self.mistakes.append(failure.mistake._replace(mends=mends))
            return None

    def _is_mended(self, tag: Tag, mend: Mend) -> bool:
        first = min(tag.start, mend.edits[0][0][0])
        text = self._text[first : tag.end]
        for (start, end), new in reversed(mend.edits):
            text = text[: start - first] + new + text[end - first :]
        try:
            for mended in scan(text) if tag.opener else [scan_expression(text)]:
                if mended.kind in ("print", "statement"):
                    self._parse(mended, text)
        except _Failure:
            return False
        return True

    def _parse(self, tag: Tag, text: str) -> nodes.Node:
        if not tag.closer:
            raise _Failure(syntax_hints.unclosed_tag(text, tag))
        parser = self._parser
        try:
            tokens = _ENVIRONMENT.lexer.wrap(_whole_statement(tag))
            parser.stream = stream = TokenStream(tokens, None, None)
            if tag.kind == "print":
                read = parser.parse_tuple if tag.opener else parser.parse_expression
                node: nodes.Node = read()
                if not tag.opener and stream.current.type != "variable_end":
                    parser.fail(f"unexpected {stream.current.value!r}")
                stream.expect("variable_end")
            elif tag.word == "else" or tag.word.startswith("end"):
                node = nodes.Output([], lineno=next(stream).lineno)
                if extra := {"endblock": "name", "else": "colon"}.get(tag.word):
                    stream.skip_if(extra)
                stream.expect("block_end")
            else:
                parsed = parser.parse_statement()
                assert not isinstance(parsed, list)  # only extensions give several
                node = parsed
                if tag.word == "autoescape":  # Jinja gives its node no place
                    node.lineno = tag.tokens[0].start
                stream.expect("block_end")
            return node
        except TemplateSyntaxError as error:
            reason, offset = error.message or "", error.lineno
        except RecursionError:
            raise _Failure(_too_deep(tag.tokens[0].start)) from None
        except ValueError:  # Python refuses integers of thousands of digits
            longest = max(tag.tokens, key=lambda token: len(token.text))
            reason, offset = "this number is too long", longest.start
        raise _Failure(syntax_hints.explain(reason, text, tag, offset))

    def _within_depth(self, body: list[nodes.Node]) -> list[nodes.Node]:
        level = body if self._tokens > MAX_DEPTH else []
        for _ in range(MAX_DEPTH if level else 0):
            level = [child for node in level for child in node.iter_child_nodes()]
        if not level:
            return body
        if not self.mistakes:
            self.mistakes.append(_too_deep(level[0].lineno or 0))
        return [_damaged((), 0)]


def _whole_statement(tag: Tag) -> Iterator[tuple[int, str, str]]:
    """A tag's tokens for Jinja's parser. One that opens a block gets an empty one."""
    word, end = tag.word, tag.end - len(tag.closer if tag.opener else "")
    for start, kind, text in tag.tokens:
        if kind == "error":
            sign = text if len(text) > 1 else f"character {text!r}"
            raise TemplateSyntaxError(f"unexpected {sign}", start)
        is_elif = word == "elif" and start == tag.tokens[0].start
        yield start, kind, "if" if is_elif else text
    yield end, "variable_end" if tag.kind == "print" else "block_end", ""
    if word in _BLOCKS or word == "elif":
        yield end, "block_begin", ""
        yield end, "name", "endif" if word == "elif" else f"end{word}"
        yield end, "block_end", ""


def _declared(tokens: Sequence[Token], word: str) -> list[Token]:
    """The names that a broken statement seems to declare."""
    if word == "with":
        return [a for a, b in pairwise(tokens) if a.kind == "name" and b.text == "="]
    names: list[Token] = []
    for index, token in enumerate(tokens if word in ("for", "set", "macro") else ()):
        if token.kind == "name" and (not names or tokens[index - 1].text == ","):
            names.append(token)
        elif token.text != "," and names:
            break
    return names


def _too_deep(offset: int) -> Mistake:
    message = f"this template is nested more than {MAX_DEPTH} deep"
    hint = "name a part with {% set %}"
    return Mistake(message, (offset, offset + 1), hint, code="limit")
