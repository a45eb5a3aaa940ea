"""Handlebars with Dotprompt's helpers, as Handlebars.js renders it."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import dotpromptz_handlebars as hb
from dotpromptz_handlebars._render import compile_template

from promptc.importers.model import Unreadable
from promptc.importers.translation.messages import all_of, choice, negated
from promptc.importers.translation.nodes import (
    Block,
    Node,
    Partial,
    Start,
    has_start,
    merged,
)
from promptc.importers.translation.references import Guard, Loop, Reference, placed
from promptc.importers.translation.shapes import SCALARS, Shape
from promptc.importers.translation.source import MOST_TAGS, Source

_STEP = re.compile(r"\[([^\]]*)\]|(\.\.|[^./\[]+)")
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?")
_LOOP = {
    "index": ("loop.index0", "integer"),
    "key": ("loop.index0", "integer"),
    "first": ("loop.first", "boolean"),
    "last": ("loop.last", "boolean"),
}
_MOST_TAGS_SEARCHED = 300

Call = Mapping[str, Any]
# A partial's file and its nodes, by name.
Partials = Callable[[str], tuple[Source, Sequence[hb.Node]] | None]


@dataclass(frozen=True)
class Context:
    value: Reference | None
    # What a partial's call adds to the value.
    named: Mapping[str, Reference | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Scope:
    source: Source
    # The innermost is last.
    contexts: tuple[Context, ...]
    guard: Guard
    # Block parameters, and `@index` and its like.
    names: Mapping[str, Reference | None] = field(default_factory=dict)
    partials: Mapping[str, Sequence[hb.Node]] = field(default_factory=dict)
    open_partials: tuple[str, ...] = ()
    loops: int = 0

    def given(self, *proven: Reference) -> "Scope":
        return replace(self, guard=self.guard.given(*proven))

    def inside(
        self, value: Reference | None, names: Mapping[str, Reference | None]
    ) -> "Scope":
        contexts = (*self.contexts, Context(value))
        return replace(self, contexts=contexts, names={**self.names, **names})


def parse(source: Source, text: str) -> Sequence[hb.Node]:
    """`text` is the source's body, which may have lost white space at its ends."""
    if not (fault := _fault(text)):
        return compile_template(text)
    # The parser gives no position. The tag to blame is that from which the fault stays.
    ends = [tag.end() for tag in re.finditer(r"\}\}+", text)]
    blamed = len(text)
    for end in reversed(ends[-_MOST_TAGS_SEARCHED:]):
        if _fault(text[:end]) != fault:
            break
        blamed = end
    offset = max(source.text.find(text, source.body_start), 0) + text.rfind(
        "{{", 0, blamed
    )
    raise Unreadable(f"not valid Handlebars: {fault}", source.line_at(offset))


def _fault(text: str) -> str:
    try:
        compile_template(text)
    except (ValueError, RecursionError) as error:
        return str(error)
    except IndexError:
        return "a tag has no name"
    return ""


class Handlebars:
    def __init__(self, inputs: Shape, partials: Partials = lambda name: None) -> None:
        self.root, self._partials = Reference("", inputs, exists=True), partials
        self._count = 0

    def translate(
        self, source: Source, program: Sequence[hb.Node], guard: Guard
    ) -> list[Node]:
        self._count = 0
        return self.nodes(program, Scope(source, (Context(self.root),), guard))

    def nodes(self, program: Sequence[hb.Node], scope: Scope) -> list[Node]:
        result: list[Node] = []
        self._count += len(program)
        if self._count > 2 * MOST_TAGS + 1:
            raise Unreadable(f"with its partials it has over {MOST_TAGS:,} tags")
        for node in program:
            match node:
                case hb.Text():
                    result.append(node.value)
                case hb.Mustache():
                    result += self.tag(node, scope)
                case hb.Block():
                    result += self.block(node, scope)
                case hb.InlinePartial():
                    partials = {**scope.partials, node.name: node.body}
                    scope = replace(scope, partials=partials)
                case hb.Partial() | hb.PartialBlock():
                    result += self._partial(node, scope)
        return result

    def value(self, token: str, scope: Scope) -> Reference | None:
        """`None` for what can have no value."""
        if token.startswith("("):
            match parse(scope.source, f"{{{{{token[1:-1]}}}}}"):
                case [hb.Mustache(call)]:
                    return self._result(call, scope)
            raise scope.source.refusal(f"{token} is not a call of a helper", token)
        if (constant := _constant(token)) is not None:
            return Reference.constant(constant)
        if token in ("null", "undefined"):
            return None
        steps = [
            found[1] or found[2] or "" for found in _STEP.finditer(token.lstrip("@"))
        ]
        if token.startswith("@"):
            reference = self._data(steps.pop(0) if steps else "", token, scope)
        else:
            reference, steps = self._first(token, steps, scope)
        for step in steps:
            reference = self.step(reference, step)
        if token.startswith("@") and not token.startswith("@root"):
            for part in reference.chain() if reference else ():
                part.shape.required = False
        return reference

    def _first(
        self, token: str, steps: list[str], scope: Scope
    ) -> tuple[Reference | None, list[str]]:
        climbs = steps.count("..")
        if climbs >= len(scope.contexts):
            return None, []
        context = scope.contexts[-1 - climbs]
        rest = [step for step in steps if step not in ("..", "this")]
        is_bare = rest == steps and not token.startswith(".")
        for names in (scope.names if is_bare else {}, context.named):
            if rest and rest[0] in names:
                return names[rest[0]], rest[1:]
        return context.value, rest

    def _data(self, name: str, token: str, scope: Scope) -> Reference | None:
        if name == "root":
            return self.root
        if name in _LOOP:
            return scope.names.get(f"@{name}")
        if name == "..":
            raise scope.source.refusal(f"{token} cannot be carried", token)
        scope.source.note_tag("A value of the context is now an argument", f"@{name}")
        return self.root.member(f"context_{name}")

    def step(self, reference: Reference | None, name: str) -> Reference | None:
        if reference is None:
            return None
        shape = reference.shape
        if reference.code and shape.given != "object" and "object" not in shape.uses:
            if name == "length":
                shape.uses.add("read" if shape.given == "string" else "array")
                length = f"({reference.code} | length)"
                return Reference.computed(length, "integer", reference)
            if name.isdecimal() and shape.declared not in SCALARS:
                return reference.at(name)
        is_closed = shape.declared in (*SCALARS, "array")
        return None if is_closed else reference.member(name)

    def _result(self, call: Call, scope: Scope) -> Reference | None:
        """What a helper gives that prints text."""
        name, tokens = call["name"], call["args"]
        if name not in ("json", "lookup") or len(tokens) < 1 + (name == "lookup"):
            reason = f"the helper {name!r} is defined in code, and cannot be carried"
            if name in ("json", "lookup"):
                reason = f"{name!r} lacks an argument"
            raise scope.source.refusal(reason, name)
        value = self.value(tokens[0], scope)
        if name == "json":
            indent = str(_constant(call["hash"].get("indent", "0")))
            return self._json(value, indent if indent.isdecimal() else "0", scope)
        if (key := _constant(tokens[1])) is not None:
            return self.step(value, str(key))
        index = self.value(tokens[1], scope)
        if not (value and value.code and index and index.shape.type == "integer"):
            raise scope.source.refusal(
                "'lookup' by a computed name is not carried", name
            )
        scope.guard.read(index, "read")
        return value.at(index.code)

    def _json(self, value: Reference | None, indent: str, scope: Scope) -> Reference:
        spelled = " | json" if indent == "2" else f" | json({indent})"
        if value is None:
            return Reference.constant("null")
        if not (value.code or value.shape.declared):
            topic = "Without a schema, all inputs as JSON are the one argument `input`"
            scope.source.note_tag(topic, "json")
            value = value.member("input")
        if value.code:
            value.shape.open_up()
            scope.guard.read(value)
            return Reference.computed(value.code + spelled, "string", value)
        members = []
        for name in value.shape.names:
            member = value.member(name)
            if member.shape.uses & {"image", "messages"}:
                continue
            member.shape.open_up()
            fallback = " | default(none)" * bool(scope.guard.gaps(member))
            members.append(f"{json.dumps(name)}: {member.code}{fallback}")
        topic = "JSON of all inputs has those that the file names, and null for an absent one"
        scope.source.note_tag(topic, "json")
        return Reference.computed(f"{{{', '.join(members)}}}{spelled}", "string")

    def tag(self, node: hb.Mustache, scope: Scope) -> list[Node]:
        call, source = node.call, scope.source
        match call["name"]:
            case "role" if call["args"]:
                return [self._role(call["args"][0], scope)]
            case "history":
                inputs = self.root.shape
                name = "history"
                while inputs.member(name).declared or inputs.member(name).uses - {
                    "messages"
                }:
                    name = f"chat_{name}"
                inputs.member(name).uses.add("messages")
                return [Start("assistant", {"argument": name})]
            case "media":
                return self._media(call, scope)
            case "section" if call["args"]:
                source.note_tag("A section only starts a new message", "section")
                return [Start()]
            case "log":
                return []
        is_call = call["args"] or call["hash"]
        value = (
            self._result(call, scope) if is_call else self.value(call["name"], scope)
        )
        return self.printed(value, call["name"], scope)

    def printed(self, value: Reference | None, token: str, scope: Scope) -> list[Node]:
        if value is None:
            return []
        if not value.code:
            raise scope.source.refusal("all inputs are printed as one; use json", token)
        if "image" in value.shape.uses and value.argument:
            topic = (
                "An image's address is printed from an argument of its own, NAME_url"
            )
            scope.source.note_tag(topic, token)
            value = self.root.member(f"{value.argument}_url")
        shape = value.shape
        shape.uses.add("read" if shape.given == "array" else "print")
        scope.guard.read(value)
        spelled, item = "", shape.item() if shape.type == "array" else None
        if shape.type == "boolean":
            spelled = " | lower"
        elif item and (item.given or "string") in SCALARS:
            item.uses.add("print")
            spelled = ' | map("lower")' * (item.type == "boolean") + ' | join(",")'
        elif shape.type not in SCALARS:
            topic = "An object is printed as JSON, and not as [object Object]"
            scope.source.note_tag(topic, token)
            shape.open_up()
            spelled = " | json(0)"
        return [scope.guard.printed(value, lambda code: code + spelled)]

    def _role(self, token: str, scope: Scope) -> Start:
        if (name := _constant(token)) is not None:
            return Start(scope.source.role(str(name)))
        value = self.value(token, scope)
        if not (value and scope.loops):
            reason = "a role is computed; write each under a condition"
            raise scope.source.refusal(reason, "role", token)
        return Start(value.code, is_computed=True)

    def _media(self, call: Call, scope: Scope) -> list[Node]:
        source, hashed = scope.source, call["hash"]
        value = self.value(hashed.get("url", "null"), scope)
        if value is None:
            return []
        kind = _constant(hashed.get("contentType", '"image/"'))
        if isinstance(kind, str) and not kind.startswith("image/"):
            raise source.refusal(f"media can only be an image, not {kind}", "media")
        if not (value.argument or (scope.loops and value.exists)):
            reason = "media must be an input of its own, or an item of one"
            raise source.refusal(reason, "media")
        value.shape.uses.add("image")
        scope.guard.read(value)
        source.note_tag("Media is an image: bytes, a path or a data: URL", "media")
        start = Start(insert={"role": "", "argument": value.argument})
        return [Block("if", value.code, [start]) if scope.guard.gaps(value) else start]

    def block(self, node: hb.Block, scope: Scope) -> list[Node]:
        name, tokens = node.call["name"], node.call["args"]
        count = 2 if name.endswith("Equals") else 1
        if name not in (
            "if",
            "unless",
            "with",
            "each",
            "ifEquals",
            "unlessEquals",
            "role",
        ):
            if tokens or node.call["hash"]:
                self._result({**node.call, "args": []}, scope)
            return self.section(node, scope)
        if len(tokens) != count:
            reason = f"#{name} takes {'one value' if count == 1 else 'two values'}"
            raise scope.source.refusal(reason, name, *tokens[:1])
        if name == "role":
            topic = "The text inside #role is kept, though Dotprompt drops it"
            scope.source.note_tag(topic, "role")
            return [self._role(tokens[0], scope), *self.nodes(node.body, scope)]
        value, *others = [self.value(token, scope) for token in tokens]
        if name == "each":
            return self.each(value, node, scope)
        inner = scope.given(value) if value else scope
        if others:
            test, inner = _equal(value, others[0], scope.guard), scope.given()
        else:
            with_zero = name == "with" or node.call["hash"].get("includeZero") == "true"
            test = self.truth(value, scope, with_zero)
        if name == "with":
            inner = inner.inside(value, dict.fromkeys(node.call["params"][:1], value))
        arms = node.body, node.inverse
        body, other = reversed(arms) if name.startswith("unless") else arms
        return self._arms(test, body, inner, other, scope)

    def _arms(
        self,
        test: str | bool,
        body: Sequence[hb.Node],
        inner: Scope,
        other: Sequence[hb.Node],
        scope: Scope,
    ) -> list[Node]:
        if isinstance(test, bool):
            return self.nodes(body, inner) if test else self.nodes(other, scope)
        return [choice(test, self.nodes(body, inner), self.nodes(other, scope.given()))]

    def truth(
        self, value: Reference | None, scope: Scope, with_zero: bool
    ) -> str | bool:
        if not (value and value.code):
            return value is not None
        value.shape.uses.add("test")
        # An empty object is true.
        if value.shape.type in ("object", *("integer", "number") * with_zero):
            gaps = scope.guard.gaps(value)
            return all_of([f"{step.code} is defined" for step in gaps]) or True
        return all_of([*scope.guard.reach(value), value.code])

    def section(self, node: hb.Block, scope: Scope) -> list[Node]:
        """`{{#name}}` repeats for a list, and enters an object."""
        name = node.call["name"]
        value = self.value(name, scope)
        if value and not value.shape.given:
            tags = [n for n in node.body if isinstance(n, hb.Mustache | hb.Block)]
            known = {name, *self.root.shape.names}
            if any(tag.call["name"].split(".")[0] not in known for tag in tags):
                value.shape.uses.add("array")
            if "array" in value.shape.uses:
                scope.source.note_tag("A section is taken to be over a list", name)
        if value and (value.shape.given == "array" or "array" in value.shape.uses):
            return self.each(value, node, scope)
        test = self.truth(value, scope, with_zero=False)
        inner = scope.given(value) if value else scope
        if value and value.shape.given not in ("boolean", None):
            inner = inner.inside(value, {})
        return self._arms(test, node.body, inner, node.inverse, scope)

    def each(self, value: Reference | None, node: hb.Block, scope: Scope) -> list[Node]:
        if not value or value.shape.declared in SCALARS:
            return self.nodes(node.inverse, scope)
        params = node.call["params"]
        if value.shape.given == "object":
            return self._each_member(value, node, scope)
        taken = {*self.root.shape.names, "loop"}
        variable = "item" + str(scope.loops + 1) * (scope.loops > 0)
        while variable in taken:
            variable += "_"
        item = value.each(variable)
        data = {f"@{key}": Reference.computed(*_LOOP[key]) for key in _LOOP}
        names = dict(zip(params, (item, data["@index"])))
        inner = replace(scope.inside(item, data | names), loops=scope.loops + 1)
        body, other = self.nodes(node.body, inner), self.nodes(
            node.inverse, scope.given()
        )
        head = f"{variable} in {value.code}"
        if tests := scope.guard.reach(value):
            head = f"{variable} in ({value.code} if {all_of(tests)} else [])"
        loop = Loop("for", head, body, other, all_of([*tests, value.code]), value)
        return [placed(scope.source, loop)]

    def _each_member(
        self, value: Reference, node: hb.Block, scope: Scope
    ) -> list[Node]:
        """An object's fields are known, so the loop is written out."""
        names, result = value.shape.names, []
        if not names:
            reason = "#each over an object needs a schema that names its fields"
            raise scope.source.refusal(reason, "each")
        for index, name in enumerate(names):
            member = value.member(name)
            facts = name, index, index == 0, index == len(names) - 1
            data = dict(
                zip(
                    ("@key", "@index", "@first", "@last"),
                    map(Reference.constant, facts),
                )
            )
            data |= dict(zip(node.call["params"], (member, data["@key"])))
            test = all_of(
                [f"{step.code} is defined" for step in scope.guard.gaps(member)]
            )
            inner = scope.given(member).inside(member, data)
            result += self._arms(test or True, node.body, inner, [], scope)
        return result

    def _partial(self, node: hb.Partial | hb.PartialBlock, scope: Scope) -> list[Node]:
        name, source, partials = node.name, scope.source, dict(scope.partials)
        if name in scope.open_partials:
            raise source.refusal(f"the partial {name!r} includes itself", name)
        if isinstance(node, hb.PartialBlock):
            partials["@partial-block"] = node.body
        found = (source, partials[name]) if name in partials else self._partials(name)
        if not found and isinstance(node, hb.PartialBlock):
            return self.nodes(node.body, scope)
        if not found:
            reason = f"there is no partial {name!r}; save it as _{name}.prompt, and import its folder"
            raise source.refusal(reason, name)
        context = scope.contexts[-1]
        if node.context_path:
            context = Context(self.value(node.context_path, scope))
        named = {key: self.value(token, scope) for key, token in node.hash.items()}
        inner = replace(
            scope,
            source=found[0],
            contexts=(replace(context, named={**context.named, **named}),),
            names={key: value for key, value in scope.names.items() if key[0] == "@"},
            partials=partials,
            open_partials=(*scope.open_partials, name),
        )
        with found[0].blamed(source, name):
            body = merged(self.nodes(found[1], inner))
        if isinstance(node, hb.Partial) and node.indent:
            return _indented(body, node.indent)
        is_shared = name not in partials and not (scope.loops or scope.open_partials)
        return [Partial(name, body)] if is_shared and not has_start(body) else body


def _constant(token: str) -> str | float | bool | None:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "\"'":
        return token[1:-1].replace(f"\\{token[0]}", token[0])
    if number := _NUMBER.fullmatch(token):
        return float(token) if number[1] else int(token)
    return {"true": True, "false": False}.get(token)


def _equal(left: Reference | None, right: Reference | None, guard: Guard) -> str | bool:
    if not (left and right):
        value = left or right
        gaps = [f"{step.code} is defined" for step in guard.gaps(value)]
        if value:
            value.shape.uses.add("read")
        return negated(all_of(gaps)) if gaps else value is None
    for one, other in ((left, right), (right, left)):
        one.shape.uses.add("read")
        one.shape.declared = one.shape.given or other.shape.given
    types = {side.shape.type.replace("integer", "number") for side in (left, right)}
    tests = [*guard.reach(left), *guard.reach(right), f"{left.code} == {right.code}"]
    return len(types) == 1 and all_of(tests)


def _indented(body: list[Node], indent: str) -> list[Node]:
    """Every line gets it, also those of a value."""
    if not body or has_start(body):
        return body
    *inside, last = body
    end = "\n" if isinstance(last, str) and last.endswith("\n") else ""
    inside.append(last[:-1] if isinstance(last, str) and end else last)
    if all(isinstance(node, str) for node in inside):
        return [indent + str(inside[0]).replace("\n", f"\n{indent}") + end]
    head = f"indent({json.dumps(indent)}, first=true, blank={json.dumps(bool(end))})"
    return [Block("filter", head, inside), end]
