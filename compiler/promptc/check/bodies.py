"""Compiles the bodies, messages and tests of one prompt."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from hashlib import sha256

from promptc.base.diagnostics import AlreadyReported, Fix, Place, SpecError, replacement
from promptc.check import comparisons
from promptc.check.library import Library, one_of
from promptc.check.names import unknown_name, variable_name
from promptc.check.uris import check_uri
from promptc.ir import references
from promptc.ir.code import Const, Template
from promptc.ir.server import (
    Argument,
    Asset,
    Body,
    Message,
    Provided,
    Resource,
    Rooted,
    Tool,
    When,
)
from promptc.runtime.core.content import Role
from promptc.runtime.core.errors import listed
from promptc.spec import models
from promptc.spec.discovery import SpecFile
from promptc.spec.parsing import is_markdown
from promptc.template.compiler import compile_template, compile_test, digest, new_scope
from promptc.template.flow import Flow
from promptc.template.parsing import TemplateSource
from promptc.template.scope import FAILURES, Globals, Scope
from promptc.template.values import Value, failed

_FILE_NAME = re.compile(r"[\w./\\-]{1,200}\.(md|txt|j2|jinja2?|tmpl)")
_BODY_KEYS = ("template", "template_file", "messages")
_CONTENT_KEYS = ("text", "text_file", "resource", "link", "image", "audio", "argument")


def has_body(model: models.Body) -> bool:
    return any(getattr(model, key) is not None for key in _BODY_KEYS)


class BodyCompiler:
    def __init__(
        self,
        library: Library,
        file: SpecFile,
        globals_: Globals,
        arguments: Sequence[Argument],
    ) -> None:
        self._library, self._resources, self._file = library, library.resources, file
        self._report = library.report
        self.globals = globals_
        self._arguments = {argument.name: argument for argument in arguments}
        # What the messages so far may embed.
        self._embeds: list[Resource] = []
        # The templates so far, and the partials that they include.
        self.sources: list[TemplateSource] = []

    @property
    def blocking(self) -> bool:
        """Whether a message may embed something that takes time to read."""
        return any(isinstance(r.content, Rooted | Provided) for r in self._embeds)

    def tools(
        self, model: models.Body, place: Place, around: tuple[Tool, ...] = ()
    ) -> tuple[Tool, ...]:
        return self._library.tools.check_list(model.tools, self._file, place, around)

    def for_text_in(self, file: SpecFile) -> "BodyCompiler":
        """For the same prompt, with the names and paths of that file."""
        other = copy(self)
        other._file = file
        return other

    def _scope(self, source: TemplateSource, flow: Flow) -> Scope:
        return new_scope(source, self.globals, flow, self._report)

    def _inline(self, text: str, place: Place) -> TemplateSource:
        return TemplateSource(text, place, self._file.path)

    def template(self, text: str, place: Place, flow: Flow) -> Template:
        return self._compile(self._inline(text, place), flow)

    def _compile(self, source: TemplateSource, flow: Flow) -> Template:
        template = compile_template(scope := self._scope(source, flow))
        self.sources += (source, *scope.included)
        return _unless_unreachable(template, flow)

    def _template_file(self, name: str, place: Place, flow: Flow) -> Template:
        source = self._library.template_file(name, self._file.path, place)
        return self._compile(source, flow)

    def when(
        self, model: str | models.Comparison, place: Place, flow: Flow
    ) -> tuple[When, Value]:
        text = model if isinstance(model, str) else comparisons.describe(model)
        scope = self._scope(self._inline(text, place), flow)
        if self._file.is_damaged(place):
            test = failed(self._report.proof(), place)
        elif isinstance(model, str):
            test = compile_test(scope)
        else:
            try:
                names = list(self._arguments)
                test = comparisons.lower_comparison(model, scope, place, names)
            except FAILURES as failure:
                test = scope.give_up(failure, place)
        decided = test.code if test.truth is None else Const(test.truth)
        return When(decided, text, place), test

    def optional_when(
        self, model: str | models.Comparison | None, place: Place, flow: Flow
    ) -> tuple[When | None, Flow]:
        """The `when` of a message or modifier, and what holds where it applies."""
        if model is None:
            return None, flow
        when, test = self.when(model, place.at("when"), flow)
        if test.truth is False:
            self.warn_unreachable(when, "it contradicts what is known here")
        return (None if test.truth else when), flow.then(test.given(True))

    def warn_unreachable(self, when: When, reason: str) -> None:
        message = f"this test never holds: {reason}"
        self._report.warn("unreachable", message, when.place, "remove or reorder it")

    def body(self, model: models.Body, place: Place, flow: Flow) -> Body:
        messages, embedded_before = [], len(self._embeds)
        with self._report.catching():
            key = one_of(model, _BODY_KEYS, place)
            if model.template is not None:
                template = self.template(model.template, place.at("template"), flow)
                messages.append(Message(role="user", kind="text", content=template))
            elif model.template_file is not None:
                where = place.at("template_file")
                template = self._template_file(model.template_file, where, flow)
                messages.append(Message(role="user", kind="text", content=template))
            elif not model.messages and not self._file.is_damaged(place):
                hint = f"add {listed(map(repr, _BODY_KEYS))}"
                problem = "there is no body here"
                if key:
                    problem = "'messages' is empty"
                    hint = f'add one: {{ text{place.equals}"..." }}'
                elif is_markdown(self._file.path) and len(place.keys) == 2:
                    hint = "write the prompt's text, below any front matter"
                raise SpecError("missing-key", problem, place, hint)
        for index, message in enumerate(model.messages or ()):
            with self._report.catching():
                messages.append(
                    self._message(message, place.at("messages", index), flow)
                )
        self._warn_about_body(model, place, messages)
        parts = [part for message in messages for part in _digest_parts(message)]
        embeds = tuple(self._embeds[embedded_before:])
        return Body(tuple(messages), digest(parts), place, embeds)

    def _warn_about_body(
        self, model: models.Body, place: Place, messages: Sequence[Message]
    ) -> None:
        def warn(key: str, message: str, hint: str, *fixes: Fix) -> None:
            self._report.warn("suspicious", message, place.at(key), hint, *fixes)

        text = model.template
        if text is not None and not text.strip():
            warn("template", "this template is empty", "write the prompt's text here")
        elif text and _FILE_NAME.fullmatch(text):
            hint = "to read the file, use 'template_file'"
            fix = replacement(place.key("template"), "template_file")
            warn("template", "this is served as text", hint, fix)
        elif messages and all(m.when or _may_be_empty(m.content) for m in messages):
            problem = "every message has a 'when', so there may be none"
            if not all(message.when for message in messages):
                problem = "these arguments may be absent, so there may be no message"
            warn("messages", problem, "make one of them unconditional")

    def _message(self, model: models.Message, place: Place, flow: Flow) -> Message:
        if model.parts is None:
            return replace(
                self._part(model, model.role, place, flow), cache=model.cache
            )
        when, flow = self.optional_when(model.when, place, flow)
        one_of(model, ("parts", *_CONTENT_KEYS, "mime_type"), place)
        if not model.parts:
            hint = f'add one: {{ text{place.equals}"..." }}'
            raise SpecError("missing-key", "'parts' is empty", place.at("parts"), hint)
        parts = []
        for index, part in enumerate(model.parts):
            with self._report.catching():
                where = place.at("parts", index)
                parts.append(self._part(part, model.role, where, flow))
        return Message(
            role=model.role,
            kind="parts",
            content=tuple(parts),
            when=when,
            cache=model.cache,
        )

    def _part(
        self, model: models.Part, role: Role, place: Place, flow: Flow
    ) -> Message:
        when, flow = self.optional_when(model.when, place, flow)
        key = one_of(model, _CONTENT_KEYS, place)
        if key is None:
            if self._file.is_damaged(place):
                raise AlreadyReported(self._report.proof())
            hint = f"add {listed(map(repr, _CONTENT_KEYS))}"
            raise SpecError("missing-key", "this message has no content", place, hint)
        if model.mime_type and key not in ("image", "audio"):
            message = "'mime_type' applies only to an image or a sound"
            raise SpecError(
                "misplaced-key", message, place.key("mime_type"), "remove it"
            )
        if model.argument is not None:
            argument = self._inserted(model, model.argument, place)
            return Message(role=role, kind="argument", content=argument, when=when)
        value, place = getattr(model, key), place.at(key)
        match key:
            case "image" | "audio":
                asset = self._media(key, value, place, model.mime_type)
                return Message(role=role, kind=key, content=asset, when=when)
            case "resource" | "link":
                uri = self._uri(value, place, flow, is_read=key == "resource")
                return Message(role=role, kind=key, content=uri, when=when)
        compile_ = self.template if key == "text" else self._template_file
        return Message(
            role=role, kind="text", content=compile_(value, place, flow), when=when
        )

    def _inserted(self, model: models.Part, name: str, place: Place) -> Argument:
        argument, where = self._arguments.get(name), place.at("argument")
        if argument is None and not self.globals.complete:
            raise AlreadyReported(self._report.proof())
        if argument is None:
            hint = "declare it in 'arguments'"
            raise unknown_name("argument", name, where, self._arguments, hint)
        variable = self.globals.variables[variable_name(name)]
        variable.is_read = True
        references.use(variable, where, variable.type)
        if argument.value_type.error:
            raise AlreadyReported(argument.value_type.error)
        if argument.type == "messages" and not isinstance(model, models.Message):
            message = f"'{name}' holds whole messages, so it cannot be a part of one"
            hint = "give it a message of its own"
            raise SpecError("type-mismatch", message, where, hint)
        if argument.type == "messages" and "role" in model.model_fields_set:
            message = f"each message in '{name}' has a role of its own"
            raise SpecError("misplaced-key", message, place.key("role"), "remove it")
        if argument.type != "messages" and not argument.holds_images:
            raise SpecError(
                "type-mismatch",
                f"only messages, images and documents can be inserted, but '{name}' has the type"
                f" {argument.type}",
                where,
                f'give it type{where.equals}"messages" or "image", or print it in a text',
            )
        return argument

    def _media(
        self, kind: str, name: str, place: Place, mime_type: str | None
    ) -> Asset:
        asset = self._library.asset(name, self._file.path, place, mime_type)
        if not (asset.mime_type or "").startswith(f"{kind}/"):
            message = f"{name!r} is not known as an {kind} file"
            hint = f'check its extension, or add mime_type{place.equals}"{kind}/..."'
            raise SpecError("invalid-value", message, place, hint)
        return asset

    def _uri(self, text: str, place: Place, flow: Flow, is_read: bool) -> Template:
        errors, source = self._report.error_count, self._inline(text, place)
        source.is_uri = True
        template = compile_template(self._scope(source, flow))
        if self._resources is None or self._report.error_count > errors:
            return template
        try:
            template, possible = check_uri(
                template, source.is_one_expression, self._resources, place
            )
        except SpecError:
            if flow.reachable:
                raise
            possible = []  # its values may have been left out, as it is never used
        if is_read:
            self._embeds += possible
        return _unless_unreachable(template, flow)


def _unless_unreachable(template: Template, flow: Flow) -> Template:
    return template if flow.reachable else replace(template, body=())


def _may_be_empty(content: object) -> bool:
    if isinstance(content, tuple):
        return all(part.when or _may_be_empty(part.content) for part in content)
    return isinstance(content, Argument) and not content.required


def _digest_parts(message: Message) -> list[str]:
    match message.content:
        case Template(digest=own) | Argument(name=own):
            pass
        case Asset(data=data):
            own = sha256(data).hexdigest()
        case parts:
            own = digest([each for part in parts for each in _digest_parts(part)])
    return [
        message.role,
        message.kind,
        message.when.fingerprint if message.when else "",
        own,
        *["cache"] * message.cache,
    ]
