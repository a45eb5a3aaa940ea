"""Results and values on the wire, in the form that one protocol revision understands."""

import json
from binascii import b2a_base64
from collections.abc import Callable, Container, Mapping, Sequence

from ..core.content import NO_MODEL, ROLES, separated
from ..core.errors import PromptError
from ..core.messages import Content, Embedded, Link, Message, Result
from .jsonrpc import Json, WithList, encode_result, escaped, present
from .revisions import Revision


class Blocking:
    """Work that may wait for a disk or a provider, so it needs a thread."""

    def __init__(self, owner: str, work: Callable[[], Json]) -> None:
        """Threads are rationed by `owner`."""
        self.owner, self.work = owner, work


class InputRequired(Json):
    """A result that asks for input. The request comes again, with `inputResponses`."""


def for_revision(revision: Revision, item: Json) -> Json:
    """The item without the members that the revision lacks."""
    lacks = revision.lacks
    return {key: item[key] for key in item if key not in lacks} if lacks else item


def _base64(data: bytes) -> str:
    return b2a_base64(data, newline=False).decode()


def resource_contents(resource: Embedded) -> Json:
    contents = {"uri": resource.uri, "mimeType": resource.mime_type}
    if isinstance(resource.data, str):
        return contents | {"text": resource.data}
    return contents | {"blob": _base64(resource.data)}


def block(content: Content, revision: Revision) -> Json:
    """A content block, or the nearest thing in a revision that lacks its type."""
    if isinstance(content, str):
        return {"type": "text", "text": content}
    if isinstance(content, Embedded):
        return {"type": "resource", "resource": resource_contents(content)}
    if isinstance(content, Link):
        if not revision.links:
            return block(str(content), revision)
        return present(
            type="resource_link",
            uri=content.uri,
            name=content.name,
            description=content.description,
            mimeType=content.mime_type,
        )
    if content.kind == "audio" and not revision.audio:
        from urllib.parse import quote

        uri = f"audio:///{quote(content.name)}"
        return block(Embedded(uri, content.mime_type, content.data), revision)
    data = _base64(content.data)
    return {"type": content.kind, "data": data, "mimeType": content.mime_type}


def encoded_block(content: Content, revision: Revision) -> bytes:
    """The same as JSON. Most of it is one string, which needs no general encoder."""
    if isinstance(content, str):
        return b'{"type":"text","text":"%s"}' % escaped(content)
    members = block(content, revision)
    if base64 := members.get("data"):
        del members["data"]
        return b'%s,"data":"%s"}' % (encode_result(members)[:-1], base64.encode())
    return encode_result(members)


def in_single_parts(result: Result) -> Result:
    """A message of MCP has one content, and no form for a call of a tool."""
    for message in result.messages:
        if type(message) is not Message:
            result.messages = separated(result.messages)
            break
    return result


def wire_role(message: Message) -> str:
    """MCP has no system role."""
    return "assistant" if message.role == "assistant" else "user"


_MESSAGES = {
    role: b'{"role":"%s","content":%%s}' % wire_role(Message(role, "")).encode()
    for role in ROLES
}


def prompt_result(
    result: Result, revision: Revision, adapted: Sequence[Message] | None = None
) -> WithList:
    """The result of `prompts/get`. `adapted` are the messages as a client needs them."""
    meta, encoded, has_system = result_meta(result), [], False
    for message in (messages := result.messages if adapted is None else adapted):
        has_system = has_system or message.role == "system"
        content = encoded_block(message.content, revision)
        encoded.append(_MESSAGES[message.role] % content)
    # Roles would mislead once messages have been merged.
    if has_system and messages is result.messages:
        meta["promptc/roles"] = [message.role for message in messages]
    reply = WithList(_meta=meta)
    reply.key, reply.listed = b"messages", b"[%s]" % b",".join(encoded)
    return reply


def result_meta(result: Result) -> Json:
    meta: Json = {"promptc/version": result.version}
    if result.deprecated:
        meta["promptc/deprecated"] = result.deprecated
    if result.variant is not None:
        meta["promptc/variant"] = result.variant
    if result.exposure is not None:
        meta["promptc/exposure"] = result.exposure
    if (model := result.model_in_use) is not NO_MODEL and model != NO_MODEL:
        meta["promptc/model"] = model.settings()
    if result.schema_text:
        meta["promptc/output_schema"] = result.output_schema
    if result.tools:
        meta["promptc/tools"] = [
            present(name=t.name, description=t.description, parameters=t.parameters)
            for t in result.tools
        ]
    return meta


def as_typed(
    values: Mapping[str, object], json_names: Container[str] = ()
) -> dict[str, str]:
    """Arguments as the text that a person would type, whatever JSON they came as.

    The strings of `json_names` keep their quotes, or "12" would be read as a number.
    """
    try:
        return {
            name: (
                v
                if isinstance(v, str) and name not in json_names
                else json.dumps(v, ensure_ascii=False)
            )
            for name, v in values.items()
            if v is not None
        }
    except RecursionError:
        raise PromptError("An argument is nested too deeply.") from None
