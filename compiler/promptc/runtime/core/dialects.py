"""How each API writes a message's contents. `conversations.py` adds the tool turns."""

from base64 import b64encode
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, NamedTuple

from .content import PDF, Embedded, Media, Message, Multipart, Part, Remote
from .errors import RequestError

Json = dict[str, Any]

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/*")
_SOUNDS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3"}
# Anthropic allows 10 MB of base64.
_LARGEST_IMAGE = 10 * 2**20


class File(NamedTuple):
    name: str
    mime_type: str
    # One of these is empty.
    base64: str
    address: str

    @property
    def url(self) -> str:
        return self.address or f"data:{self.mime_type};base64,{self.base64}"

    @property
    def kind(self) -> str:
        family = self.mime_type.partition("/")[0]
        return family if family in ("image", "audio", "video") else "document"


def file_of(part: Part) -> File | None:
    if isinstance(part, Remote):
        return File(part.uri, part.mime_type or "", "", part.uri)
    if not isinstance(part, Embedded | Media) or isinstance(part.data, str):
        return None
    name = part.name if isinstance(part, Media) else part.uri
    return File(name, part.mime_type, b64encode(part.data).decode(), "")


class Dialect(NamedTuple):
    name: str
    title: str
    text: Callable[[str], Json]
    # `None` for a file that it does not take.
    file: Callable[[File], Json | None]
    # The turn of one role's blocks, or of a bare text.
    turn: Callable[[str, str | list[Json]], Json]
    # What a block gets as a cache mark.
    mark: Mapping[str, Json]
    takes_blank: bool

    def refusal(self, what: str, number: int, name: str, kind: str) -> RequestError:
        return RequestError(
            f"{self.title} takes no {what}, but message {number} holds {name}. Remove"
            f" it, or pass leave_out=[{kind!r}]."
        )

    def block(
        self, part: Part, role: str, number: int, leave_out: Container[str]
    ) -> Json | None:
        """A content in the API's form, or `None` if it is left out."""
        if not (file := file_of(part)):
            text = str(part)
            return self.text(text) if self.takes_blank or text.strip() else None
        block, what = self.file(file), file.mime_type + " by URL" * bool(file.address)
        if block and role != "user":
            what += f" from the role '{role}'"
        elif (
            self is ANTHROPIC and file.kind == "image" and file.base64[_LARGEST_IMAGE:]
        ):
            what = "image of over 7.5 MB"
        elif block:
            return block
        if file.kind in leave_out:
            return None
        raise self.refusal(what, number, file.name, file.kind)

    def turns_of(self, role: str, blocks: list[Json]) -> list[Json]:
        if self is RESPONSES and role == "assistant":  # its `input_text` is no answer
            return [self.turn(role, block["text"]) for block in blocks]
        return [self.turn(role, shortest(blocks))] if blocks else []

    def written(
        self, message: Message, number: int, leave_out: Container[str]
    ) -> list[Json]:
        blocks = [self.block(p, message.role, number, leave_out) for p in message.parts]
        turns = self.turns_of(message.role, [block for block in blocks if block])
        return self.marked(turns, leave_out) if message.cache else turns

    def marked(self, turns: list[Json], leave_out: Container[str]) -> list[Json]:
        """The turns with a cache mark at their end, if one can stand there."""
        if not turns or not self.mark or "cache" in leave_out:
            return turns
        last = turns[-1]
        key = "output" if last.get("type") == "function_call_output" else "content"
        blocks = last.get(key)
        is_input = key == "output" or last.get("role", "assistant") != "assistant"
        if not blocks or (self is RESPONSES and not is_input):
            return turns
        *others, block = [self.text(blocks)] if isinstance(blocks, str) else blocks
        if block["type"] in ("thinking", "redacted_thinking", "refusal"):
            return turns
        kind = Mark if self.mark is ANTHROPIC.mark else dict
        mark = {key: kind(value) for key, value in self.mark.items()}
        block = block | {k: v for k, v in mark.items() if not block.get(k)}
        return [*turns[:-1], last | {key: [*others, block]}]

    def turns(
        self, messages: Sequence[Message], leave_out: Container[str]
    ) -> list[Json]:
        turns: list[Json] = []
        is_bare, takes_blank = self.turn is _turn, self.takes_blank
        for number, message in enumerate(messages, 1):
            text = message.content
            if isinstance(message, Multipart):
                if message.writer:
                    whole: list[Json] = message.writer(self, messages, leave_out)
                    return whole
            elif is_bare and type(text) is str and (takes_blank or text.strip()):
                turns.append({"role": message.role, "content": text})
                continue
            turns += self.written(message, number, leave_out)
        return turns


class Mark(dict[str, Any]):
    """A cache mark of ours. Unlike a caller's, it gives way if there are too many."""


def shortest(blocks: list[Json]) -> str | list[Json]:
    """A lone text needs no list."""
    is_text = len(blocks) == 1 and blocks[0].keys() == {"type", "text"}
    return blocks[0]["text"] if is_text else blocks


def _turn(role: str, content: str | list[Json]) -> Json:
    return {"role": role, "content": content}


def _pdf(pdf: File) -> Json:
    name = pdf.name.rpartition("/")[2].removesuffix(".pdf")
    return {"filename": f"{name}.pdf", "file_data": pdf.url}


def _chat_file(file: File) -> Json | None:
    if file.mime_type in _IMAGES:
        return {"type": "image_url", "image_url": {"url": file.url}}
    if sound := _SOUNDS.get(file.mime_type):
        audio = {"data": file.base64, "format": sound}
        return {"type": "input_audio", "input_audio": audio}
    is_pdf = file.mime_type == PDF and not file.address
    return {"type": "file", "file": _pdf(file)} if is_pdf else None


def _responses_file(file: File) -> Json | None:
    if file.mime_type in _IMAGES:
        return {"type": "input_image", "image_url": file.url, "detail": "auto"}
    source = {"file_url": file.address} if file.address else _pdf(file)
    return {"type": "input_file", **source} if file.mime_type == PDF else None


def _anthropic_file(file: File) -> Json | None:
    source = {"type": "base64", "media_type": file.mime_type, "data": file.base64}
    if file.address:
        source = {"type": "url", "url": file.address}
    is_known = file.mime_type in (*_IMAGES, PDF)
    return {"type": file.kind, "source": source} if is_known else None


def _google_file(file: File) -> Json | None:
    if not file.address:
        is_known = file.mime_type == PDF or file.kind != "document"
        data = {"mime_type": file.mime_type, "data": file.base64}
        return {"inline_data": data} if is_known else None
    from mimetypes import guess_type

    kind = PDF if file.mime_type == PDF else guess_type(file.address.split("?")[0])[0]
    return {
        "file_data": {"file_uri": file.address} | ({"mime_type": kind} if kind else {})
    }


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


_BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
CHAT = Dialect(
    "chat", "OpenAI's Chat Completions API", _text, _chat_file, _turn, _BREAKPOINT, True
)
RESPONSES = Dialect(
    "responses",
    "OpenAI's Responses API",
    lambda text: {"type": "input_text", "text": text},
    _responses_file,
    _turn,
    _BREAKPOINT,
    takes_blank=True,
)
ANTHROPIC = Dialect(
    "anthropic",
    "Anthropic's Messages API",
    _text,
    _anthropic_file,
    _turn,
    {"cache_control": {"type": "ephemeral"}},
    takes_blank=False,
)
# A gateway to Claude, such as OpenRouter or LiteLLM, takes Anthropic's marks.
GATEWAY = CHAT._replace(mark=ANTHROPIC.mark)
GOOGLE = Dialect(
    "google",
    "Google's Gemini API",
    lambda text: {"text": text},
    _google_file,
    lambda role, parts: {
        "role": "model" if role == "assistant" else role,
        "parts": parts,
    },
    {},
    takes_blank=False,
)
