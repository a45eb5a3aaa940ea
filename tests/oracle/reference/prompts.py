"""What a request must get, worked out from the spec's keys by the steps in the docs.

Nothing in this folder may import promptc.
"""

import datetime
import json
import mimetypes
import operator
import re
from contextlib import contextmanager
from urllib.parse import parse_qsl, unquote

import jinja2

from oracle.calls import Answer, Refusal
from oracle.reference.schemas import schema_of
from oracle.reference.templates import FILTERS, Templates, template_name
from oracle.reference.values import IMAGE_TYPES, BadCall, demand, holds_phrase, read_all

_BODY_KEYS = {"template", "template_file", "messages"}
_OPERATORS = {
    "eq": operator.eq,
    "neq": operator.ne,
    "gt": operator.gt,
    "lt": operator.lt,
    "gte": operator.ge,
    "lte": operator.le,
    "contains": operator.contains,
    "in": lambda value, choices: value in choices,
}


class _Refused(Exception):
    """Its argument is the cause."""


@contextmanager
def _blaming(cause):
    try:
        yield
    except BadCall:
        raise _Refused(cause) from None


class Reference:
    def __init__(self, spec, files):
        """`spec` has the keys of all of a server's files. `files` has the others."""
        self.spec, self.files = spec, files
        partials, filters = spec.get("partials", {}), spec.get("filters", ())
        self.templates = {
            mode: Templates(partials, files, mode, filters)
            for mode in ("trim", "jinja")
        }

    def answers(self, request):
        """Each answer that is right. Which variant a subject gets is left open.

        A request with several wrong parts may be refused for any of them.
        """
        try:
            call = _Call(self, self._version(request))
        except _Refused as refused:
            return [Refusal(*refused.args)]
        causes = []
        for read in (call.read_variant, call.read_arguments, call.read_context):
            try:
                read(request)
            except _Refused as refused:
                causes += refused.args
        if causes:
            return [*map(Refusal, {*causes, *call.may_refuse})]
        return [answer for variant in call.variants for answer in call.answers(variant)]

    @_blaming("version")
    def _version(self, request):
        name, _, pin = request.prompt.partition("@")
        pin = pin or request.meta.get("promptc/version")
        entries = [p for p in self.spec["prompts"] if p["name"] == name]
        for prompt in entries:
            if pin in (_version(prompt), *prompt.get("labels", ())):
                return prompt
        released = [p for p in entries if "-" not in _version(p)]
        if not all(p.get("deprecated") for p in released):
            released = [p for p in released if not p.get("deprecated")]
        current = [p for p in released if not pin or _version(p).startswith(f"{pin}.")]
        demand(current)
        return max(current, key=lambda p: [int(n) for n in _version(p).split(".")])


def _version(prompt):
    return prompt.get("version", "1.0.0")


def _paragraphs(first, second):
    if not first or not second:
        return first + second
    return first + ("\n" if first.endswith("\n") else "\n\n") + second


def _model(*tables):
    """The settings of each table, over those before it."""
    settings, extra, anthropic = {}, {}, {}
    for table in tables:
        settings |= table.get("model", {})
        nearer = table.get("model", {})
        anthropic = {k: v for k, v in anthropic.items() if k not in nearer}
        # The nearer of setting a key and leaving it out wins.
        own = settings.pop("anthropic", {})
        gone = own.get("without", ["without"] * ("seed" in own))
        anthropic = {k: v for k, v in anthropic.items() if k not in gone} | own
        extra |= settings.pop("extra", {})
    if isinstance(settings.get("stop"), str):
        settings["stop"] = [settings["stop"]]
    settings |= {"extra": extra, "anthropic": anthropic}
    return {key: value for key, value in settings.items() if value not in ([], {})}


class _Inserted(tuple):
    """A caller's message."""


def _file(role, declared, value):
    name, is_pdf = declared["name"], declared["type"] == "document"
    if isinstance(value, str):
        return role, "link", value, name
    if is_pdf:
        return role, "resource", f"document:///{name}.pdf", value
    return role, "media", IMAGE_TYPES[value[:3]], value


class _Call:
    def __init__(self, reference, prompt):
        self.spec, self.files = reference.spec, reference.files
        self.templates = reference.templates[prompt.get("whitespace", "trim")]
        self.prompt = prompt
        server, own = self.spec.get("guards", {}), prompt.get("guards", {})
        self.guards = server | own
        for key in ("deny_input", "deny_output"):
            self.guards[key] = server.get(key, []) + own.get(key, [])
        # The causes for which it is right to refuse, as well as to answer.
        self.may_refuse = set()
        self.slots, self.context = {}, {}
        self.names = {"context": self.context, "slots": self.slots}
        self.schema = None
        if "output" in prompt:
            output = {"type": "object", "fields": prompt["output"]}
            self.names["output_schema"] = FILTERS["json"](schema_of(output))
            self.schema = json.loads(self.names["output_schema"])

    @_blaming("variant")
    def read_variant(self, request):
        variants = self.prompt.get("variants", [])
        if forced := request.meta.get("promptc/variant"):
            self.variants = [one for one in variants if one["name"] == forced]
            demand(self.variants)
        else:
            self.variants = [one for one in variants if one.get("weight", 1)] or [{}]

    @_blaming("argument")
    def read_arguments(self, request):
        shared = {argument["name"]: argument for argument in self.spec["arguments"]}
        declared = [
            shared[argument] if isinstance(argument, str) else argument
            for argument in self.prompt.get("arguments", [])
        ]
        values = read_all(declared, request.arguments if declared else {}, self.guards)
        self.shared, self.declared = shared, {a["name"]: a for a in declared}
        # As a table names them: an argument, even an absent one, hides the context.
        self.fields = {"context": self.context}
        for argument in declared:
            self.fields[argument["name"]] = values.get(argument["name"])
            name = template_name(argument["name"])
            self.names[name] = values.get(argument["name"], jinja2.Undefined(name=name))

    @_blaming("context")
    def read_context(self, request):
        declared, own = self.spec["context"], request.meta.get("promptc/context", {})
        allowed = [value["name"] for value in declared if value.get("per_request")]
        demand(all(name in allowed for name in own))
        try:
            read_all(declared, own, self.guards)
        except BadCall:
            # A prompt's own guards need not see context that it never reads.
            self.may_refuse.add("context")
            own = {}
        self.context |= read_all(declared, request.context | own, {})

    def answers(self, variant):
        try:
            answer = self._answer(variant)
        except _Refused as refused:
            answer = Refusal(*refused.args)
        except (ArithmeticError, ValueError, jinja2.UndefinedError):
            answer = Refusal("template")
        return [answer, *map(Refusal, self.may_refuse)]

    def _answer(self, variant):
        prompt = self.prompt
        self._fill_slots()
        condition = next(filter(self._applies, prompt.get("conditions", [])), {})
        variant = {} if condition else variant
        chosen = condition or variant
        self.joins, self.marks = [], []
        messages = self._messages(chosen if _BODY_KEYS & chosen.keys() else prompt)
        for modifier in filter(self._applies, prompt.get("modifiers", [])):
            if modifier["action"] == "replace":
                messages, variant, self.joins, self.marks = [], {}, [], []
            if modifier["action"] != "insert":
                self._join(messages, modifier)
        tools = self._tools(condition or variant)
        self._guard(messages, tools)
        about = _version(prompt), prompt.get("deprecated", False), variant.get("name")
        model = _model(self.spec, prompt, condition, variant)
        more = tools or None, tuple(self.joins), tuple(self.marks)
        return Answer(tuple(messages), *about, model or None, self.schema, *more)

    def _tools(self, arm):
        known, offered = {tool["name"]: tool for tool in self.spec["tools"]}, []
        for table in (t for t in (self.prompt, arm) if "tools" in t):
            entries = [{"name": e} if isinstance(e, str) else e for e in table["tools"]]
            offered = [known.get(entry["name"], {}) | entry for entry in entries]
            known |= {tool["name"]: tool for tool in offered}
        told = []
        for tool in offered:
            entries = tool.get("arguments", [])
            fields = [self.shared[e] if isinstance(e, str) else e for e in entries]
            schema = FILTERS["json"](schema_of({"type": "object", "fields": fields}))
            about = {"name": tool["name"], "description": tool.get("description")}
            told.append(about | {"parameters": json.loads(schema)})
        return told

    def _applies(self, entry):
        when = entry.get("when", "true")
        if isinstance(when, str):
            return self.templates.holds(when, self.names)
        value = _at(self.fields, when["field"])
        if value is None:
            return when["operator"] == "neq"
        return _OPERATORS[when["operator"]](
            _comparable(value), _comparable(when["value"])
        )

    def _text(self, source):
        return self._measured(self.templates.text(source, self.names))

    def _file(self, path):
        return self._measured(self.templates.file(path, self.names))

    def _measured(self, text):
        # A loop may stop at the limit, though a modifier would replace its text.
        if len(text) > self.guards.get("max_output_length", len(text)):
            self.may_refuse.add("length")
        return text

    def _fill_slots(self):
        inserts = [m for m in self.prompt.get("modifiers", []) if "position" in m]
        self.slots.update((insert["position"], "") for insert in inserts)
        for insert in filter(self._applies, inserts):
            slot, text = insert["position"], self._text(insert["content"])
            self.slots[slot] = _paragraphs(self.slots[slot], text)

    def _messages(self, body):
        if "template" in body:
            return [("user", "text", self._text(body["template"]))]
        if "template_file" in body:
            return [("user", "text", self._file(body["template_file"]))]
        messages, refusals = [], []
        for message in filter(self._applies, body["messages"]):
            role, start = message.get("role", "user"), len(messages)
            for part in filter(self._applies, message.get("parts", [message])):
                try:
                    messages += self._contents(role, part)
                except _Refused as refused:
                    # A later message may fail too, and either cause is right.
                    refusals.append(refused)
                    self.may_refuse.update(refused.args)
            if "parts" in message:
                self.joins += range(start + 1, len(messages))
            if message.get("cache") and messages[start:]:
                self.marks.append(len(messages) - 1)
        if refusals:
            raise refusals[0]
        return messages

    def _contents(self, role, part):
        if "argument" not in part:
            return [(role, *self._content(part))]
        declared = self.declared[part["argument"]]
        value = self.fields[part["argument"]] or []
        if declared["type"] == "messages":
            return [_Inserted((one["role"], "text", one["content"])) for one in value]
        each = value if isinstance(value, list) else [value]
        return [_file(role, declared, one) for one in each]

    def _content(self, message):
        match message:
            case {"text": source}:
                return "text", self._text(source)
            case {"text_file": path}:
                return "text", self._file(path)
            case {"resource": source}:
                uri, resource, variables = self._locate(source)
                return "resource", uri, self._read(resource, variables)
            case {"link": source}:
                uri, resource, _ = self._locate(source)
                return "link", uri, resource["name"]
            case {"image": path} | {"audio": path}:
                mime_type = message.get("mime_type") or mimetypes.guess_type(path)[0]
                return "media", mime_type, self.files[path]
        raise NotImplementedError(message)

    @_blaming("resource")
    def _locate(self, source):
        """The URI, its resource and its variables. Each scheme has one resource."""
        scheme = source.partition(":")[0]
        for resource in self.spec["resources"]:
            form = resource.get("uri") or resource["uri_template"]
            if form.startswith(f"{scheme}:"):
                break
        uri = self.templates.uri(source, self.names, is_path="{+" in form)
        pattern = re.sub(r"\{\+?(\w+)\}", r"(?P<\1>.*)", form.partition("{?")[0])
        path, _, query = uri.partition("?")
        found = re.fullmatch(pattern, path)
        demand(found)
        variables = {name: unquote(text) for name, text in found.groupdict().items()}
        demand(all(text.strip() for text in variables.values()))
        variables |= {name: text for name, text in parse_qsl(query) if text.strip()}
        return uri, resource, variables

    @_blaming("resource")
    def _read(self, resource, variables):
        match resource:
            case {"text": text}:
                return text
            case {"file": path}:
                return self.files[path]
            case {"template": source}:
                return self.templates.text(source, variables)
            case {"provider": provider}:
                (path, function), module = provider.split(":"), {}
                exec(self.files[path], module)  # noqa: S102
                return module[function](**variables)
            case {"root": True, "name": name}:
                path = f"assets/{name}/{variables['path']}"
                demand(path in self.files)
                return self.files[path]
        raise NotImplementedError(resource)

    def _join(self, messages, modifier):
        text, is_first = (
            self._text(modifier["content"]),
            modifier["action"] == "prepend",
        )
        texts = [i for i, message in enumerate(messages) if message[1] == "text"]
        texts = [i for i in texts if not isinstance(messages[i], _Inserted)]
        if not texts:
            self.joins = [index + is_first for index in self.joins]
            self.marks = [index + is_first for index in self.marks]
            messages.insert(0 if is_first else len(messages), ("user", "text", text))
            return
        index = texts[0 if is_first else -1]
        role, _, old = messages[index]
        new = _paragraphs(text, old) if is_first else _paragraphs(old, text)
        messages[index] = (role, "text", new)

    def _guard(self, messages, tools):
        contents = [
            f"[{message[3]}]({message[2]})" if message[1] == "link" else message[-1]
            for message in messages
        ]
        contents += [tool["description"] or "" for tool in tools]
        length = sum(map(len, contents))
        # The texts in a tool's schema count too, though its punctuation does not.
        told = json.dumps(tools, ensure_ascii=False)
        if tools and length + len(told) > self.guards.get("max_output_length", 10**7):
            self.may_refuse.add("length")
        if length > self.guards.get("max_output_length", length):
            raise _Refused("length")
        texts = ["".join(content for content in contents if isinstance(content, str))]
        texts += [told] * bool(tools)
        texts += [message[2] for message in messages if message[1] == "resource"]
        if any(holds_phrase(text, self.guards["deny_output"]) for text in texts):
            raise _Refused("phrase")


def _at(values, path):
    """The value at a dotted path, or `None`. A declared name may hold dots itself."""
    for name, value in values.items():
        if path == name:
            return value
        if path.startswith(f"{name}.") and isinstance(value, dict):
            return _at(value, path.removeprefix(f"{name}."))
    return None


def _comparable(value):
    """JSON has no dates, and in ISO 8601 they sort as text."""
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    return value.isoformat() if isinstance(value, datetime.date) else value
