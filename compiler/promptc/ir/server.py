"""A checked server: its prompts, arguments, context, resources and test cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from promptc.base.diagnostics import Place
from promptc.ir.code import (
    Expression,
    Filter,
    Function,
    Template,
    Variable,
    filter_texts,
)
from promptc.ir.evals import EvalCase
from promptc.ir.types import Scalar, Type, TypeName, Whitespace
from promptc.runtime.core.content import NO_MODEL, Model, Role

Action = Literal["prepend", "append", "replace", "insert"]
# That of the record of a tool's arguments. No argument can have such a name.
TOOL_TITLE = "@{} arguments"


@dataclass(frozen=True, kw_only=True)
class Argument:
    """An argument, a context value, an object's field or an array's item."""

    name: str
    type: TypeName
    # How a template sees it.
    value_type: Type
    place: Place = field(compare=False)
    # For a shared argument, the entry of a list that refers to it.
    used_at: Place | None = field(default=None, compare=False)
    description: str | None = None
    # What it accepts, in words.
    takes: str = ""
    # Never with a default.
    required: bool = True
    # Defaults and examples are converted values; `None` means that there is none.
    default: object = None
    example: object = None
    choices: tuple[Scalar, ...] = ()
    suggest: tuple[str, ...] = ()
    min: float | None = None
    max: float | None = None
    min_length: int | None = None
    max_length: int | None = None
    pattern: str | None = None
    deny: tuple[str, ...] = ()
    # Of an array, and also of `messages`, where it is an object.
    items: Argument | None = None
    fields: tuple[Argument, ...] = ()
    ignores_extra: bool = False
    per_request: bool = False
    # Old names. Only those of a prompt's own arguments answer.
    aliases: tuple[str, ...] = ()

    @property
    def holds_images(self) -> bool:
        """Or documents, which are given and inserted in the same way."""
        return (self.items or self).type in ("image", "document")

    @property
    def name_place(self) -> Place:
        return self.used_at or self.place.at("name")

    @property
    def options(self) -> dict[str, object]:
        """Its plain rules, where they differ from those of a bare argument."""
        keys = ("default", "min", "max", "min_length", "max_length")
        options = {k: v for k in keys if (v := getattr(self, k)) is not None}
        if not self.required and self.default is None:
            options["required"] = False
        if self.ignores_extra:
            options["extra"] = "ignore"
        return options | {
            k: v for k in ("choices", "suggest") if (v := getattr(self, k))
        }


@dataclass(frozen=True)
class Tool:
    """For the model. `ServerHead.tools` is another matter: prompts as MCP tools."""

    name: str
    description: str | None
    # An object, which may have no fields.
    arguments: Argument
    place: Place = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class Guards:
    """For a prompt, the server's guards are already merged in."""

    max_input_length: int
    max_output_length: int
    deny_input: tuple[str, ...] = ()
    deny_output: tuple[str, ...] = ()
    # Whether these are the server's and have phrases, which a package then holds once.
    is_shared: bool = False


@dataclass(frozen=True)
class Asset:
    """A file that is copied into the package, under `assets/<path>`."""

    path: str
    data: bytes
    mime_type: str | None
    binary: bool


@dataclass(frozen=True)
class When:
    test: Expression
    source: str
    place: Place

    @property
    def fingerprint(self) -> str:
        """Changes when its source does, or a filter that it calls."""
        return "\n".join([self.source, *filter_texts(self.test)])


@dataclass(frozen=True, kw_only=True)
class Message:
    role: Role
    kind: Literal["text", "resource", "link", "image", "audio", "argument", "parts"]
    # The text or URI, the file of an image or a sound, or the argument to insert.
    content: Template | Asset | Argument | tuple[Message, ...]
    when: When | None = None
    cache: bool = False

    @property
    def parts(self) -> tuple[Message, ...]:
        return self.content if isinstance(self.content, tuple) else (self,)


@dataclass(frozen=True)
class Body:
    messages: tuple[Message, ...]
    # Changes when any text, role, `when` or file in it does.
    digest: str
    place: Place
    # The resources that it may embed.
    embeds: tuple[Resource, ...] = ()

    @property
    def parts(self) -> list[Message]:
        """Its messages, with the parts of one in its place."""
        return [part for message in self.messages for part in message.parts]


@dataclass(frozen=True)
class Condition:
    when: When
    # The prompt's own again, if the condition sets only a model.
    body: Body
    model: Model = NO_MODEL
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Modifier:
    action: Action
    content: Template
    place: Place
    when: When | None = None
    position: str | None = None


@dataclass(frozen=True)
class Variant:
    name: str
    weight: float
    # `None` stands for the prompt's own body.
    body: Body | None
    # Changes with its text and model, and with all else that goes into its request.
    digest: str
    place: Place
    model: Model = NO_MODEL
    tools: tuple[Tool, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Case:
    """A `[[prompts.tests]]` entry. Its values are as the author wrote them."""

    name: str
    place: Place
    arguments: Mapping[str, object]
    context: Mapping[str, object]
    variant: str | None
    resources: Mapping[str, str]
    contains: tuple[str, ...]
    not_contains: tuple[str, ...]
    error: str | None


@dataclass(frozen=True)
class SupportingFile:
    # Inside the skill's folder.
    path: str
    data: bytes
    can_run: bool


@dataclass(frozen=True)
class Skill:
    """What a prompt has only as a client's own file."""

    files: tuple[SupportingFile, ...]
    front_matter: Mapping[str, object]
    written_for: str | None
    kind: Literal["prompt", "rule", "agent"] = "prompt"
    # A rule without any is for all files.
    paths: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Prompt:
    """One version of a prompt."""

    name: str
    version: str
    place: Place
    # The spec file, relative to the server's folder.
    source: str
    title: str | None
    description: str | None
    category: str | None
    tags: tuple[str, ...]
    changelog: str | None
    created_at: str | None
    deprecated: bool | str
    labels: tuple[str, ...]
    aliases: tuple[str, ...] = ()
    arguments: tuple[Argument, ...]
    # What the templates read: one for each argument, the context if they use it, each
    # slot that a modifier fills, and the text of the answer's schema if they use it.
    variables: tuple[Variable, ...]
    context: Variable | None
    slots: Mapping[str, Variable]
    output_schema: Variable | None
    guards: Guards
    # Those of its server and its libraries, before its own are merged in.
    shared_guards: Guards
    # Here and in each condition and variant, the settings around it are merged in.
    model: Model
    # A condition or variant that names none has these too.
    tools: tuple[Tool, ...]
    # With `tools = []`, its callers are to add them.
    awaits_tools: bool = False
    # The answer, as an object.
    output: Argument | None
    internal: bool
    whitespace: Whitespace = "trim"
    # The paths in each list that has any.
    like_jinja: Mapping[str, tuple[str, ...]] | None = None
    metadata: dict[str, object]
    body: Body
    conditions: tuple[Condition, ...]
    modifiers: tuple[Modifier, ...]
    variants: tuple[Variant, ...]
    cases: tuple[Case, ...]
    evals: tuple[EvalCase, ...] = ()
    skill: Skill
    # Whether it may embed a root or a provider, which takes time.
    blocking: bool

    @property
    def pinned(self) -> str:
        """The name that means this version and no other."""
        return f"{self.name}@{self.version}"

    @property
    def first_name(self) -> str:
        """Its experiment goes by this, so a rename moves no subject and loses no data."""
        return self.aliases[0] if self.aliases else self.name

    @property
    def argument_aliases(self) -> dict[str, str]:
        """The present name for each old name of an argument."""
        return {old: a.name for a in self.arguments for old in a.aliases}

    @property
    def bodies(self) -> list[Body]:
        others = [arm.body for arm in self.conditions]
        return [self.body, *others, *(arm.body for arm in self.variants if arm.body)]

    @property
    def all_messages(self) -> list[Message]:
        return [part for body in self.bodies for part in body.parts]

    @property
    def all_tools(self) -> list[Tool]:
        """Each that a request may offer, once. Two may have one name."""
        arms: list[Condition | Variant] = [*self.conditions, *self.variants]
        found: dict[str, list[Tool]] = {}
        for tool in (*self.tools, *(tool for arm in arms for tool in arm.tools)):
            if tool not in found.setdefault(tool.name, []):
                found[tool.name].append(tool)
        return [tool for namesakes in found.values() for tool in namesakes]


@dataclass(frozen=True)
class Family:
    """All versions of a prompt, oldest first."""

    name: str
    versions: tuple[Prompt, ...]
    # What the bare name serves.
    default: Prompt | None
    # Labels and partial versions such as `1` and `1.2`, with the version each means.
    pins: Mapping[str, str]
    # With `list_versions`: the client-safe name of each other version.
    listed_versions: Mapping[str, str]

    @property
    def aliases(self) -> list[str]:
        """Its old names. One that any version declares answers for them all."""
        return list(dict.fromkeys(old for p in self.versions for old in p.aliases))

    @property
    def version_names(self) -> dict[str, str]:
        """`listed_versions`, under its present name and each old one."""
        return {
            name + listed.removeprefix(self.name): version
            for name in (self.name, *self.aliases)
            for listed, version in self.listed_versions.items()
        }

    @property
    def internal(self) -> bool:
        """Whether no server offers it, as with a rule or a subagent. Its versions agree."""
        return self.versions[0].internal or self.kind != "prompt"

    @property
    def kind(self) -> str:
        return self.versions[0].skill.kind

    @property
    def shown(self) -> Prompt:
        """The version that stands for it in a catalogue."""
        return self.default or self.versions[-1]

    @property
    def has_history(self) -> bool:
        first, *later = self.versions
        about = (first.changelog, first.created_at, first.labels, first.deprecated)
        return bool(later) or any(about)


@dataclass(frozen=True)
class Rooted:
    include: tuple[str, ...]
    max_bytes: int | None


@dataclass(frozen=True)
class Provided:
    function: str
    code: str
    source: str
    timeout: float | None


@dataclass(frozen=True, kw_only=True)
class Resource:
    name: str
    # An RFC 6570 template if it has a `{`.
    uri: str
    place: Place
    description: str | None
    mime_type: str | None
    content: str | Asset | Function | Rooted | Provided
    # Changes when its text, file, template or provider does.
    digest: str
    variables: tuple[Argument, ...] = ()


@dataclass(frozen=True, kw_only=True)
class ServerHead:
    """A server without its prompts."""

    name: str
    id: str | None
    version: str
    title: str | None
    description: str | None
    instructions: str | None
    tools: bool
    skills: bool
    page_size: int | None
    dependencies: tuple[str, ...]
    license: str | None
    authors: tuple[str, ...]
    repository: str | None
    place: Place
    # The folder of the server's file, beside which `snapshots/` lies.
    folder: Path
    # That file, relative to the folder that was given.
    source: str
    context: tuple[Argument, ...]
    resources: Sequence[Resource]
    guards: Guards
    filters: tuple[Filter, ...] = ()

    @property
    def roots(self) -> list[str]:
        """The names of the resources that need a folder."""
        return [r.name for r in self.resources if isinstance(r.content, Rooted)]


@dataclass(frozen=True, kw_only=True)
class Server(ServerHead):
    families: tuple[Family, ...]

    @property
    def prompts(self) -> list[Prompt]:
        return [prompt for family in self.families for prompt in family.versions]

    @property
    def has_variants(self) -> bool:
        return any(prompt.variants for prompt in self.prompts)
