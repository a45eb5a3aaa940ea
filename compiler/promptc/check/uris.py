"""The URIs in a prompt's messages: they must be declared, and values in them stay data."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from promptc.base.diagnostics import Place, SpecError
from promptc.base.reads import WatchedList
from promptc.base.typos import respellings
from promptc.check.values import checker_of
from promptc.ir import code, references
from promptc.ir.code import Const, Expression, Statement, Template, Write
from promptc.ir.references import Declaration
from promptc.ir.server import Resource
from promptc.runtime.core.arguments import Invalid
from promptc.runtime.core.errors import closest
from promptc.runtime.core.guards import DEFAULT_GUARDS
from promptc.runtime.core.resources.registry import ByStart
from promptc.runtime.core.resources.uris import UriPattern
from promptc.template.values import advice


class _Index:
    """A server's resources, so that no prompt has to go through all of them."""

    def __init__(self, resources: Sequence[Resource]) -> None:
        self._all = resources
        self._by_uri = {r.uri: r for r in resources}
        self._patterns = {r.uri: UriPattern(r.uri) for r in resources if "{" in r.uri}
        self._templates = ByStart(
            [self._patterns[r.uri].starts if "{" in r.uri else () for r in resources]
        )
        self._sorted = sorted((_start(r), n) for n, r in enumerate(resources))
        self.beginning = cache(self._beginning)

    def find(self, uri: str) -> tuple[Resource, Mapping[str, object]] | None:
        own = [self._by_uri[uri]] if uri in self._by_uri else []
        if own and "{" not in uri:
            return own[0], {}
        for resource in own + [self._all[n] for n in self._templates.indexes(uri)]:
            if (values := self._patterns[resource.uri].match(uri)) is not None:
                return resource, values
        return None

    def _beginning(self, lead: str) -> tuple[list[Resource], "_Encoder"]:
        """The resources whose URIs may begin so, and the encoder that suits them."""
        first, last = (
            bisect(self._sorted, lead, key=lambda each: each[0][: len(lead)])
            for bisect in (bisect_left, bisect_right)
        )
        found = {n for _, n in self._sorted[first:last]}
        for n in self._templates.indexes(lead):
            if lead.startswith(_start(self._all[n])):
                found.add(n)
        possible = [self._all[n] for n in sorted(found)]
        return possible, _Encoder(possible)


def _start(resource: Resource) -> str:
    return resource.uri.partition("{")[0]


def _index(resources: Sequence[Resource]) -> _Index:
    if isinstance(resources, WatchedList):
        return resources.derive(_Index)
    return _Index(resources)


def declared_at(
    uri: str, resources: Sequence[Resource], place: Place
) -> tuple[Resource, Mapping[str, object]]:
    """The resource that a fixed URI names, and the values of its variables."""
    if (found := _index(resources).find(uri)) is None:
        raise _undeclared(uri, resources, place)
    note_resource(found[0], place)
    return found


def note_resource(resource: Resource, place: Place) -> None:
    declaration = Declaration("resource", resource.name, resource.place.at("name"))
    references.note(declaration, place)


def _check_values(
    resource: Resource, values: Mapping[str, object], place: Place
) -> None:
    for variable in resource.variables:
        try:
            checker_of(variable).accept(values.get(variable.name), DEFAULT_GUARDS)
        except Invalid as invalid:
            message = invalid.sentences("the variable", variable.name)[0][:-1]
            hint = f"change the value, or the declaration at {resource.place}"
            raise SpecError("invalid-value", message, place, hint) from None


def _check_query(
    template: Template, resources: Sequence[Resource], place: Place
) -> None:
    """Matching ignores a query key that it does not know, so a typo would go unseen."""
    for part in code.walk(template.body):
        text = str(part.value) if isinstance(part, Const) else ""
        for key in re.findall(r"[?&]([\w.]+)=", text):
            if not any(key in re.findall(r"[\w.]+", r.uri) for r in resources):
                names = [v.name for resource in resources for v in resource.variables]
                message = f"this resource has no variable '{key}'"
                hint, *fixes = advice(place, key, names, "" if names else "remove it")
                raise SpecError("unknown-name", message, place, hint, *fixes)


def _undeclared(uri: str, resources: Sequence[Resource], place: Place) -> SpecError:
    known, fixes = [resource.uri for resource in resources], []
    if not (match := closest(uri, known)):
        hint = "declare it in [[resources]]"
    elif "{" in match:
        hint = f"write a URI that fits {match}"
    else:
        hint = f"did you mean '{match}'?"
        # What a template comes to may not be what is written.
        if uri == place.source.text[slice(*place.offsets)].strip("\"'"):
            fixes = respellings(place, uri, match, [u for u in known if "{" not in u])
    message = f"no resource matches {uri!r}"
    return SpecError("unknown-resource", message, place, hint, *fixes)


def check_uri(
    template: Template,
    is_one_expression: bool,
    resources: Sequence[Resource],
    place: Place,
) -> tuple[Template, Sequence[Resource]]:
    """The template with its values percent-encoded, and the resources it may name."""
    match template.body:
        case []:
            raise _undeclared("", resources, place)
        case [Write(Const(str(uri)))]:
            resource, values = declared_at(uri, resources, place)
            _check_query(template, [resource], place)
            _check_values(resource, values, place)
            return template, [resource]
        case [Write(code.Concat([Const(str(lead)), *_]) | Const(str(lead))), *_]:
            pass
        case _:
            lead = ""
    possible, encoder = _index(resources).beginning(lead)
    if not possible:
        raise _undeclared(f"{lead}...", resources, place)
    for resource in possible if lead and references.are_wanted() else ():
        note_resource(resource, place)
    _check_query(template, possible, place)
    if is_one_expression:
        return template, possible
    body, _ = encoder.block(template.body, "", is_last=True)
    return replace(template, body=body), possible


class _Encoder:
    def __init__(self, resources: Sequence[Resource]) -> None:
        self._paths = [
            _path_pattern(lead)
            for resource in resources
            for lead, found, _ in [resource.uri.partition("{+")]
            if found
        ]

    def block(
        self, body: Sequence[Statement], before: str, *, is_last: bool = False
    ) -> tuple[tuple[Statement, ...], str]:
        """The encoded statements, and a sample of the URI after them."""
        encoded: list[Statement] = []
        for step in body:
            ends = is_last and step is body[-1]
            if isinstance(step, Write):
                if ends and not before and not isinstance(step.text, code.Concat):
                    return (*encoded, step), before  # here, it is the whole URI
                text, before = self._text(step.text, before)
                step = Write(text)
            elif isinstance(step, code.For):
                inner, before = self.block(step.body, before)
                step = replace(step, body=inner)
            elif isinstance(step, code.If):
                arms = [
                    (arm, *self.block(arm.body, before, is_last=ends))
                    for arm in step.arms
                ]
                step = code.If(tuple(replace(arm, body=b) for arm, b, _ in arms))
                before = next((after for *_, after in arms if after), "")
            encoded.append(step)
        return tuple(encoded), before

    def _text(self, text: Expression, before: str) -> tuple[Expression, str]:
        if isinstance(text, Const):
            return text, f"{before}{text.value}"
        if isinstance(text, code.Concat):
            parts = []
            for part in text.parts:
                part, before = self._text(part, before)
                parts.append(part)
            return code.Concat(tuple(parts)), before
        match text:
            case code.Apply("jinja.text", [Const("urlencode"), _]):
                return text, f"{before}x"
        is_path = any(pattern.fullmatch(before) for pattern in self._paths)
        return code.apply("uri.path" if is_path else "uri.segment", text), f"{before}x"


def _path_pattern(lead: str) -> re.Pattern[str]:
    """Matches the start of a URI that has reached its `{+path}`."""
    literals = re.split(r"\{[^}]*\}", lead)
    return re.compile("[^?#]*".join(map(re.escape, [*literals, ""])))
