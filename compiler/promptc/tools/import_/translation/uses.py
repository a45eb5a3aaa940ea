"""Records in each input's shape what Jinja's expressions do with it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from jinja2 import nodes as ast

from promptc.tools.import_.translation.references import Guard, Reference
from promptc.tools.import_.translation.shapes import Shape, Use

# What a filter says of its value. The first of these give the same items back.
_SAME_ITEMS = ("list", "reverse", "sort", "unique", "select", "reject")
_SAME_ITEMS_BY_FIELD = ("selectattr", "rejectattr")
_FILTER_USES: dict[str, Use] = {
    **dict.fromkeys((*_SAME_ITEMS, *_SAME_ITEMS_BY_FIELD), "array"),
    **dict.fromkeys(("join", "map", "first", "last", "sum", "min", "max"), "array"),
    **dict.fromkeys(("batch", "groupby"), "array"),
    **dict.fromkeys(("round", "abs"), "number"),
    **dict.fromkeys(("tojson", "pprint"), "whole"),
    **dict.fromkeys(("dictsort", "items"), "map"),
    **dict.fromkeys(("default", "d"), "test"),
}
_ITEM_USES: dict[str, set[Use]] = {"join": {"print"}, "sum": {"number"}}
_TESTED_TYPES = {
    **dict.fromkeys(("true", "false", "boolean"), "boolean"),
    **dict.fromkeys(("integer", "odd", "even", "divisibleby"), "integer"),
    **dict.fromkeys(("number", "float"), "number"),
}
_ARITHMETIC = (ast.Sub, ast.Mul, ast.Div, ast.FloorDiv, ast.Pow, ast.Neg)


@dataclass(frozen=True)
class Scope:
    guard: Guard = field(default_factory=Guard)
    # What the template defines. `None` for what is no part of an input.
    names: dict[str, Reference | None] = field(default_factory=dict)

    def given(self, *proven: Reference) -> "Scope":
        return replace(self, guard=self.guard.given(*proven))

    def inside(self, names: Mapping[str, Reference | None]) -> "Scope":
        return replace(self, names={**self.names, **names})


class Uses:
    def __init__(self, inputs: Shape) -> None:
        self._root = Reference("", inputs, exists=True)
        self._filter_uses = dict(_FILTER_USES)

    def _alias(self, name: str, node: ast.Node, scope: Scope) -> Reference | None:
        """What a name stands for that is given this value."""
        self._read(node, scope)
        value = self._origin(node, scope)
        return value and Reference(name, value.shape)

    def _origin(self, node: ast.Node, scope: Scope) -> Reference | None:
        """The value from which an expression takes its shape."""
        match node:
            case ast.Filter(name=name, node=ast.Expr() as inner):
                value = self._origin(inner, scope)
                if value and name in ("first", "last") and value.shape.type == "array":
                    return value.each(name)
                is_same = name in (*_SAME_ITEMS, *_SAME_ITEMS_BY_FIELD, "default", "d")
                return value if is_same else None
            case ast.Getitem(node=inner, arg=ast.Slice()):
                return self._origin(inner, scope)
            case ast.Getitem(node=inner, arg=key) if not isinstance(key, ast.Const):
                value, index = self._origin(inner, scope), self._path(key, scope)
                if not value or value.shape.given:
                    return None
                is_number = (
                    index.shape.type in ("integer", "number")
                    if index
                    else not isinstance(key, ast.Name | ast.Concat)
                )
                value.shape.uses.add("array" if is_number else "map")
                return Reference(value.code, value.shape.item(), exists=True)
            case ast.Or(left=inner, right=ast.List() | ast.Dict()):
                return self._origin(inner, scope)
            case ast.Call(
                node=ast.Getattr(node=inner, attr="get"),
                args=[ast.Const(value=str(name)), fallback],
            ) if (owner := self._origin(inner, scope)) and owner.shape.type != "map":
                member = owner.member(name)
                member.shape.uses |= {"read", "test", "presence"}
                if isinstance(getattr(fallback, "value", ""), bool):
                    member.shape.declared = member.shape.given or "boolean"
                return member
            case ast.Call(node=ast.Getattr(node=inner, attr="values")):
                value = self._origin(inner, scope)
                if value and value.shape.type == "map":
                    return Reference(value.code, Shape(items=value.shape.item()))
        return self._path(node, scope)

    def _path(self, node: ast.Node, scope: Scope) -> Reference | None:
        """The input or the part of one that an expression is, if it is one."""
        match node:
            case ast.Name(name=name) if name in scope.names:
                return scope.names[name]
            case ast.Name(name=name):
                return self._root.member(name)
            case ast.Call(
                node=ast.Getattr(node=inner, attr="get"),
                args=[ast.Const(value=str(name))],
            ):
                owner = self._path(inner, scope)
                if owner and owner.shape.type == "map":
                    code = f"{owner.code}.{name}"
                    return Reference(code, owner.shape.item(), owner, exists=False)
                if value := owner and owner.member(name):
                    value.shape.uses |= {"test", "presence"}
                return value
            case ast.Getitem(
                node=inner,
                arg=ast.Const(value=int(index))
                | ast.Neg(node=ast.Const(value=int(index))) as key,
            ):
                index *= -1 if isinstance(key, ast.Neg) else 1
                owner = self._path(inner, scope)
                return (
                    owner.at(str(index))
                    if owner and owner.shape.given != "string"
                    else None
                )
            case ast.Getattr(node=inner, attr=name) | ast.Getitem(
                node=inner, arg=ast.Const(value=str(name))
            ):
                owner = self._path(inner, scope)
                if not owner and (origin := self._origin(inner, scope)):
                    origin.member(name).shape.uses.add("read")
                return owner.member(name) if owner else None
        return None

    def _require(self, value: Reference | None, scope: Scope) -> None:
        """An expression that is kept as it is cannot be given a guard."""
        for step in scope.guard.optional_steps(value):
            step.shape.required = True

    def _test(self, node: ast.Node, scope: Scope) -> list[Reference]:
        """The values that exist if the test passes."""
        match node:
            case ast.And(left=left, right=right):
                # In `a and a.b`, it does not matter what else `a` holds.
                asked = right
                if isinstance(right, ast.Compare) and right.ops[0].op not in (
                    "ne",
                    "notin",
                ):
                    asked = right.expr
                owner, member = self._path(left, scope), self._path(asked, scope)
                if owner and member and member.parent == owner:
                    owner.shape.uses.add("test")
                    return self._test(right, scope.given(owner))
                proven = self._test(left, scope)
                return proven + self._test(right, scope.given(*proven))
            case ast.Or() | ast.Not():
                for child in node.iter_child_nodes():
                    self._test(child, scope)
                return []
            case ast.Test(name=name, node=inner) if name in (
                "defined",
                "undefined",
                "none",
            ):
                if value := self._path(inner, scope):
                    value.shape.uses |= {
                        "read",
                        "test",
                        "none" if name == "none" else "presence",
                    }
                    self._require(value.parent, scope)
                    return [value] * (name == "defined")
                return self._test(inner, scope) * (name == "defined")
            case ast.Filter(
                name="default" | "d",
                node=ast.Expr() as inner,
                args=[ast.Const(value=bool())],
            ):
                if value := self._path(inner, scope):
                    value.shape.uses.add("presence")
                self._test(inner, scope)
                return []
            case ast.Compare(
                expr=inner,
                ops=[ast.Operand(op="eq" | "ne", expr=ast.Const(value=None))],
            ):
                return self._test(ast.Test(inner, "none", [], [], None, None), scope)
            case ast.Compare(
                expr=ast.Filter(name="length" | "count", node=ast.Expr() as inner),
                ops=[ast.Operand(op="gt", expr=ast.Const())],
            ):
                if value := self._path(inner, scope):
                    value.shape.uses.add("read")
                return self._test(inner, scope)
            case ast.Compare(
                expr=inner, ops=[ast.Operand(op="eq" | "ne", expr=ast.Const() as other)]
            ):
                if value := self._path(inner, scope):
                    value.shape.uses.add("presence" if not other.value else "test")
                    value.shape.declared = (
                        value.shape.given
                        or Reference.constant(other.value).shape.declared
                    )
                return self._test(inner, scope) * (node.ops[0].op == "eq")
        if value := self._path(node, scope):
            value.shape.uses |= {"test", "truth"}
            self._require(value.parent, scope)
            return [value]
        self._read(node, scope)
        return []

    def _read(self, node: ast.Node, scope: Scope, use: Use = "read") -> None:
        if value := self._path(node, scope):
            if use == "map" and value.shape.given:
                use = "whole"
            if use == "whole":
                value.shape.open_up()
            # Text has the filters of arrays too.
            is_text = use == "array" and value.shape.given == "string"
            value.shape.uses |= {"read"} if is_text else {"read", use}
            if use == "array" and not is_text:
                value.shape.item().uses.add("read")
            self._require(value.parent if use == "test" else value, scope)
            return
        if part := self._origin(node, scope):
            part.shape.uses.add("read")
            # What has a fallback is used as the result is.
            if use in ("number", "array", "map") and not part.shape.given:
                is_fallback = isinstance(node, ast.Call | ast.Or) or getattr(
                    node, "name", ""
                ) in ("default", "d")
                part.shape.uses |= {use} if is_fallback else set()
        children = list(node.iter_child_nodes())
        match node:
            case ast.CondExpr(test=test, expr1=then, expr2=otherwise):
                self._read(then, scope.given(*self._test(test, scope)))
                children, scope = [otherwise] if otherwise else [], scope.given()
            case ast.Not():
                self._test(node, scope)
                return
            case ast.Or() | ast.And():
                self._read(children.pop(0), scope, "test")
                scope = scope.given()
            case ast.Test(name="defined" | "undefined" | "none"):
                self._test(node, scope)
                return
            case ast.List() | ast.Dict():
                scope = scope.given()
            case ast.Slice():
                for name_node in node.find_all(ast.Name):
                    if bound := self._path(name_node, scope):
                        bound.shape.uses.add("integer")
            case ast.Filter(name=name, node=ast.Expr() as inner):
                self._read(children.pop(0), scope, self._filter_uses.get(name, "read"))
                self._read_items(node, self._origin(inner, scope))
                if name in ("default", "d") and (value := self._path(inner, scope)):
                    value.shape.uses.add("presence")
            case ast.Test(name=name, node=inner) if name in _TESTED_TYPES:
                if value := self._path(inner, scope):
                    value.shape.declared = value.shape.given or _TESTED_TYPES[name]
            case ast.Call(node=ast.Getattr(node=inner, attr=method), args=arguments):
                children.pop(0)
                self._read(
                    inner,
                    scope,
                    "map" if method in ("items", "keys", "values") else "read",
                )
                match method, arguments, self._origin(inner, scope):
                    case "get", [ast.Const(value=str(name))], Reference() as owner:
                        owner.member(name).shape.uses |= {"read", "test", "presence"}
                    case "join", [items], _:
                        self._read(items, scope, "array")
                    case "items" | "keys" | "values", _, Reference() as owner:
                        for name in owner.shape.names:
                            owner.member(name).shape.uses.add("read")
            case ast.Call(node=ast.Name(name=name)):
                children.pop(0)
                for child in children if name == "range" else ():
                    if count := self._path(child, scope):
                        count.shape.declared = count.shape.given or "integer"
            case ast.Compare(
                expr=left, ops=[ast.Operand(op=op, expr=right)]
            ) if op not in ("in", "notin"):
                sides = [s.shape for n in (left, right) if (s := self._path(n, scope))]
                is_order = op not in ("eq", "ne") and len(sides) == 2
                if any(
                    side.type in ("integer", "number") or (is_order and not side.given)
                    for side in sides
                ):
                    for side in sides:
                        side.uses.add("number")
        are_numbers = use == "number" and isinstance(node, ast.Tuple)
        use = "number" if are_numbers or _takes_numbers(node) else "read"
        for child in children:
            self._read(
                child.expr if isinstance(child, ast.Operand) else child, scope, use
            )

    def _read_items(self, node: ast.Filter, items: Reference | None) -> None:
        """`map(attribute="name")` and its like name a field of the items."""
        named = [keyword.value for keyword in node.kwargs if keyword.key == "attribute"]
        if node.name in (*_SAME_ITEMS_BY_FIELD, "groupby"):
            named += node.args[:1]
        uses = _ITEM_USES.get(node.name, set())
        if items and uses and not named and items.shape.type == "array":
            items.shape.item().uses |= uses
        for name in named:
            if items and isinstance(name, ast.Const):
                member = items.each("item").member(str(name.value))
                member.shape.uses |= uses | {
                    "test" if node.name in _SAME_ITEMS_BY_FIELD else "need"
                }
                if node.args[2:]:
                    member.shape.uses.add("read")


def _takes_numbers(node: ast.Node) -> bool:
    types = {type(constant.value) for constant in node.find_all(ast.Const)}
    match node:
        case ast.Compare(expr=ast.Getattr(node=ast.Name(name="loop"), attr=name)):
            return "index" in name
        case ast.Add(right=ast.Const(value=other)) | ast.Compare(
            ops=[ast.Operand(expr=ast.Const(value=other))]
        ):
            return type(other) in (int, float)
        case ast.Compare() | ast.Add():
            return types in ({int}, {float})
        case ast.Filter(name="format", node=ast.Const(value=str(pattern))) | ast.Mod(
            left=ast.Const(value=str(pattern))
        ):
            return set(re.findall(r"%[^a-z%]*([a-z])", pattern)) <= set("dfeg")
        case ast.Call(
            node=ast.Getattr(node=ast.Const(value=str(pattern)), attr="format")
        ):
            return all(end in ",dfeg%" for end in re.findall(r"(.)\}", pattern))
    return isinstance(node, _ARITHMETIC)
