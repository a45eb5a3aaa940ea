"""The shape of a spec file. Descriptions here become editor hints in the JSON Schema."""

from __future__ import annotations

import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from promptc.ir.types import TypeName, Whitespace
from promptc.runtime.core.content import Role

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
Count = Annotated[int, Field(ge=0)]
Size = Annotated[int, Field(ge=1)]
Real = Annotated[int | float, Field(allow_inf_nan=False)]
Operator = Literal["eq", "neq", "gt", "lt", "gte", "lte", "contains", "in"]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)


def _key(description: str, default: object = None) -> Any:
    return Field(default, description=description)


def _required(description: str) -> Any:
    return Field(description=description)


class Item(Table):
    """The type and rules of a value."""

    description: str | None = _key(
        "What the value is for. Clients also get the type, choices and default in it."
    )
    type: TypeName = _key("How the text that a client sends is read.", "string")
    choices: list[Any] | None = _key(
        "The only values that a string, integer or number accepts."
    )
    suggest: list[Any] | None = _key(
        "Values that completion offers, for a string, integer, number, date or array."
    )
    min: Real | None = _key("The smallest number that is accepted.")
    max: Real | None = _key("The largest number that is accepted.")
    min_length: Count | None = _key(
        "The fewest characters, items, keys of a map, or bytes of a file."
    )
    max_length: Size | None = _key(
        "The most characters, items, keys of a map, or bytes of a file."
    )
    pattern: str | None = _key(
        "A regular expression that all of a string must match. It runs in linear time, so it has no look-around or back-references."
    )
    deny: list[str] | None = _key(
        "Phrases that no text or key in the value may contain."
    )
    items: TypeName | Item | None = _key(
        "The type of an array's items. The default is string."
    )
    values: TypeName | Item | None = _key(
        "The type of a map's values. The default is string."
    )
    fields: list[str | Argument] | None = _key("The fields of an object.")
    extra: Literal["refuse", "ignore"] | None = _key(
        "What an object does with keys that it does not declare. The default is refuse."
    )


class Argument(Item):
    """A value that the user of a prompt gives."""

    name: Name = _required("The name that clients see.")
    required: bool | None = _key("False lets the value be left out, as a default does.")
    default: Any = _key("The value when none is given.")
    example: Any = _key("A value for the automatic test case and the README.")
    aliases: list[Name] = _key("Old names that still answer, unlisted.", [])


class Context(Argument):
    """A value that the deployment sets. Templates read it as `context.NAME`."""

    per_request: bool = _key('Whether _meta["promptc/context"] may set it.', False)


class Comparison(Table):
    """A test of one argument or context value."""

    field: str = _required("An argument, or context.NAME.")
    operator: Operator = _required("How the field is compared with the value.")
    value: Any = _required("What the field is compared with.")


_WHEN = "A Jinja expression, or { field, operator, value }."


class Part(Table):
    """A part of a message. It has exactly one kind of content."""

    when: str | Comparison | None = _key(_WHEN)
    text: str | None = _key("A template.")
    text_file: str | None = _key("A file that holds a template.")
    resource: str | None = _key("The URI of a resource to embed. It is a template.")
    link: str | None = _key("The URI of a resource to link to. It is a template.")
    image: str | None = _key("An image file to bundle.")
    audio: str | None = _key("A sound file to bundle.")
    argument: str | None = _key("An argument to insert: messages, or files.")
    mime_type: str | None = _key("The type of the image or sound, if its name is odd.")


class Message(Part):
    """One message. It has exactly one kind of content, or `parts`."""

    role: Role = _key(
        "Who speaks. MCP has no system role, so clients get system as user.", "user"
    )
    parts: list[Part] | None = _key("Several contents in one message.")
    cache: bool = _key("Puts a cache mark at the end of this message.", False)


class Tool(Table):
    """A tool that the model may call. promptc never runs or serves one."""

    name: str = _required("The name that the model calls.")
    description: str | None = _key("What the model is told of it.")
    arguments: list[str | Argument] | None = _key("What a call gives.")


class Settings(Table):
    """What every provider has."""

    name: str | None = _key("The provider's name for the model.")
    temperature: Annotated[Real, Field(ge=0, le=2)] | None = _key(
        "How much chance there is in the answer."
    )
    top_p: Annotated[Real, Field(ge=0, le=1)] | None = _key(
        "The share of probability from which each token is drawn."
    )
    max_tokens: Size | None = _key("The most tokens in the answer.")
    stop: str | list[str] | None = _key("Texts at which the answer ends.")
    seed: int | None = _key("Makes the answer repeatable, as far as the model can.")
    extra: dict[str, Any] = _key(
        "More keys for the request, passed on as they are.", {}
    )
    tool_choice: str | None = _key("auto, required, none, or the name of a tool.")
    reasoning: str | None = _key("The effort of reasoning, as the API spells it.")


class ProviderSettings(Settings):
    """Settings for one provider alone, over those for all."""

    without: list[str] | None = _key("Settings that this provider does not get.")


class Model(Settings):
    """The model that a prompt is for, and its settings. Each key overrides on its own."""

    openai: ProviderSettings | None = _key("Settings for OpenAI's APIs alone.")
    anthropic: ProviderSettings | None = _key("Settings for Anthropic's API alone.")
    google: ProviderSettings | None = _key("Settings for Google's API alone.")


class Body(Table):
    template: str | None = _key("A template for one user message.")
    template_file: str | None = _key("A file that holds the template.")
    messages: list[Message] | None = _key("Several messages, in order.")
    model: Model | None = _key("Settings of the model, over those around them.")
    tools: list[str | Tool] | None = _key("The model's tools, or names of shared ones.")


class Condition(Body):
    """Another body or model, used when its test is the first that matches."""

    when: str | Comparison = _required(_WHEN)


class Modifier(Table):
    """A change to the result. All that match apply, in order."""

    when: str | Comparison | None = _key(_WHEN)
    action: Literal["prepend", "append", "replace", "insert"] = _required(
        "Where the content goes."
    )
    content: str = _required("A template.")
    position: str | None = _key("For insert: the NAME in {{ slots.NAME }}.")


class SharedModifier(Modifier):
    """A change to the results of a server's prompts, after their own modifiers."""

    only: list[str] | None = _key("Selectors of the prompts. The default is all.")


class Variant(Body):
    """An arm of an A/B experiment. Without a body it uses the prompt's own."""

    name: Name = _required("The name in results and reports.")
    weight: Annotated[Real, Field(ge=0)] = _key("Its share of the subjects.", 1)


class Column(Table):
    """In a dataset: the value that each row has in a column."""

    column: str = _required("The heading of the column.")


Texts = str | Column | list[str | Column]


class Call(Table):
    """A call that the model must make."""

    name: str = _required("The name of the tool.")
    arguments: dict[str, Any] = _key("Values that the call must have, at least.", {})


class Expect(Table):
    """What `promptc eval` asks of the model's answer. All of it must hold."""

    equals: str | Column | None = _key(
        "The answer, less white space around it. Letter case counts."
    )
    contains: Texts = _key("Texts that the answer must contain.", [])
    not_contains: Texts = _key("Texts that it must not contain.", [])
    matches: Texts = _key(
        "Regular expressions that must be found in it, after trimming. `(?i)` ignores letter case. There is no look-around or back-reference.",
        [],
    )
    fields: dict[str, Any] = _key(
        "Values that fields of `output` must have, compared by their types, so 12.50 equals 12.5.",
        {},
    )
    rubric: Texts = _key("Demands in words, each judged by a model.", [])
    python: str | None = _key("A function that checks it, as path/to/file.py:function.")
    calls: list[Call] | None = _key(
        "All the calls that the model must make, in order. [] means none."
    )


class Conversation(Table):
    """How `promptc eval` answers the model's calls."""

    tool_results: dict[str, Any] = _key("What each tool answers, by its name.", {})
    max_turns: Size | None = _key("The most replies of the model. The default is 10.")


class Dataset(Conversation):
    """A table whose rows are cases for `promptc eval`."""

    file: str = _required(
        "An .xlsx file, or a .csv, .tsv, .jsonl or .ndjson file in UTF-8. Columns fill arguments."
    )
    sheet: str | None = _key(
        "The sheet of an .xlsx file, if several visible ones have the columns."
    )
    arguments: dict[str, Any] = _key("Values for all rows, or { column = ... }.", {})
    context: dict[str, Any] = _key("Context values, or { column = ... }.", {})
    resources: dict[str, str | Column] = _key("Stand-ins for resources, by URI.", {})
    expect: Expect = _required("What the answer to each row must satisfy.")


class Case(Conversation):
    """A test case, whose result is kept as a golden file."""

    name: str = _required("The name of the case and of its golden file.")
    arguments: dict[str, Any] = _key(
        "The arguments, sent as a client sends them. Arrays and tables go as JSON, and an image is a file's path.",
        {},
    )
    context: dict[str, Any] = _key("Context values for this case.", {})
    variant: str | None = _key(
        "The variant to render. Without it, the case runs once for each."
    )
    resources: dict[str, str] = _key(
        "Texts that stand in for resources, by URI. A file under a root needs one, and a provider without one is called. A case fails if it leaves one unused while it embeds another URI.",
        {},
    )
    contains: str | list[str] = _key(
        "Texts that the result must contain. Embedded text resources count.", []
    )
    not_contains: str | list[str] = _key("Texts that it must not contain.", [])
    error: str | None = _key("A part of the error that the call must give.")
    expect: Expect | None = _key("What `promptc eval` asks of the model's answer.")


class Guards(Table):
    """Limits on input and output."""

    max_input_length: Size | None = _key("The most characters in one argument.")
    max_output_length: Size | None = _key("The most characters in a result.")
    deny_input: list[str] = _key("Phrases that no argument may contain.", [])
    deny_output: list[str] = _key("Phrases that no result may contain.", [])


class LikeJinja(Table):
    """Values are read as plain Jinja reads them, or refused. A path is as `a[].b`."""

    printed: list[str] = _key("Texts that take any value, as Jinja prints it.", [])
    tested: list[str] = _key(
        "Values whose truth is Python's. A boolean takes any value, and a false one that is also printed is empty.",
        [],
    )
    whole: list[str] = _key("Values that are filtered or compared as given.", [])
    searched: list[str] = _key("Arrays that also take a set, or a dict's keys.", [])
    empty_if_none: list[str] = _key("Texts that are empty if None.", [])
    empty_if_left_out: list[str] = _key("Texts that are empty if left out.", [])
    never_none: list[str] = _key("Values that may be left out, but not be None.", [])
    never_left_out: list[str] = _key("Values that may be None, but not left out.", [])


class Prompt(Body):
    """One version of a prompt."""

    name: Name = _required("The name that clients see.")
    kind: Literal["prompt", "rule", "agent"] = _key(
        "A rule is a standing instruction, and an agent a subagent.", "prompt"
    )
    paths: list[str] = _key("Globs of the files that a rule is for.", [])
    title: str | None = _key("A name for display.")
    description: str | None = _key("What the prompt does.")
    aliases: list[Name] = _key("Old names that still answer, unlisted.", [])
    category: str | None = _key("A group for `promptc list` and the README.")
    tags: list[str] = _key("Words to find the prompt by.", [])
    version: str | None = _key("A SemVer version. The default is 1.0.0.")
    changelog: str | None = _key("What changed in this version.")
    created_at: str | datetime.date | datetime.datetime | None = _key(
        "The ISO 8601 date of this version."
    )
    deprecated: bool | str = _key("True, or a message for those who pin it.", False)
    labels: list[Name] = _key("Names that pin this version, as in name@staging.", [])
    arguments: list[str | Argument] = _key("Arguments, or names of shared ones.", [])
    output: list[str | Argument] | None = _key("The fields of the model's answer.")
    internal: bool = _key("For your own code: no client or export sees it.", False)
    whitespace: Whitespace | None = _key("Overrides the server's whitespace.")
    like_jinja: LikeJinja | None = _key("Reads values as plain Jinja does.")
    metadata: dict[str, Any] = _key("Data of your own, which is never interpreted.", {})
    conditions: list[Condition] = _key("Other bodies. The first match wins.", [])
    modifiers: list[Modifier] = _key("Changes to the result.", [])
    variants: list[Variant] = _key("The arms of an A/B experiment.", [])
    guards: Guards | None = _key("Replaces the server's limits, adds to its lists.")
    tests: list[Case] = _key("Test cases.", [])
    files: list[str] = _key("Files and folders that go with it as a skill.", [])
    front_matter: dict[str, Any] = _key("Keys for the targets that know them.", {})
    written_for: Literal["claude", "copilot", "cursor", "gemini", "skills"] | None = (
        _key("The client whose directives the text uses on purpose.")
    )
    datasets: list[Dataset] = _key("Tables of cases for `promptc eval`.", [])


class Resource(Table):
    """Content that prompts embed and clients read."""

    name: Name = _required("The name that clients see, and that --root uses.")
    description: str | None = _key("What the resource holds.")
    mime_type: str | None = _key("Its MIME type. A file's is guessed from its name.")
    uri: str | None = _key("A fixed URI.")
    uri_template: str | None = _key("An RFC 6570 URI template.")
    text: str | None = _key("The content itself.")
    file: str | None = _key("A file to bundle.")
    template: str | None = _key("A template that reads the URI's variables.")
    root: bool | None = _key("Serve the files under --root NAME=DIR.")
    include: list[str] | None = _key("Which of a root's files, as in .gitignore.")
    max_bytes: Size | None = _key("The largest file that a root serves.")
    provider: str | None = _key("A Python function, as path/to/file.py:function.")
    timeout: Annotated[Real, Field(gt=0, le=3600)] | None = _key(
        "The seconds that a provider may take. The default is 10."
    )


class Filter(Table):
    """A Python function that templates call as a filter."""

    name: Name = _required("The name in templates. It hides a built-in filter.")
    function: str = _required("The function, as path/to/file.py:function.")


class Server(Table):
    """Starts a server. The files in and below its folder join it."""

    name: Name = _required(
        "The name of the server, its command and, with `_` for `-` and `.`, its package. It may not shadow the standard library, a dependency or a well-known command such as git."
    )
    id: Name | None = _key(
        "Tells projects of one name apart. `init` and `import` write a random one. Keep it when you rename the server, and change it when you copy the project."
    )
    version: str = _key("The version of the package.", "0.1.0")
    title: str | None = _key("A name for display.")
    description: str | None = _key("What the server offers.")
    instructions: str | None = _key("Guidance that clients pass to the model.")
    tools: bool = _key("Also offer the prompts as tools.", False)
    skills: bool = _key("Also offer the prompts as skills.", False)
    list_versions: bool = _key("Also list the versions that are not current.", False)
    whitespace: Whitespace = _key(
        "With jinja, templates keep the white space around tags, as plain Jinja does.",
        "trim",
    )
    page_size: Size | None = _key(
        "Items on a page of a list. The default is all, as some clients read only one page."
    )
    license: str | None = _key("The package's licence, as an SPDX expression.")
    authors: list[str] = _key("Each as 'Name' or 'Name <address>'.", [])
    repository: str | None = _key("The https URL of the specs' repository.")
    dependencies: list[str] = _key("Requirements that providers and filters need.", [])


class Library(Table):
    """Starts a library. The files in and below its folder join it."""

    name: Name = _required("What its users write before its names, as in house/tone.")
    version: str = _key("A SemVer version.", "0.1.0")
    description: str | None = _key("What the library offers.")
    whitespace: Literal["trim", "jinja"] = _key(
        "How its prompts' lines come out.", "trim"
    )
    dependencies: list[str] = _key("Requirements that its Python files need.", [])


class UsedLibrary(Table):
    """A library that this server uses."""

    path: str | None = _key("Its folder: from this file, or else inside `git`.")
    git: str | None = _key("The repository from which `promptc update` copies it.")
    rev: str | None = _key("A tag, branch or commit of that repository.")
    prompts: list[str] = _key("Selectors of the prompts to serve as your own.", [])


class Spec(Table):
    """A promptc spec file."""

    schema_url: str | None = Field(None, alias="$schema", description="For editors.")
    server: Server | None = _key("The server that this file starts.")
    library: Library | None = _key("The library that this file starts.")
    libraries: list[UsedLibrary] = _key("Libraries whose names are used here.", [])
    modifiers: list[SharedModifier] = _key("Changes to the results of prompts.", [])
    prompts: list[Prompt] = _key("Prompts, one entry for each version.", [])
    arguments: list[Argument] = _key("Arguments that prompts share by name.", [])
    tools: list[Tool] = _key("Tools for the model that prompts share by name.", [])
    partials: dict[str, str] = _key("Templates for {% include %}, by name.", {})
    filters: list[Filter] = _key("Filters of your own, for templates.", [])
    context: list[Context] = _key("Values that the deployment sets.", [])
    resources: list[Resource] = _key("Content to embed and read.", [])
    guards: Guards | None = _key("Limits for every prompt of the server.")
    model: Model | None = _key("The model's settings for every prompt of the server.")
