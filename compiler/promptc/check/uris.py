"""The URIs in a prompt's messages: they must be declared, and values in them stay data."""

import re
from collections.abc import Sequence
from dataclasses import replace

from promptc.check.resources import parse_uri_template
from promptc.diagnostics import Place, SpecError
from promptc.ir import code
from promptc.ir.code import Const, Expression, Statement, Template, Write
from promptc.ir.server import Resource
from promptc.template.values import suggest


def declared_at(uri: str, resources: Sequence[Resource], place: Place) -> Resource:
    """The resource that a fixed URI names."""
    for resource in sorted(resources, key=lambda resource: resource.uri != uri):
        if resource.uri == uri and "{" not in uri:
            return resource
        template = "{" in resource.uri and parse_uri_template(resource.uri, place)
        if template and template.match(uri) is not None:
            return resource
    raise _undeclared(uri, resources, place)


def _undeclared(uri: str, resources: Sequence[Resource], place: Place) -> SpecError:
    hint = suggest(uri, [r.uri for r in resources], "declare it in [[resources]]")
    return SpecError("unknown-resource", f"no resource matches {uri!r}", place, hint)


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
            return template, [declared_at(uri, resources, place)]
        case [Write(code.Concat([Const(str(lead)), *_]) | Const(str(lead))), *_]:
            pass
        case _:
            lead = ""
    possible = [
        resource
        for resource in resources
        if (fixed := resource.uri.partition("{")[0]).startswith(lead)
        or (lead.startswith(fixed) and fixed != resource.uri)
    ]
    if not possible:
        raise _undeclared(f"{lead}...", resources, place)
    if is_one_expression:
        return template, possible
    body, _ = _Encoder(possible).block(template.body, "")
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
        self, body: Sequence[Statement], before: str
    ) -> tuple[tuple[Statement, ...], str]:
        """The encoded statements, and a sample of the URI after them."""
        encoded: list[Statement] = []
        for step in body:
            if isinstance(step, Write):
                text, before = self._text(step.text, before)
                step = Write(text)
            elif isinstance(step, code.For):
                inner, before = self.block(step.body, before)
                step = replace(step, body=inner)
            elif isinstance(step, code.If):
                arms = [(arm, *self.block(arm.body, before)) for arm in step.arms]
                step = code.If(tuple(replace(arm, body=b) for arm, b, _ in arms))
                before = arms[0][2]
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
        is_path = any(pattern.fullmatch(before) for pattern in self._paths)
        safe = (("safe", Const("/" if is_path else "")),)
        return (
            code.Call(code.Library("urllib.parse", "quote"), (text,), safe),
            f"{before}x",
        )


def _path_pattern(lead: str) -> re.Pattern[str]:
    """Matches the start of a URI that has reached its `{+path}`."""
    literals = re.split(r"\{[^}]*\}", lead)
    return re.compile("[^?#]*".join(map(re.escape, [*literals, ""])))
