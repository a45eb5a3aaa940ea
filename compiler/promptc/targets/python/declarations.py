"""Arguments as source: their annotations, their record classes and their checkers."""

import keyword
from collections.abc import Iterator, Sequence

from promptc.ir.server import Argument, Guards
from promptc.ir.types import Type
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.runtime.testing.cases import as_typed
from promptc.targets.python.layout import (
    Code,
    Group,
    Lines,
    call,
    indented,
    lay_out,
    listing,
)
from promptc.targets.python.literals import docstring, string
from promptc.targets.python.module import Module
from promptc.targets.python.names import class_name

_PLAIN = {
    "text": "str",
    "markup": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
}
_IMPORTED = {
    "date": ("datetime", "date"),
    "duration": ("datetime", "timedelta"),
    "list": ("collections.abc", "Sequence"),
    "view": ("collections.abc", "Collection"),
    "mapping": ("collections.abc", "Mapping"),
    "tuple": ("builtins", "tuple"),
    "group": ("builtins", "tuple"),
    "loop": (".core.templating.loops", "Loop"),
    "never": ("typing", "Never"),
}


def annotation(type_: Type, module: Module, *, exact: bool = False) -> str:
    """With `exact`, choices become a `Literal`."""
    if type_.kind == "never" and type_.gap:
        return "None"
    if type_.choices and exact:
        choices = ", ".join(str(module.value(choice)) for choice in type_.choices)
        text = f"{module.use('typing', 'Literal')}[{choices}]"
    elif type_.kind == "record":
        text = module.records.get(type_.title) or module.shared(class_name(type_.title))
    elif type_.kind in _IMPORTED:
        text = module.use(*_IMPORTED[type_.kind])
        members = [annotation(m, module, exact=exact) for m in type_.members]
        if members or type_.kind == "tuple":
            text += f"[{', '.join(members) or '()'}]"
    else:
        text = _PLAIN.get(type_.kind, "object")
    return f"{text} | None" if type_.gap and text != "object" else text


def record_classes(arguments: Sequence[Argument], module: Module) -> Iterator[Lines]:
    """A `TypedDict` for each object among the arguments, inner ones first."""
    for argument in arguments:
        inner = [argument.items] if argument.items else argument.fields
        yield from record_classes(inner, module)
        if argument.fields:
            title = argument.value_type.title
            yield record_class(title, argument.fields, argument.description, module)


def record_class(
    title: str,
    fields: Sequence[Argument],
    description: str | None,
    module: Module,
    *,
    total: bool = True,
) -> Lines:
    types = {}
    for field in fields:
        text = annotation(field.value_type.present, module, exact=True)
        if total and not field.required:
            text = f"{module.use('typing', 'NotRequired')}[{text}]"
        types[field.name] = text
    name = module.records[title] = module.new_global(class_name(title))
    base, options = module.use("typing", "TypedDict"), [] if total else ["total=False"]
    if not all(key.isidentifier() and not keyword.iskeyword(key) for key in types):
        members = Group("{", [f"{string(k)}: {text}" for k, text in types.items()], "}")
        return lay_out(call(f"{name} = {base}", string(name), members, *options), 0)
    summary = [*docstring([description], 1), ""] if description else []
    body = [*summary, *(f"{key}: {text}" for key, text in types.items())]
    return [f"class {name}({', '.join([base, *options])}):", *indented(body)]


def _deny(phrases: Sequence[str], module: Module) -> Code:
    return call(module.use(".core.phrases", "Deny"), *map(string, phrases))


def checker(argument: Argument, module: Module) -> Code:
    """The runtime object that converts and checks the argument."""
    options = {key: module.value(value) for key, value in argument.options.items()}
    item = argument.items
    if item and (item.type != "string" or item.options or item.pattern or item.deny):
        options["items"] = checker(item, module)
    if argument.fields:
        options["fields"] = checkers(argument.fields, module)
    rules = [_deny(argument.deny, module)] if argument.deny else []
    if argument.pattern:
        rules.insert(
            0, call(module.use(".core.patterns", "Pattern"), string(argument.pattern))
        )
    if rules:
        options["rules"] = listing(rules)
    home = ".core.structures" if item or argument.fields else ".core.arguments"
    names = [string(argument.name)] if argument.name else []
    return call(module.use(home, argument.type.title()), *names, **options)


def checkers(arguments: Sequence[Argument], module: Module) -> Code:
    return listing(checker(argument, module) for argument in arguments)


def guards(own: Guards, module: Module) -> Code | None:
    """Nothing, if they are the default ones."""
    options = {
        key: module.value(getattr(own, key))
        for key in ("max_input_length", "max_output_length")
        if getattr(own, key) != getattr(DEFAULT_GUARDS, key)
    }
    for key in ("deny_input", "deny_output"):
        if phrases := getattr(own, key):
            options[key] = _deny(phrases, module)
    return call(module.use(".core.guards", "Guards"), **options) if options else None


def described(argument: Argument) -> str:
    """Its description, with the type, choices and default that MCP has no fields for."""
    facts = argument.takes
    if argument.default is not None and (default := as_typed(argument.default)):
        facts += (
            f"; default: {default if len(default) <= 200 else default[:197] + '...'}"
        )
    description = (argument.description or "").strip()
    return f"{description} ({facts})" if description else facts[0].upper() + facts[1:]
