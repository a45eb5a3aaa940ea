"""Values on the wire, in the form that one protocol revision understands."""

import json
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

from mcp_types.version import is_version_at_least
from pydantic import BaseModel

from ..core.messages import Content, Embedded, Link, Message, Result

Json = dict[str, Any]

_FIRST_WITH_AUDIO = "2025-03-26"
_FIRST_WITH_LINKS = "2025-06-18"


def resource_contents(resource: Embedded) -> Json:
    contents = {"uri": resource.uri, "mimeType": resource.mime_type}
    if isinstance(resource.data, str):
        return contents | {"text": resource.data}
    return contents | {"blob": b64encode(resource.data).decode()}


def block(content: Content, revision: str) -> Json:
    """A content block, or the nearest thing in a revision that lacks its type."""
    if isinstance(content, str):
        return {"type": "text", "text": content}
    if isinstance(content, Embedded):
        return {"type": "resource", "resource": resource_contents(content)}
    if isinstance(content, Link):
        if not is_version_at_least(revision, _FIRST_WITH_LINKS):
            return block(str(content), revision)
        return present(
            type="resource_link",
            uri=content.uri,
            name=content.name,
            description=content.description,
            mimeType=content.mime_type,
        )
    if content.kind == "audio" and not is_version_at_least(revision, _FIRST_WITH_AUDIO):
        from urllib.parse import quote

        uri = f"audio:///{quote(content.name)}"
        return block(Embedded(uri, content.mime_type, content.data), revision)
    data = b64encode(content.data).decode()
    return {"type": content.kind, "data": data, "mimeType": content.mime_type}


def wire_role(message: Message) -> str:
    """MCP has no system role."""
    return "assistant" if message.role == "assistant" else "user"


def result_meta(result: Result) -> Json:
    meta: Json = {"promptc/version": result.version}
    if result.deprecated:
        meta["promptc/deprecated"] = result.deprecated
    if result.variant is not None:
        meta["promptc/variant"] = result.variant
    if result.exposure is not None:
        meta["promptc/exposure"] = result.exposure
    return meta


def present(**members: object) -> Json:
    """An object without the members that are `None`."""
    return {name: value for name, value in members.items() if value is not None}


def as_typed(values: Mapping[str, object]) -> dict[str, str]:
    """Arguments as the text that a person would type, whatever JSON they came as."""
    return {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in values.items()
        if value is not None
    }


def dumped(model: BaseModel) -> Json:
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)
