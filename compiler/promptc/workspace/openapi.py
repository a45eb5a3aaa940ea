"""The OpenAPI file of `--rest`. Its schemas come from the checkers that will judge."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from promptc.check.values import checker_of
from promptc.ir.server import Argument, Family, Prompt, ServerHead
from promptc.runtime.core.content import ROLES
from promptc.runtime.core.structures import Object
from promptc.runtime.experiments.tool import FEEDBACK_SCHEMA
from promptc.runtime.protocol.bodies import APIS, OVERRIDES, RANGES
from promptc.runtime.protocol.jsonrpc import present
from promptc.targets.python.names import named_versions

Json = dict[str, Any]

_TEXT, _ANY_OBJECT = {"type": "string"}, {
    "type": "object",
    "additionalProperties": True,
}
_dump = json.JSONEncoder(ensure_ascii=False, default=str).encode


class Operations(TypedDict):
    """One family's lines of `paths`."""

    lines: list[str]
    has_variants: bool


def values_schema(values: Iterable[Argument]) -> Json:
    """The JSON Schema of an object that holds these values."""
    return Object(fields=[checker_of(value) for value in values]).schema()


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _object(properties: Json, *required: str, closed: bool = True) -> Json:
    schema: Json = {"type": "object", "properties": properties}
    schema |= {"required": required} if required else {}
    return schema | {"additionalProperties": False} if closed else schema


def _content(schema: Json, media_type: str = "application/json") -> Json:
    return {"content": {media_type: {"schema": schema}}}


def _path(path: str, id_: str, body: Json | None, reply: Json, **about: object) -> str:
    operation: Json = {"operationId": id_} | {k: v for k, v in about.items() if v}
    if body:
        operation["requestBody"] = {"required": True, **_content(body)}
    operation["responses"] = {
        "200": {"description": "Done", **_content(reply)},
        "4XX": {"$ref": "#/components/responses/Problem"},
        "5XX": {"$ref": "#/components/responses/Problem"},
    }
    return f"{_dump(path)}: {_dump({'post' if body else 'get': operation})}"


def operations(server: ServerHead, family: Family) -> Operations:
    """A path for the bare name and, if there is a choice, one for each version."""
    if family.internal:
        return Operations(
            lines=[], has_variants=any(p.variants for p in family.versions)
        )
    lines = []
    shapes = {prompt.version: _shape(prompt) for prompt in family.versions}
    for prompt, names in named_versions(family):
        shape = shapes[prompt.version]
        if prompt is family.default:
            # A pin whose values have another shape needs that version's own path.
            pins = {version: version for version in shapes} | dict(family.pins)
            alike = [pin for pin, version in pins.items() if shapes[version] == shape]
            lines += _paths(server, prompt, shape, family.name, names.function, alike)
        if len(shapes) > 1 or not family.default:
            lines += _paths(server, prompt, shape, prompt.pinned, prompt.pinned, [])
    return Operations(
        lines=lines, has_variants=any(p.variants for p in family.versions)
    )


def _shape(prompt: Prompt) -> tuple[Json, Json | None]:
    output = values_schema(prompt.output.fields) if prompt.output else None
    return values_schema(prompt.arguments), output


def _paths(
    server: ServerHead,
    prompt: Prompt,
    shape: tuple[Json, Json | None],
    name: str,
    id_: str,
    pins: Sequence[str],
) -> list[str]:
    arguments, output = shape
    version = {"version": _TEXT | {"enum": pins}} if pins else {}
    members = {"arguments": arguments, **version}
    if context := [value for value in server.context if value.per_request]:
        members["context"] = values_schema(context) | {"required": []}
    if prompt.variants:
        members["variant"] = _TEXT | {"enum": [v.name for v in prompt.variants]}
    members |= {"subject": _TEXT, "api": _ref("Api"), "overrides": _ref("Overrides")}
    body = _object(members, *["arguments"] * bool(arguments["required"]))
    about = {"tags": prompt.category and [prompt.category]}
    lines = [
        _path(
            f"/v1/prompts/{name}",
            id_,
            body,
            _ref("Result"),
            summary=prompt.title,
            description=prompt.description,
            deprecated=bool(prompt.deprecated),
            **about,
        )
    ]
    if output:
        body = _object({"text": {"type": ["string", "null"]}, **version}, "text")
        reply = _object({"output": output}, "output")
        path = f"/v1/prompts/{name}/parse"
        lines.append(_path(path, f"{id_}.parse", body, reply, **about))
    return lines


def _nullable(types: Mapping[str, str]) -> Json:
    return {name: {"type": [type_, "null"]} for name, type_ in types.items()}


def _schemas() -> Json:
    block = _object({"type": _TEXT, "text": _TEXT}, "type") | _ANY_OBJECT
    content = {"oneOf": [_TEXT, {"type": "array", "items": block}]}
    members = {"role": _TEXT | {"enum": ROLES}, "content": content}
    message = _object(members | {"cache": {"type": "boolean"}}, *members)
    result = {
        "version": _TEXT,
        **_nullable({"variant": "string", "exposure": "string"}),
        "deprecated": {"type": ["boolean", "string"]},
        "request": _ANY_OBJECT | {"description": "With api: the body to send."},
        "messages": {"type": "array", "items": message, "description": "Without api."},
        "model": _ANY_OBJECT,
        "output_schema": _ANY_OBJECT,
        "tools": {"type": "array", "items": _ANY_OBJECT},
    }
    overrides = _nullable(OVERRIDES)
    overrides["stop"]["items"] = overrides["leave_out"]["items"] = _TEXT
    for name, (low, high) in RANGES.items():
        overrides[name] |= present(minimum=low, maximum=high)
    error = _object({"path": _TEXT, "detail": _TEXT}, "path", "detail")
    problem = {"title": _TEXT, "status": {"type": "integer"}, "detail": _TEXT}
    errors = {"errors": {"type": "array", "items": error}}
    return {
        "Api": _TEXT | {"enum": [*APIS]},
        "Overrides": _object(overrides),
        "Result": _object(result, "version", "variant", "exposure"),
        "Problem": _object(problem | errors, *problem),
    }


def document(server: ServerHead, families: Sequence[Operations]) -> bytes:
    """With a line for each path, so that its diffs stay small."""
    argument: Json = {
        "name": _TEXT,
        "description": _TEXT,
        "required": {"type": "boolean"},
    }
    listed: Json = dict.fromkeys(("name", "title", "description"), _TEXT)
    listed["arguments"] = {"type": "array", "items": _object(argument, "name")}
    prompts: Json = {"type": "array", "items": _object(listed, "name", closed=False)}
    listing = _object({"prompts": prompts}, "prompts")
    lines = [_path("/v1/prompts", "prompts.list", None, listing)]
    lines += [line for family in families for line in family["lines"]]
    if any(family["has_variants"] for family in families):
        members = FEEDBACK_SCHEMA["properties"] | _nullable({"exposure": "string"})
        body = _object(members, "exposure")
        lines.append(_path("/v1/feedback", "feedback.record", body, _object({})))
    info = {"title": server.title or server.name, "version": server.version}
    problem = _content(_ref("Problem"), "application/problem+json")
    sections = {
        "openapi": "3.1.0",
        "info": info | ({"description": d} if (d := server.description) else {}),
        # Whoever runs the server decides whether it needs a token.
        "security": [{}, {"bearer": []}],
        "components": {
            "schemas": _schemas(),
            "responses": {"Problem": {"description": "Not done", **problem}},
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }
    head = "".join(f'  "{key}": {_dump(value)},\n' for key, value in sections.items())
    paths = ",\n    ".join(lines)
    return f'{{\n{head}  "paths": {{\n    {paths}\n  }}\n}}\n'.encode()
