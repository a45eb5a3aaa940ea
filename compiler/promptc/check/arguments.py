"""Arguments: their keys, their rules, and the values that the spec gives them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic_core import SchemaError

from promptc.base.diagnostics import Place, Report, Reported, SpecError, replacement
from promptc.base.names import Namespace, underscored
from promptc.check.names import unknown_name, variable_name
from promptc.check.scopes import Scoped
from promptc.check.values import with_values
from promptc.ir import types
from promptc.ir.server import Argument
from promptc.ir.types import Type
from promptc.runtime.core.content import ROLES
from promptc.runtime.core.patterns import Pattern, compile_pattern
from promptc.runtime.core.phrases import fold
from promptc.spec import models
from promptc.spec.discovery import SpecFile

MAX_NESTING = 8

_SCALARS = {
    "string": types.TEXT,
    "integer": types.INTEGER,
    "number": types.NUMBER,
    "boolean": types.BOOLEAN,
    "date": types.DATE,
    "json": types.JSON,
    "image": types.IMAGE,
    "document": types.DOCUMENT,
}
# The key that declares what each holds, and its type in a template.
_HOLDERS = {"array": ("items", types.list_of), "map": ("values", types.map_of)}
_APPLIES_TO = {
    "choices": ("string", "integer", "number"),
    "suggest": ("string", "integer", "number", "date", "array"),
    "min": ("integer", "number"),
    "max": ("integer", "number"),
    "min_length": ("string", "array", "map", "messages", "image", "document"),
    "max_length": ("string", "array", "map", "messages", "image", "document"),
    "pattern": ("string",),
    "deny": ("string", "array", "object", "map", "messages", "json"),
    "items": ("array",),
    "values": ("map",),
    "fields": ("object",),
    "extra": ("object",),
}

# A declaration, with the file and the place in which it stands.
Declared = tuple[models.Argument, SpecFile, Place]


def check_phrases(phrases: Sequence[str], place: Place, report: Report) -> None:
    for index, phrase in enumerate(phrases):
        if not fold(phrase):
            message = "a blank phrase would refuse every text"
            report.error("invalid-value", message, place.at(index), "remove it")


class ArgumentChecker:
    """Checks the argument lists of one server."""

    def __init__(
        self,
        shared: Scoped[Declared],
        complete: bool,
        images: Callable[[object, Path, Place], object],
        report: Report,
    ) -> None:
        """`images` reads the files that an example names."""
        self._images = images
        self._shared, self._complete, self._report = shared, complete, report

    def check_list(
        self,
        entries: Sequence[str | models.Argument],
        file: SpecFile,
        place: Place,
        what: str = "argument",
        parents: tuple[str, ...] = (),
        deny: tuple[str, ...] = (),
    ) -> tuple[Argument, ...]:
        """Those of a list's arguments that have a usable name."""
        names, arguments = Namespace(what, self._report, exact=True), []
        for index, entry in enumerate(entries):
            entry_place = place.at(index)
            name = entry if isinstance(entry, str) else entry.name
            if not isinstance(entry, str):
                argument = self.check(entry, name, file, entry_place, parents, deny)
            elif name not in (shared := self._shared.seen_from(file.path)):
                argument = self._unknown(name, entry_place, entries, list(shared))
            else:
                model, home, declared_at = shared[name]
                name = model.name
                argument = self.check(model, name, home, declared_at, parents, deny)
            if isinstance(entry, str):
                argument = replace(argument, used_at=entry_place)
            # A template reads `true` as `true_`, but a field keeps its name.
            spelled = (underscored if parents else variable_name)(argument.name)
            if names.claim(name, argument.name_place, spelled):
                arguments.append(argument)
        return tuple(arguments)

    def shared(self, name: str) -> Argument:
        model, file, place = self._shared[name]
        return self.check(model, model.name, file, place)

    def _unknown(
        self,
        name: str,
        place: Place,
        entries: Sequence[str | models.Argument],
        known: Sequence[str],
    ) -> Argument:
        if self._complete:
            hint = f'declare it in [[arguments]], or write {{ name{place.equals}"{name[:64]}" }}'
            siblings = [e if isinstance(e, str) else e.name for e in entries]
            self._report.record(
                unknown_name("shared argument", name, place, known, hint, siblings)
            )
        return _invalid(name or "unnamed", place, self._report.proof())

    def check(
        self,
        model: models.Item,
        name: str,
        file: SpecFile,
        place: Place,
        parents: tuple[str, ...] = (),
        deny: tuple[str, ...] = (),
    ) -> Argument:
        """One argument. After an error it has the invalid type, which fits everywhere."""
        errors = self._report.error_count
        if not file.is_damaged(place):
            with self._report.catching():
                self._check_keys(model, place, len(parents))
                _check_position(model, name, place, parents)
                argument = self._shape(model, name, file, place, parents, deny)
                if self._report.error_count == errors:
                    return self._with_values(argument, model, file)
        return _invalid(name, place, self._report.proof())

    def _with_values(
        self, argument: Argument, model: models.Item, file: SpecFile
    ) -> Argument:
        if not argument.holds_images or not isinstance(model, models.Argument):
            return with_values(argument, model)
        if model.default not in (None, []):
            hint = f"write required{argument.place.equals}false, and bundle a fixed image with 'image'"
            message = "an image has no default"
            if (argument.items or argument).type == "document":
                hint = f"write required{argument.place.equals}false, and embed a fixed PDF as a resource"
                message = "a document has no default"
            place = argument.place.key("default")
            raise SpecError("misplaced-key", message, place, hint)
        urls = self._images(model.example, file.path, argument.place.at("example"))
        checked = with_values(argument, model.model_copy(update={"example": urls}))
        return replace(checked, example=urls)

    def _check_keys(self, model: models.Item, place: Place, depth: int) -> None:
        if depth > MAX_NESTING:
            message = f"arrays and objects nest more than {MAX_NESTING} deep"
            raise SpecError(
                "limit", message, place, "nest fewer; no type can hold itself"
            )
        for key, applicable in _APPLIES_TO.items():
            value = getattr(model, key)
            if value is not None and model.type not in applicable:
                hint = _misplaced_hint(key, model, place.equals)
                message = f"'{key}' does not apply to the type {model.type}"
                where, length = place.key(key), f"{key}_length"
                fits = model.type in _APPLIES_TO.get(length, ()) and not getattr(
                    model, length
                )
                fixes = [replacement(where, length)] if fits else []
                self._report.error("misplaced-key", message, where, hint, *fixes)
            elif value == [] and key in ("choices", "fields"):
                hint = "add some, or remove the key"
                self._report.error(
                    "invalid-value", f"'{key}' is empty", place.at(key), hint
                )
        if model.type == "object" and model.fields is None:
            hint = f'add fields{place.equals}[{{ name{place.equals}"..." }}]'
            hint += f', or set type{place.equals}"map" for any keys'
            self._report.error("missing-key", "an object needs 'fields'", place, hint)
        for low, high in (("min", "max"), ("min_length", "max_length")):
            bounds = getattr(model, low), getattr(model, high)
            if None not in bounds and bounds[0] > bounds[1]:
                message = f"'{low}' is above '{high}', so no value fits"
                self._report.error("invalid-value", message, place.at(low), "swap them")
        check_phrases(model.deny or (), place.at("deny"), self._report)
        if model.pattern is not None:
            check_pattern(model.pattern, place.at("pattern"))

    def _shape(
        self,
        model: models.Item,
        name: str,
        file: SpecFile,
        place: Place,
        parents: tuple[str, ...],
        deny: tuple[str, ...],
    ) -> Argument:
        """The argument without its choices, default and example."""
        deny, path = (*deny, *(model.deny or ())), (*parents, name)
        items = None
        fields: tuple[Argument, ...] = ()
        if model.type in _HOLDERS:
            key, holding = _HOLDERS[model.type]
            item = getattr(model, key) or "string"
            if isinstance(item, str):
                item = models.Item.model_validate({"type": item})
            if model.suggest:
                item = item.model_copy(update={"suggest": model.suggest})
            items = self.check(item, "", file, place.at(key), path, deny)
            value_type = items.value_type
            if model.type == "map" and items.type in ("image", "document"):
                message = f"a map's values cannot have the type {items.type}"
                hint = "use an array of them, as an argument of its own"
                raise SpecError("invalid-value", message, place.at(key), hint)
            if not value_type.error:
                value_type = holding(value_type)
        elif model.type == "messages":
            items = self.check(_message_item(), "", file, place, (types.TURN,), deny)
            turn = replace(items.value_type, title=types.TURN)
            value_type = types.list_of(turn)
        elif model.fields:
            fields = self.check_list(
                model.fields, file, place.at("fields"), "field", path, deny
            )
            title = ".".join(step or "[]" for step in path)
            value_type = record_type(title, fields)
        else:
            value_type = _SCALARS.get(model.type) or types.invalid(self._report.proof())
        return Argument(
            name=name,
            type=model.type,
            value_type=value_type,
            place=place,
            description=model.description,
            min=model.min,
            max=model.max,
            min_length=model.min_length,
            max_length=model.max_length,
            pattern=model.pattern,
            deny=deny if model.type in ("string", "json", "messages", "map") else (),
            items=items,
            fields=fields,
            ignores_extra=model.extra == "ignore",
            per_request=isinstance(model, models.Context) and model.per_request,
            aliases=_aliases(model, place, parents),
        )


def _aliases(
    model: models.Item, place: Place, parents: tuple[str, ...]
) -> tuple[str, ...]:
    """A shared argument may also be used as a field, and leaves them behind there."""
    aliases = tuple(model.aliases) if isinstance(model, models.Argument) else ()
    if aliases and parents and place.keys[:-1] != ("arguments",):
        message = "'aliases' applies only to a prompt and to its arguments"
        raise SpecError("misplaced-key", message, place.key("aliases"), "remove it")
    return () if parents else aliases


def _message_item() -> models.Item:
    role = models.Argument(name="role", choices=[*ROLES])
    return models.Item(type="object", fields=[role, models.Argument(name="content")])


def _check_position(
    model: models.Item, name: str, place: Place, parents: tuple[str, ...]
) -> None:
    """What becomes messages must be an argument itself. Context is set as plain text."""
    is_item_of_argument = len(parents) == 1 and not name
    if model.type == "messages" and parents:
        where, hint = "only for an argument", "use an array of objects here"
    elif model.type in ("image", "document") and parents and not is_item_of_argument:
        where = "only for an argument, or the items of one"
        hint = f"give the {model.type} an argument of its own"
    elif model.type == "json" and isinstance(model, models.Context):
        where = "not for context"
        hint = f'set type{place.equals}"object", and declare its fields'
    else:
        return
    message = f"the type {model.type} is {where}"
    raise SpecError("invalid-value", message, place.at("type"), hint)


def _misplaced_hint(key: str, model: models.Item, equals: str) -> str:
    """Where a key would apply. A `type` that was left out is the likeliest cause."""
    kinds = _APPLIES_TO[key]
    hint = f'remove it, or set type{equals}"{kinds[0]}"'
    if (model.type, key) in (("map", "items"), ("array", "values")):
        return f"write {_HOLDERS[model.type][0]}"
    if model.type in _HOLDERS:
        held = _HOLDERS[model.type][0]
        item = getattr(model, held)
        item = item.type if isinstance(item, models.Item) else item
        kind = item if item in kinds else kinds[0]
        hint = f'for the {held}, write {held}{equals}{{ type{equals}"{kind}", {key}{equals}... }}'
    if key in ("min", "max") and model.type in ("string", "array"):
        hint += f"; for the length, write {key}_length"
    return hint


def record_type(title: str, fields: Sequence[Argument]) -> Type:
    return Type(
        "record",
        members=tuple(field.value_type for field in fields),
        names=tuple(field.name for field in fields),
        title=title,
    )


def record_of(title: str, fields: tuple[Argument, ...], place: Place) -> Argument:
    """An object that has no name: an answer, or the arguments of a tool."""
    type_ = record_type(title, fields)
    return Argument(
        name="", type="object", value_type=type_, place=place, fields=fields
    )


def _invalid(name: str, place: Place, proof: Reported) -> Argument:
    return Argument(
        name=name, type="string", value_type=types.invalid(proof), place=place
    )


def check_pattern(pattern: str, place: Place) -> None:
    try:
        compile_pattern(pattern)
        Pattern(pattern)
    except SchemaError as error:
        reason = (
            str(error)
            .splitlines()[-1]
            .split("error: ")[-1]
            .removeprefix("SchemaError: ")
        )
        hint = "to match a bracket or another sign itself, put a backslash before it"
        if "not supported" in reason or "exceeds" in reason:
            hint = "simplify it: patterns run in linear time, with no look-around or back-references"
        message = f"invalid pattern: {reason.strip()}"
        raise SpecError("invalid-pattern", message, place, hint) from None
