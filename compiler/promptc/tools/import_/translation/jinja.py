"""Jinja that trims no lines and has no types. Its expressions are kept."""

import re
from collections.abc import Callable, Iterator

import jinja2
from jinja2 import nodes as ast

from promptc.tools.import_.model import Unreadable
from promptc.tools.import_.translation.nodes import Block, Node, Start, Value
from promptc.tools.import_.translation.references import Guard, Loop, Reference
from promptc.tools.import_.translation.shapes import SCALARS, Shape
from promptc.tools.import_.translation.source import Source
from promptc.tools.import_.translation.uses import Scope, Uses

_ENVIRONMENT = jinja2.Environment(keep_trailing_newline=True)
_BLOCKS = ("if", "for", "filter", "macro", "with", "block", "call", "autoescape")
# Each text, and what stands inside each tag, with its kind.
Tags = Iterator[tuple[str, str]]


def translate(source: Source, body: str, inputs: Shape) -> list[Node]:
    try:
        _ENVIRONMENT.parse(body)
    except jinja2.TemplateSyntaxError as error:
        line = source.line_at(source.body_start) + error.lineno - 1
        raise Unreadable(f"not valid Jinja: {error.message}", line) from None
    return Translator(source, body, inputs).until(Scope())[0]


def printed(
    source: Source, value: Reference, guard: Guard, spell: Callable[[str], str] = str
) -> list[Node]:
    """Prints a value as Prompty does. A thread or an image becomes a message."""
    shape = value.shape
    if shape.declared in ("messages", "image") and value.argument:
        guard.read(value, "read")
        role = {"role": "user"} if shape.declared == "image" else {}
        return [Start(insert={**role, "argument": value.argument})]
    if shape.declared in ("audio", "file"):
        source.note_tag(
            f"An input of the kind {shape.declared} is left out", value.code
        )
        return [Start(insert={})]
    guard.read(value, "print")
    if shape.type not in SCALARS:
        shape.open_up()
        topic = "A list or object is printed with pprint; consider json or a loop"
        source.note_tag(topic, value.code)
        return [guard.printed(value, "{} | pprint".format)]
    if shape.given in ("array", "object"):
        topic = "What is only printed is text, though its sample is a list or object"
        source.note_tag(topic, value.code)
    return [guard.printed(value, spell)]


def tags_of(body: str) -> Tags:
    words: list[str] = []
    for _, kind, text in _ENVIRONMENT.lex(body):
        if kind == "data":
            yield kind, text
        elif kind.endswith("_begin"):
            words = []
        elif kind in ("variable_end", "block_end"):
            yield kind, "".join(words).strip()
        else:
            words.append(" " if kind == "whitespace" else text)


class Translator(Uses):
    def __init__(self, source: Source, body: str, inputs: Shape) -> None:
        super().__init__(inputs)
        self._source, self._tags = source, tags_of(body)

    def until(self, scope: Scope) -> tuple[list[Node], str, str]:
        """The nodes up to a tag that ends them, and that tag's word and head."""
        nodes: list[Node] = []
        while tag := next(self._tags, None):
            kind, text = tag
            if kind == "data":
                nodes.append(text)
            elif kind == "variable_end":
                nodes += self._output(text, scope)
            else:
                word = re.split(r"(?<=\w)\b", f"{text} x", maxsplit=1)[0]
                head = text[len(word) :].strip().removesuffix(":")
                if word in ("else", "elif") or word.startswith("end"):
                    return nodes, word, head
                nodes.append(self._statement(word, head, scope))
        return nodes, "", ""

    def _statement(self, word: str, head: str, scope: Scope) -> Block:
        has_body = word in _BLOCKS or (
            word == "set" and not re.match(r"[\w., ()]+=", head)
        )
        tree = _ENVIRONMENT.parse(
            f"{{% {word} {head} %}}" + f"{{% end{word} %}}" * has_body
        )
        inner = scope
        match tree.body[0]:
            case ast.If(test=test):
                body, end, next_head = self.until(scope.given(*self._test(test, scope)))
                other: list[Node] = []
                if end == "elif":
                    other = [self._statement("if", next_head, scope.given())]
                elif end == "else":
                    proven = (
                        self._test(test.node, scope)
                        if isinstance(test, ast.Not)
                        else []
                    )
                    other = self.until(scope.given(*proven))[0]
                return Block(word, head, body, other)
            case ast.For() as loop:
                return self._loop(loop, head, scope)
            case ast.Assign(target=target, node=value):
                for name in _assigned(target):
                    alias = self._alias(name, value, scope)
                    is_known = name in (*scope.names, *self._root.shape.fields)
                    if scope.guard.is_conditional and is_known:
                        # Below the condition, it may still have its earlier value.
                        earlier = self._path(ast.Name(name, "load"), scope)
                        for each in filter(None, (earlier, alias)):
                            each.shape.uses.add("computed")
                        alias = alias or earlier
                    if alias and not isinstance(target, ast.Name):
                        alias.shape.uses.add("computed")
                        alias = None
                    scope.names[name] = alias
            case ast.AssignBlock(target=target):
                scope.names.update(dict.fromkeys(_assigned(target)))
            case ast.Macro(name=name, args=parameters):
                scope.names[name] = None
                inner = scope.inside({p.name: None for p in parameters})
            case ast.With(targets=targets, values=values):
                inner = scope.inside(
                    {
                        name: self._alias(name, value, scope)
                        for target, value in zip(targets, values)
                        for name in _assigned(target)
                    }
                )
            case ast.FilterBlock():
                pass
            case node:
                self._other(node, word, scope)
        return Block(word, head, self.until(inner)[0] if has_body else None)

    def _other(self, node: ast.Node, word: str, scope: Scope) -> None:
        raise self._source.refusal(f"{{% {word} %}} cannot be carried", word)

    def _loop(self, loop: ast.For, head: str, scope: Scope) -> Loop:
        names: dict[str, Reference | None] = dict.fromkeys(_assigned(loop.target))
        over = loop.iter
        direct = self._path(over, scope)
        if direct:
            self._require(direct.parent, scope)
        else:
            self._read(over, scope)
        items = self._origin(over, scope)
        match loop.target, over:
            case ast.Name(name=name), ast.Call(node=ast.Name(name="range")):
                names[name] = Reference.computed(name, "integer")
            case ast.Name(name=name), _ if items and items.shape.type != "map":
                names[name] = items.each(name)
            case ast.Tuple(items=[_, ast.Name(name=name)]), (
                ast.Call(node=ast.Getattr(node=inner, attr="items"))
                | ast.Filter(name="items" | "dictsort", node=ast.Expr() as inner)
            ):
                owner = self._origin(inner, scope)
                if owner and owner.shape.type == "map":
                    names[name] = Reference(name, owner.shape.item(), exists=True)
            case ast.Tuple(items=parts), _ if items and not items.shape.given:
                row = items.each("row")
                row.shape.keys |= {"min_length": len(parts), "max_length": len(parts)}
                row.shape.declared = "array"
                names = {name: row.each(name) for name in names}
        inner_scope = scope.inside({**names, "loop": None})
        if loop.test:
            inner_scope = inner_scope.given(*self._test(loop.test, inner_scope))
        body, end, _ = self.until(inner_scope)
        other = self.until(scope.given())[0] if end == "else" else []
        return Loop("for", head, body, other, direct.code if direct else "", direct)

    def _output(self, code: str, scope: Scope) -> list[Node]:
        (output,) = _ENVIRONMENT.parse(f"{{{{ {code} }}}}").find_all(ast.Output)
        (first,) = (expression,) = output.nodes
        if value := self._path(expression, scope):
            return printed(self._source, value, scope.guard)
        # Filters take an undefined value for an empty one.
        use, when = None, ""
        while isinstance(first, ast.Filter) and first.node:
            use, first = self._filter_uses.get(first.name, "read"), first.node
        value = self._path(first, scope)
        if value and use in ("read", "array") and code.startswith(value.code):
            scope.guard.read(value)
            empty = {"string": '""', "array": "[]"}.get(value.shape.type)
            if empty and scope.guard.optional_steps(value) == [value]:
                code = f"{value.code} | default({empty}){code[len(value.code):]}"
                when = f"{code} | trim"
            self._require(value.parent, scope)
            scope = (
                scope.given(value)
                if empty or not value.shape.uses - {"need"}
                else scope
            )
        self._read(expression, scope)
        for outcome in _outcomes(expression):
            if value := self._path(outcome, scope):
                value.shape.uses.add("print")
        return [Value(code, when)]


def _outcomes(node: ast.Node | None) -> list[ast.Node]:
    """The parts of an expression that may be its result."""
    match node:
        case ast.Or(left=one, right=other) | ast.CondExpr(expr1=one, expr2=other):
            return _outcomes(one) + _outcomes(other)
    return [node] if node else []


def _assigned(target: ast.Node) -> list[str]:
    return [
        node.name
        for node in (target, *target.find_all(ast.Name))
        if isinstance(node, ast.Name)
    ]
