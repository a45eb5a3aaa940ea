"""The statements that make a body's list of messages."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from promptc.ir.code import Branch, Template, Write
from promptc.ir.server import Argument, Asset, Message, When
from promptc.targets.python.expressions import is_long_text
from promptc.targets.python.layout import Code, call, listing, prefixed
from promptc.targets.python.literals import string
from promptc.targets.python.module import Module
from promptc.targets.python.names import parameter_name
from promptc.targets.python.statements import FunctionWriter


def asset_path(asset: Asset, assets: str) -> str:
    return f"{assets} / {string(asset.path)}"


def _is_inline(content: Template | Asset | Argument | tuple[Message, ...]) -> bool:
    """Whether it can be written inside a call, with no statement before it."""
    if isinstance(content, tuple):
        return all(_is_inline(part.content) and not part.when for part in content)
    if not isinstance(content, Template):
        return True
    match content.body:
        case [Write(text)]:
            return not is_long_text(text)
    return not content.body


class MessageWriter:
    def __init__(self, body: FunctionWriter, module: Module) -> None:
        self.body, self.module = body, module
        # The variable that collects the parts of a message, once one needs it.
        self._parts = ""

    def conditional(self, when: When | None, what: str) -> AbstractContextManager[None]:
        if when is None:
            return nullcontext()
        head = f"if {self.body.expressions.write(when.test)}"
        return self.body.block(head, Branch(when.place, f"{what} {when.source}"))

    def text(self, template: Template) -> str:
        return self.body.render(template.body, inline=_is_inline(template))

    def _inserted(self, argument: Argument, role: str) -> Code:
        name = parameter_name(argument.name)
        if argument.type == "messages":
            return call(self.module.use(".core.history", "inserted"), name)
        is_image = (argument.items or argument).type == "image"
        files = self.module.use(".core.images", "pictures" if is_image else "documents")
        return call(files, string(role), string(argument.name), name)

    def _message(self, message: Message) -> Code:
        """One message, or a list of them where `_is_list` says so."""
        if not message.cache:
            return self._unmarked(message)
        mark = "cached" if _is_list(message) else "marked"
        return call(self.module.use(".core.multipart", mark), self._unmarked(message))

    def _joined(self, role: str, parts: tuple[Message, ...]) -> Code:
        joined = self.module.use(".core.multipart", "joined")
        if _is_inline(parts):
            return call(joined, string(role), self._display(parts))
        self._parts = self._parts or self.body.new_name("parts")
        self.write(parts, self._parts)
        return call(joined, string(role), self._parts)

    def _unmarked(self, message: Message) -> Code:
        module, source = self.module, message.content
        content: Code
        if isinstance(source, Argument):
            return self._inserted(source, message.role)
        if isinstance(source, tuple):
            return self._joined(message.role, source)
        if isinstance(source, Asset):
            path = asset_path(source, module.from_catalog("ASSETS"))
            content = call(
                module.use(".core.media", message.kind),
                path,
                string(source.mime_type or ""),
            )
        elif message.kind == "text":
            content = self.text(source)
        else:
            verb = "embed" if message.kind == "resource" else "link"
            content = call(
                f"{module.from_catalog('RESOURCES')}.{verb}", self.text(source)
            )
        return call(
            module.use(".core.messages", "Message"), string(message.role), content
        )

    def _display(self, messages: Sequence[Message]) -> Code:
        return listing(prefixed("*" * _is_list(m), self._message(m)) for m in messages)

    def write(self, messages: Sequence[Message], target: str) -> None:
        leading = _leading_messages(messages)
        self.body.add(prefixed(f"{target} = ", self._display(leading)))
        for message in messages[len(leading) :]:
            with self.conditional(message.when, "message"):
                verb = "extend" if _is_list(message) else "append"
                self.body.add(call(f"{target}.{verb}", self._message(message)))


def _is_list(message: Message) -> bool:
    return message.kind in ("argument", "parts")


def _leading_messages(messages: Sequence[Message]) -> Sequence[Message]:
    """The first messages, as many as can share one list display."""
    has_statements = False
    for index, message in enumerate(messages):
        is_inline = _is_inline(message.content)
        # Statements build their text in one variable, and run before the list is made.
        if message.when or (has_statements and not is_inline):
            return messages[:index]
        has_statements = has_statements or not is_inline
    return messages
