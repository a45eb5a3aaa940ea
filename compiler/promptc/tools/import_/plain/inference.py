"""Reads a template and its partials only to learn what they do with each value."""

import copy
import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager

import jinja2
from jinja2 import nodes as ast

from promptc.base.scanner import scan
from promptc.ir.types import Type
from promptc.tools.import_.filters import Filters
from promptc.tools.import_.model import Options, Unreadable
from promptc.tools.import_.plain.texts import Text
from promptc.tools.import_.translation.jinja import Tags, Translator, tags_of
from promptc.tools.import_.translation.nodes import Block
from promptc.tools.import_.translation.references import Loop, Reference
from promptc.tools.import_.translation.shapes import Shape, Use
from promptc.tools.import_.translation.source import Source
from promptc.tools.import_.translation.uses import Scope

_READINGS = 2
_MOST_EXPANSIONS = 2000
# These filters see the order of keys, and a tuple as no list.
_RAW = ("pprint", "string", "tojson")
# These say nothing of the items, and those only choose a value or test that it exists.
_COUNTING = ("length", "count")
_PASSING = ("default", "d", "defined", "undefined", "none")
_CHOOSING = (ast.Or, ast.And, ast.Not, ast.CondExpr)
_NEIGHBOUR = re.compile(r"\b(?:prev|next)item\b")
_METHODS = {name for type_ in (str, list, dict) for name in dir(type_)}
_ANNOTATED_USES: dict[str, Use] = {
    "integer": "integer",
    "number": "number",
    "list": "array",
    "mapping": "map",
}


class Inference(Translator):
    def __init__(self, main: Text, options: Options) -> None:
        filters, self._has_method_fields = options.filters, options.method_fields
        self._methods: set[str] = set()
        self.inputs = Shape(required=True)
        # What the translator would note is about a text that it rewrites.
        super().__init__(Source(main.source.file, ""), "", self.inputs)
        # What each expression that is a value stands for, wherever it is written.
        self.shapes: dict[str, dict[Shape, Shape]] = {}
        self.filters_used: set[str] = set()
        self._text, self._expansions = main, 0
        self._macros: dict[str, tuple[ast.Macro, Tags]] = {}
        # Those that may be text or lists, each with what is looked for in it.
        self._searched: dict[Shape, list[Shape]] = {}
        self._signatures = filters.takes
        self._reads_neighbours = any(
            _NEIGHBOUR.search(text.source.text) for text in main.with_partials
        )
        self._filter_uses |= dict.fromkeys(filters.takes, "read")
        for text in main.with_partials:
            self._refuse_the_foreign(text, filters)
        for _ in range(_READINGS):
            for shape in itertools.chain(*self.shapes.values()):
                shape.uses.discard("computed")  # as more types are known now
            with self._reading(tags_of(main.source.text), main):
                self.until(Scope())
        _pool_keys(self.inputs)
        for code, shapes in self.shapes.items():
            for shape in shapes:
                self._settle(shape, code)

    def without_calls(self, template: str) -> str:
        """The template, with a field in the place of each method of the application's."""
        for tag in reversed(list(scan(template)) if self._methods else []):
            runs = zip(*(tag.tokens[n:] for n in range(4)))
            for dot, name, opener, closer in reversed(list(runs)):
                if (
                    name.text in self._methods
                    and dot.text + opener.text + closer.text == ".()"
                ):
                    template = template[: name.end] + template[closer.end :]
        return template

    def _settle(self, shape: Shape, code: str) -> None:
        """Tells where the prompt takes a value in another way than Jinja does."""
        note = self._text.source.note
        if "call" in shape.uses:
            note("A method is now a field; pass its result", code, None)
        if (wanted := self._searched.pop(shape, None)) is not None:
            is_told = shape.declared or shape.uses & {"print", "computed", "raw"}
            if shape.type == "string" and not is_told:
                topic = "What is only searched or counted is taken for a list, not text"
                note(topic, code, None)
                shape.uses |= {"array", "searched"}
                shape.item().declared = wanted[0].type if wanted else None
                shape.item().uses.add("read")
            if wanted or shape.type not in ("array", "map"):
                shape.uses.add("computed")
        looked_at = shape.uses & {"print", "computed", "none", "whole"}
        if shape.type == "string" and "truth" in shape.uses and not looked_at:
            shape.declared = shape.declared or "boolean"
        if shape.type == "object" and shape.uses & {"computed", "whole"}:
            shape.uses.add("whole")
            note("An object that is used whole refuses other keys", code, None)

    def _refuse_the_foreign(self, text: Text, filters: Filters) -> None:
        environment = jinja2.Environment()
        tree = environment.parse(text.source.text)
        modules = {"loop", *(node.target for node in tree.find_all(ast.Import))}
        for node in tree.find_all(ast.Node):
            problem = ""
            match node:
                case ast.CallBlock():
                    problem = (
                        "{% call %} is not supported; set the text as a block,"
                        " and pass it to the macro"
                    )
                case (
                    ast.Include() | ast.Import() | ast.FromImport() | ast.Extends()
                ) if not isinstance(node.template, ast.Const):
                    problem = (
                        "the template's name is computed; include each under an if"
                    )
                case ast.Filter(name="map", args=[ast.Const(value=name), *_]) | (
                    ast.Filter(name=name)
                ) if name in (*filters.takes, *filters.others):
                    self.filters_used.add(name)
                    if name in filters.others:
                        problem = (
                            f"the file of --filters has {name!r}, but not as a plain"
                            " def; write one, with annotations, that calls it"
                        )
                case ast.Filter(name=name) if name not in environment.filters:
                    problem = (
                        f"the filter {name!r} is not Jinja's; define a function of that"
                        " name, with annotations, in the file of --filters"
                    )
                case ast.Call(node=ast.Getattr(node=ast.Name(name=name))) if (
                    name in modules
                ):
                    pass
                case ast.Call(node=ast.Getattr(attr=name)) if name not in _METHODS:
                    is_bare = not list(node.iter_child_nodes(exclude=("node",)))
                    if is_bare and self._has_method_fields:
                        self._methods.add(name)
                        continue
                    problem = (
                        f"{name}() is a method, but not of text, a list or a dict; call"
                        " it in your application, and pass its result as a field"
                    ) + ", which --method-fields declares" * is_bare
            if problem:
                raise text.refusal(problem, node.lineno)

    @contextmanager
    def _reading(self, tags: Tags, text: Text) -> Iterator[None]:
        self._expansions += 1
        if self._expansions > _READINGS * _MOST_EXPANSIONS:
            raise Unreadable(
                f"it expands over {_MOST_EXPANSIONS:,} includes and macros"
            )
        before = self._tags, self._text
        self._tags, self._text = tags, text
        yield
        self._tags, self._text = before

    def _other(self, node: ast.Node, word: str, scope: Scope) -> None:
        if not isinstance(node, ast.Include | ast.Import | ast.FromImport):
            return  # the compiler says what is wrong with it
        text = self._text.includes.get(getattr(node.template, "value", ""))
        if text:
            with self._reading(tags_of(text.source.text), text):
                self.until(scope.inside({}))
        if isinstance(node, ast.Import):
            scope.names[node.target] = None
        for entry in node.names if isinstance(node, ast.FromImport) else ():
            if isinstance(entry, tuple) and entry[0] in self._macros:
                self._macros[entry[1]] = self._macros[entry[0]]

    def _statement(self, word: str, head: str, scope: Scope) -> Block:
        """A macro's body is read again at each call, with the values that it gets."""
        if word == "macro":
            tree = jinja2.Environment().parse(f"{{% macro {head} %}}{{% endmacro %}}")
            (macro,) = tree.find_all(ast.Macro)
            self._tags, body = itertools.tee(self._tags)
            self._macros[macro.name] = macro, body
            return super()._statement(word, head, scope.given())
        return super()._statement(word, head, scope)

    def _loop(self, loop: ast.For, head: str, scope: Scope) -> Loop:
        """Items that the body does not read by the loop's names may be put to any use."""
        over: ast.Node = loop.iter
        match loop.target, over:
            case (
                ast.Tuple(items=[_, ast.Name()]),
                ast.Call(node=ast.Getattr(node=inner, attr="items"))
                | ast.Filter(name="items", node=ast.Expr() as inner),
            ) | (ast.Name(), ast.Call(node=ast.Getattr(node=inner, attr="values"))):
                over = inner
        match over:
            case ast.Or(left=inner, right=ast.List(items=[]) | ast.Dict(items=[])) | (
                ast.Filter(
                    name="default" | "d",
                    node=ast.Expr() as inner,
                    args=[ast.List(items=[]) | ast.Dict(items=[]), *_],
                )
            ):
                over = inner
        if self._reads_neighbours or not self._path(over, scope):
            self._mark(over, scope, "computed")
        return super()._loop(loop, head, scope)

    def _read(self, node: ast.Node, scope: Scope, use: Use = "read") -> None:
        match node:
            case ast.Call(node=ast.Name(name=name) | ast.Getattr(attr=name)) if (
                name in self._macros
            ):
                macro, body = self._macros.pop(name)
                given = dict(
                    zip((parameter.name for parameter in macro.args), node.args)
                )
                given |= {keyword.key: keyword.value for keyword in node.kwargs}
                names: dict[str, Reference | None] = {p.name: None for p in macro.args}
                for parameter, value in given.items():
                    names[parameter] = self._alias(parameter, value, scope)
                for target, value in zip(macro.args[::-1], macro.defaults[::-1]):
                    if target.name not in given:
                        self._mark(value, scope.inside(names), "computed")
                        self._alias(target.name, value, scope.inside(names))
                with self._reading(copy.copy(body), self._text):
                    self.until(scope.inside(names))
                self._macros[name] = macro, body
            case _:
                if isinstance(node, ast.Filter) and node.name in self._signatures:
                    self._read_parameters(node, scope)
                super()._read(node, scope, use)
                self._mark(node, scope, None)

    def _read_parameters(self, call: ast.Filter, scope: Scope) -> None:
        types = self._signatures[call.name]
        given = dict(zip(types, (call.node, *call.args)))
        for name, node in (given | {k.key: k.value for k in call.kwargs}).items():
            if node and (value := self._origin(node, scope)):
                _annotate(value.shape, types.get(str(name)))

    def _test(self, node: ast.Node, scope: Scope) -> list[Reference]:
        self._mark(node, scope, None)
        return super()._test(node, scope)

    def _alias(self, name: str, node: ast.Node, scope: Scope) -> Reference | None:
        self._mark(node, scope, None if self._path(node, scope) else "computed")
        return super()._alias(name, node, scope)

    def _mark(self, node: ast.Node, scope: Scope, use: Use | None) -> None:
        """Notes each value of which more matters than its text, truth or presence."""
        if value := self._path(node, scope):
            value.shape.uses |= {use} if use else set()
            return
        parts = list(node.iter_child_nodes())
        if isinstance(node, ast.Call):
            parts[:1] = node.node.iter_child_nodes()
        # That of a filter, a test, a function or a method.
        callee = node.node if isinstance(node, ast.Call) else node
        name = getattr(callee, "name", getattr(callee, "attr", ""))
        operand = self._path(parts[0], scope) if parts else None
        if isinstance(node, ast.Compare):
            self._mark_compared(node, scope)
        match node:
            case ast.Compare(
                ops=[ast.Operand(op="in" | "notin", expr=inner)]
            ) if self._is_searched(inner, node.expr, scope, use):
                parts.pop()
            case ast.Filter(
                name="length" | "count", node=ast.Expr() as inner
            ) if self._is_searched(inner, None, scope, use):
                return
        is_collection = operand and operand.shape.type in ("array", "map")
        if is_collection and name in (*_COUNTING, "items", "values"):
            use = None if name in _COUNTING else use
        elif name == "list" and parts and isinstance(parts[0], ast.Call):
            pass  # as in `if a.values() | list`, which reads no item
        elif name in (*_RAW, *self.filters_used) and not (name == "tojson" and operand):
            use = "raw"
        elif not (isinstance(node, _CHOOSING) or name in (*_PASSING, *self._macros)):
            use = use or "computed"
        for part in parts:
            self._mark(part, scope, use)

    def _mark_compared(self, node: ast.Compare, scope: Scope) -> None:
        """A tuple equals no list, so a compared collection must keep Python's form."""
        sides = [node.expr, *(operand.expr for operand in node.ops)]
        if any(isinstance(side, ast.Const) for side in sides):
            return
        for side in sides[:-1] if node.ops[-1].op in ("in", "notin") else sides:
            value = self._origin(side, scope)
            if value and value.shape.type in ("array", "map", "object"):
                self._mark(side, scope, "raw")

    def _is_searched(
        self, node: ast.Node, wanted: ast.Node | None, scope: Scope, use: Use | None
    ) -> bool:
        """Notes a value of which only a member or the length matters here."""
        if not (value := self._path(node, scope)):
            # It may fall back on a list, as in `a or []`.
            if node.find(ast.List) and (value := self._origin(node, scope)):
                value.each("item").shape.uses.add("read")
            return False
        members = self._searched.setdefault(value.shape, [])
        if isinstance(wanted, ast.Const):
            members.append(Reference.constant(wanted.value).shape)
        elif wanted:
            member = self._path(wanted, scope)
            members.append(member.shape if member else Shape("string"))
        return use != "raw"

    def _path(self, node: ast.Node, scope: Scope) -> Reference | None:
        match node:
            case ast.Call(node=ast.Getattr(attr=name)) if name in self._methods:
                if value := self._path(node.node, scope):
                    # Else an object that still has the method would pass for one without.
                    value.shape.required = True
                    value.shape.uses.add("call")
                return value
        if value := super()._path(node, scope):
            owner = value.parent.shape if value.parent else self.inputs
            self.shapes.setdefault(value.code, {})[value.shape] = owner
        return value

    def _require(self, value: Reference | None, scope: Scope) -> None:
        """Only what every call reads is required. The rest gets a default if it must."""
        if value:
            scope.guard.read(value)


def _pool_keys(shape: Shape) -> None:
    """What is done with one key of a map is done with its values, as they have one type."""
    for member in shape.fields.values() if shape.type == "map" else ():
        _add_uses(shape.item(), member)
        # The proof's calls may lack this key, so they cannot vouch for a conversion.
        if member.uses - {"print", "need"} or "test" in shape.item().uses:
            shape.uses.add("computed")
    for inner in filter(None, (*shape.fields.values(), shape.items)):
        _pool_keys(inner)


def _add_uses(shape: Shape, other: Shape) -> None:
    shape.uses |= other.uses - {"need"}
    for name, member in other.fields.items():
        _add_uses(shape.member(name), member)
    if other.items:
        _add_uses(shape.item(), other.items)


def _annotate(shape: Shape, type_: Type | None) -> None:
    """Gives a value the type of the parameter that gets it."""
    if type_ is None:
        return  # the compiler says what is wrong with it
    kind = type_.kind
    if kind == "json" or (kind == "mapping" and shape.type == "object"):
        shape.open_up()
    elif kind == "boolean":
        shape.declared = kind
    elif kind == "mixed" and shape.type not in ("array", "map", "object"):
        _annotate(shape, type_.members[0])
    else:
        shape.uses |= {"read", _ANNOTATED_USES.get(kind, "read")}
        if kind in ("list", "mapping"):
            _annotate(shape.item(), type_.members[-1])
