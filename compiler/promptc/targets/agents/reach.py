"""What a prompt can print of all that its server holds. A script ships no more.

Where the code does not show what is read, the answer errs on the side of keeping it,
so a script always prints what the server would.
"""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product

from promptc.ir import code
from promptc.ir.server import (
    Argument,
    Message,
    Modifier,
    Prompt,
    Resource,
    Rooted,
    ServerHead,
)

# In a URI, this stands for any text.
_ANY = "\0"
_MOST_URIS = 1_000


def context_read(head: ServerHead, prompt: Prompt) -> tuple[Argument, ...]:
    """The context values that it names, or all if it uses the context as a whole."""
    if prompt.context is None:
        return ()
    nodes = list(code.walk_with_macros(_code_of(prompt)))
    copies = [(target, read.variable) for target, read in _copies(nodes)]
    aliases = {prompt.context}
    while more := {target for target, source in copies if source in aliases} - aliases:
        aliases |= more
    uses, names = -sum(source in aliases for _, source in copies), set()
    for node in nodes:
        match node:
            case code.Read(variable):
                uses += variable in aliases
            case code.Index(code.Read(variable), code.Const(name)) | code.Apply(
                "mapping.get", [code.Read(variable), code.Const(name), *_]
            ) if (variable in aliases):
                uses -= 1
                names.add(name)
    if len(aliases) > 1 and not names and not uses:
        # The code copies a context, so it needs one, but it reads no value.
        return (replace(head.context[0], default=None, example=None, required=False),)
    return tuple(value for value in head.context if uses or value.name in names)


def _code_of(prompt: Prompt) -> tuple[object, ...]:
    parts: list[Message | Modifier] = [*prompt.all_messages, *prompt.modifiers]
    contents = [part.content for part in parts]
    whens = [part.when for part in parts] + [arm.when for arm in prompt.conditions]
    return (
        *(content.body for content in contents if isinstance(content, code.Template)),
        *(when.test for when in whens if when),
    )


def _copies(nodes: Iterable[object]) -> Iterator[tuple[code.Variable, code.Read]]:
    """Each variable that is set to another, or gets it as a macro's parameter."""
    for node in nodes:
        match node:
            case code.Assign([target], code.Read() as read):
                yield target, read
            case code.Call(function, arguments):
                for parameter, argument in zip(function.parameters, arguments):
                    if isinstance(argument, code.Read):
                        yield parameter, argument


def resources_named(head: ServerHead, prompt: Prompt) -> list[Resource]:
    """The resources that a prompt may use. One that is only linked loses its content."""
    choices = {
        variable: {*map(str, a.choices), *[""] * (not a.required and a.default is None)}
        for variable, a in zip(prompt.variables, prompt.arguments)
        if a.type == "string" and a.choices and variable.assignments == 1
    }
    embedded, linked = set[str](), set[str]()
    for body in prompt.bodies:
        for message in body.parts:
            content, is_link = message.content, message.kind == "link"
            if message.kind != "text" and isinstance(content, code.Template):
                uris = _texts(content.body, choices)
                (linked if is_link else embedded).update(
                    resource.uri
                    for resource in (head.resources if is_link else body.embeds)
                    if any(_may_name(uri, resource.uri) for uri in uris)
                )
    if not embedded and not linked:
        return []
    return [
        resource if resource.uri in embedded else _without_content(resource)
        for resource in head.resources
        if resource.uri in embedded or resource.uri in linked
    ]


def _texts(node: object, choices: Mapping[code.Variable, set[str]]) -> set[str]:
    """All that some code may print."""
    match node:
        case code.Const(str(text)):
            return {text}
        case code.Read(variable):
            return choices.get(variable, {_ANY})
        case code.Write(inner):
            return _texts(inner, choices)
        case code.Apply("uri.segment" | "uri.path", [inner]):
            # Percent-encoding may change any other character.
            return {
                re.sub(r"[^\w.~-]+", _ANY, t, flags=re.ASCII)
                for t in _texts(inner, choices)
            }
        case code.Either(_, then, otherwise):
            return _texts(then, choices) | _texts(otherwise, choices)
        case code.If(arms):
            return {text for arm in arms for text in _texts(arm.body, choices)}
        case code.Assign() | code.Capture():
            return {""}
        case code.Concat(parts) | tuple(parts):
            texts = {""}
            for part in parts:
                ends = _texts(part, choices)
                ends = ends if len(texts) * len(ends) <= _MOST_URIS else {_ANY}
                texts = set(map("".join, product(texts, ends)))
            return texts
    return {_ANY}


def _may_name(uri: str, declared: str) -> bool:
    start, is_open, _ = uri.partition(_ANY)
    fixed, is_template, _ = declared.partition("{")
    if is_template:
        return start.startswith(fixed) or bool(is_open and fixed.startswith(start))
    pattern = "*".join(map(glob.escape, uri.split(_ANY)))
    return fnmatchcase(declared, pattern)


def _without_content(resource: Resource) -> Resource:
    if isinstance(resource.content, Rooted):
        return resource
    nothing = code.Function(resource.name, (), (code.Write(code.Const("")),))
    return replace(resource, content=nothing if "{" in resource.uri else "")
