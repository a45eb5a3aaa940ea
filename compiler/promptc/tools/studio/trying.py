"""Try: the emitted code's result for the form's values."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import unquote

from pydantic import Field

from promptc.base.diagnostics import SpecError
from promptc.base.failure import Failure
from promptc.base.reads import digest_of
from promptc.base.words import compare_words
from promptc.check.uris import declared_at
from promptc.check.values import checker_of
from promptc.ir.code import Branch
from promptc.ir.server import Argument, Prompt, Provided, Rooted, Server
from promptc.runtime.core.calls import Called, Own, Returned
from promptc.runtime.core.content import Labelled, Tool, separated
from promptc.runtime.core.errors import PromptError, UsageError
from promptc.runtime.core.messages import Embedded, Link, Media, Message, Result
from promptc.runtime.core.options import Options, variable_name
from promptc.runtime.testing.cases import as_typed
from promptc.runtime.testing.golden import format_golden
from promptc.tools.eval.calls import adapted, own_model
from promptc.tools.render.preview import as_reply, preview
from promptc.tools.studio.forms import as_sent
from promptc.tools.studio.project import Json, Project, Request, Version, version_of
from promptc.tools.studio.snippets import python_call
from promptc.tools.test.samples import sample, samples

_ABOUT = re.compile(r"(Argument|Context) '([^']*)'")
_PARTS: dict[type, str] = {
    Called: "tool call",
    Returned: "tool result",
    Own: "reasoning",
}
# The branches of templates are too many to list, and show in the text.
_ROUTES = ("condition ", "default body", "variant ", "modifier ")


class Form(Version):
    variant: str | None = None
    arguments: dict[str, Any] = Field(default={})
    context: dict[str, Any] = Field(default={})
    resources: dict[str, str] = Field(default={})


class Upload(Request):
    url: str


class Rival(Request):
    version: str | None = None
    variant: str | None = None
    saved: bool = False


class Trial(Form):
    view: Literal["messages", "python", "openai", "responses", "anthropic", "mcp"]
    model: str = ""
    against: Rival | None = None


@dataclass
class Rendered:
    server: Server
    prompt: Prompt
    variant: str | None
    # Only those of the form's values that this version takes.
    arguments: Json
    context: Json
    # The result, or why the prompt refuses.
    outcome: Result | str = ""
    branches: Sequence[Branch] = ()
    # Required values that are blank, and for which placeholders stand.
    missing: list[str] = field(default_factory=list)
    # The text of each embedded root file and provider, and those that the form gives.
    live: dict[str, str] = field(default_factory=dict)
    stand_ins: list[str] = field(default_factory=list)

    @property
    def digest(self) -> str:
        """Without what is read afresh, as a provider need never say the same twice."""
        outcome, fresh = copy(self.outcome), self.live.keys() - set(self.stand_ins)
        if isinstance(outcome, Result):
            outcome.messages = [
                message
                for message in separated(outcome.messages)
                if unquote(getattr(message.content, "uri", "")) not in fresh
            ]
        return digest_of(format_golden("", "", outcome))

    def check_seen(self, digest: str) -> None:
        """What is kept or paid for must be what the user looked at."""
        if self.missing:
            raise Failure(f"Fill in {', '.join(self.missing)} first.")
        if digest != self.digest:
            raise Failure("The result has changed since it was shown. Look again.")


class _StandIns:
    """The form's texts, and a placeholder for each file of a root that has no folder."""

    def __init__(self, server: Server, given: Mapping[str, str], options: Options):
        self._server, self._roots = server, {*map(variable_name, options.roots)}
        self.given = given
        self.used: dict[str, None] = {}
        self.live: set[str] = set()

    def __call__(self, uri: str) -> str | None:
        plain = unquote(uri)
        try:
            resource, _ = declared_at(uri, self._server.resources, self._server.place)
        except SpecError:
            return None
        if isinstance(resource.content, Rooted | Provided) or plain in self.given:
            self.live.add(plain)
        has_folder = variable_name(resource.name) in self._roots
        if plain not in self.given and (
            has_folder or not isinstance(resource.content, Rooted)
        ):
            return None
        self.used[plain] = None
        return self.given.get(plain, f"<the content of {plain}>")


def render(project: Project, form: Form) -> Rendered:
    checked = project.sound(form, form.drafts)
    prompt = version_of(checked, form.name, form.version)
    server, variants = checked.whole([form.name]), [v.name for v in prompt.variants]
    # Never drawn, so that the same form always shows the same text.
    variant = form.variant if form.variant in variants else next(iter(variants), None)
    given = project.uploads.resolved(form.arguments)
    arguments = _given(prompt.arguments, given)
    context = _given(server.context if prompt.context else (), form.context)
    done = Rendered(server, prompt, variant, arguments, context)

    def sent(declared: Sequence[Argument], given: Json, is_asked: bool) -> Json:
        blank = [each for each in declared if each.required and each.name not in given]
        done.missing += [each.name for each in blank if is_asked]
        texts = {a.name: as_sent(a, given[a.name]) for a in declared if a.name in given}
        return texts | {name: as_typed(v) for name, v in samples(blank).items()}

    roots = project.options_for(server).roots
    own = {*map(variable_name, server.roots)}
    options = Options(roots={n: f for n, f in roots.items() if variable_name(n) in own})
    stand_ins = _StandIns(server, form.resources, options)
    values = sent(prompt.arguments, arguments, True)
    options = options._replace(
        context=sent(server.context, context, bool(prompt.context)), stand_in=stand_ins
    )
    try:
        shown = preview(server, prompt.pinned, values, options, variant)
    except (PromptError, UsageError) as error:
        done.outcome = str(error)
        return done
    done.outcome, done.branches = shown.result, shown.branches
    done.stand_ins = list(stand_ins.used)
    done.missing += [uri for uri in stand_ins.used if uri not in stand_ins.given]
    for content in (message.content for message in separated(shown.result.messages)):
        match content:
            case Embedded(uri=uri, data=str(text)) if unquote(uri) in stand_ins.live:
                done.live[unquote(uri)] = text
    return done


def _given(declared: Sequence[Argument], values: Json) -> Json:
    """Those that a server would take as present. An empty box is a required value's blank."""
    sent = [(a, values.get(a.name, "" if a.required else None)) for a in declared]
    return {a.name: v for a, v in sent if checker_of(a).from_client(v) is not None}


def try_out(project: Project, trial: Trial) -> Json:
    done = render(project, trial)
    result = done.outcome
    reply: Json = {"digest": done.digest, "missing": done.missing}
    if isinstance(result, str):
        if done.missing:
            return reply | {"error": f"Fill in {', '.join(done.missing)} to see this."}
        return reply | {"error": result, "refused": True, "problems": _by_path(result)}
    models = [
        *project.models.models,
        *filter(None, [own_model(result, project.models)]),
    ]
    reply |= {
        "models": models,
        "stand_ins": done.stand_ins,
        "messages": [row for m in result.messages for row in _rows(project, m)],
        "settings": {k: as_typed(v) for k, v in result.model.settings().items()},
        "tools": [{"name": t.name, "text": _told(t)} for t in result.tools],
        "schema": result.output_schema and _as_json(result.output_schema),
        "route": [
            project.where(branch.place) | {"label": branch.label}
            for branch in done.branches
            if branch.label.startswith(_ROUTES)
        ],
    }
    try:
        if rival := trial.against:
            reply |= _compared(project, trial, rival, done)
        model = trial.model or next(iter(models), "")
        text = _view(done, result, trial.view, model, project.models.without)
    except (PromptError, Failure) as error:
        return reply | {"problem": str(error)}
    return reply | {"text": text}


def _compared(project: Project, trial: Trial, rival: Rival, done: Rendered) -> Json:
    """Both get the same values, so that only what the texts do differently shows."""
    picked = rival.model_dump(exclude={"saved"})
    drafts = {} if rival.saved else trial.drafts
    other = version_of(project.sound(trial, drafts), trial.name, rival.version)
    theirs = {name: a for a in other.arguments for name in (*a.aliases, a.name)}
    own, others = Json(), Json()
    alone = {a.name: a for a in other.arguments}
    unshared = []
    for argument in done.prompt.arguments:
        names = (argument.name, *argument.aliases)
        if not (twin := next((theirs[n] for n in names if n in theirs), None)):
            unshared.append(argument.name)
            own |= _placeholder(argument)
            continue
        alone.pop(twin.name, None)
        value = done.arguments.get(argument.name)
        if value is None and (argument.required or twin.required):
            known = (a.default for a in (argument, twin) if a.default is not None)
            value = as_typed(next(known, sample(argument, argument.name)))
        if value is not None:
            own[argument.name] = others[twin.name] = value
    for argument in alone.values():
        others |= _placeholder(argument)
    forms = picked | {"drafts": drafts, "arguments": others}, {"arguments": own}
    outcomes = (render(project, trial.model_copy(update=f)).outcome for f in forms)
    pieces = compare_words(*map(_transcript, outcomes))
    return {"pieces": pieces, "unshared": [*unshared, *alone]}


def _placeholder(argument: Argument) -> Json:
    blank = replace(argument, example=None, suggest=())
    value = sample(argument if argument.pattern else blank, argument.name)
    return {argument.name: as_typed(value)} if argument.required else {}


def upload(project: Project, request: Upload) -> Json:
    return {"url": project.uploads.add(request.url)}


def download(project: Project, request: Upload) -> Json:
    return {"url": project.uploads.resolved(request.url)}


def _view(
    done: Rendered, result: Result, view: str, model: str, without: Sequence[str]
) -> str:
    adapters = {
        "openai": result.to_openai,
        "responses": result.to_openai_responses,
        "anthropic": result.to_anthropic,
    }
    if view in adapters:
        if not model:
            raise Failure("A request needs a model. Name one below, or in the spec.")
        return _as_json(adapted(adapters[view], model, without))
    if view == "python":
        values = done.arguments, done.context
        return python_call(done.server, done.prompt, done.variant, *values)
    if view == "mcp":
        return _as_json(as_reply(result))
    is_conversation = any(message.role != "user" for message in result.messages)
    return "\n\n".join(_turns(result)) if is_conversation else result.text


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _by_path(error: str) -> list[tuple[str, str]]:
    """Each sentence of a refusal, with the value that it names, as in `lines[0].sku`."""
    found = (_ABOUT.match(sentence) for sentence in error.split("\n"))
    return [(f"{about[1]} {about[2]}", about.string) for about in found if about]


def _rows(project: Project, message: Message) -> list[Json]:
    rows: list[Json] = []
    for part in message.parts:
        kind = _PARTS.get(type(part), "text")
        for content in part.contents() if isinstance(part, Labelled) else (part,):
            row = {"role": message.role, "text": str(content), "kind": kind}
            if isinstance(content, Media):
                file = project.uploads.add_bytes(content.data, content.mime_type)
                row |= {"kind": content.kind, "about": content.name, "file": file}
            elif not isinstance(content, str):
                linked = "link" if isinstance(content, Link) else "resource"
                row |= {"kind": linked, "about": content.uri}
            rows.append(row)
    if rows and message.cache:
        rows[-1]["is_cached"] = True
    return rows


def _told(tool: Tool) -> str:
    return f"{tool.description or ''}\n{_as_json(tool.parameters)}".lstrip()


def _turns(result: Result) -> Iterator[str]:
    for message in separated(result.messages):
        heading = f"=== {message.role} {getattr(message.content, 'uri', '')}"
        yield f"{heading.strip()}\n{message.text}"


def _transcript(outcome: Result | str) -> str:
    if isinstance(outcome, str):
        return f"=== error\n{outcome}"
    settings = [f"{k}: {as_typed(v)}" for k, v in outcome.model.settings().items()]
    parts = ["\n".join(["=== model", *settings])] * bool(settings)
    parts += _turns(outcome)
    parts += [f"=== tool {tool.name}\n{_told(tool)}" for tool in outcome.tools]
    if outcome.output_schema:
        parts.append(f"=== answer\n{_as_json(outcome.output_schema)}")
    return "\n\n".join(parts)
