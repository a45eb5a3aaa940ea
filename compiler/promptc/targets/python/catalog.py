"""`_catalog.py`, which holds what a server's prompts share, and `catalog.json`."""

import json

from promptc.ir.code import Const, Function
from promptc.ir.server import Asset, Prompt, Provided, Resource, Rooted, Server
from promptc.targets.python import declarations
from promptc.targets.python.layout import Code, Group, Lines, call, lay_out, listing
from promptc.targets.python.literals import docstring, string
from promptc.targets.python.module import Module
from promptc.targets.python.prompt import asset_path
from promptc.targets.python.statements import FunctionWriter

_OWN_NAMES = ("ASSETS", "CATALOG", "CONTEXT", "EXPERIMENTS", "REACHED", "RESOURCES")


def bundled_assets(server: Server) -> dict[str, bytes]:
    contents: list[object] = [resource.content for resource in server.resources]
    for prompt in server.prompts:
        bodies = [prompt.body, *(c.body for c in prompt.conditions)]
        bodies += [variant.body for variant in prompt.variants if variant.body]
        contents += [message.content for body in bodies for message in body.messages]
    return {item.path: item.data for item in contents if isinstance(item, Asset)}


def settings(server: Server) -> dict[str, str]:
    """The parameters of the library's `configure`, with what each one sets."""
    offered = {}
    if server.context:
        offered["context"] = "Context values for every call"
    if server.roots:
        offered["roots"] = "The folder of each root, by name"
    if server.has_variants:
        offered["subject"] = "The subject of calls that name none"
        offered["store"] = "Where exposures and feedback go"
    return offered


def emit_catalog(server: Server, runtime: str, *, traced: bool = False) -> str:
    module = Module(runtime, ".", [*_OWN_NAMES, "configure", "record_feedback"])
    blocks: list[Lines] = []
    features = []
    if server.context:
        features.append("CONTEXT")
        blocks += _context(server, module)
    if bundled_assets(server):
        blocks.append(
            [f'ASSETS = {module.use("pathlib", "Path")}(__file__).parent / "assets"']
        )
    if server.resources:
        features.append("RESOURCES")
        declared = listing(_resource(r, module) for r in server.resources)
        registry = module.use(".core.resources.registry", "Resources")
        blocks += [
            *module.macro_definitions,
            lay_out(call(f"RESOURCES = {registry}", declared), 0),
        ]
    if server.has_variants:
        features.append("EXPERIMENTS")
        experiments = module.use(".experiments.feature", "Experiments")
        head = lay_out(call(f"EXPERIMENTS = {experiments}", string(server.name)), 0)
        blocks.append([*head, "record_feedback = EXPERIMENTS.record_feedback"])
    catalog = f"CATALOG = {module.use('.core.catalog', 'Catalog')}"
    plugged = [listing(features)] if features else []
    blocks.append(lay_out(call(catalog, "__name__", "__file__", *plugged), 0))
    blocks += [_configure(server, module), ["REACHED = []"] if traced else []]
    return module.source(
        server.source, "What the prompts of this package share.", blocks
    )


def _context(server: Server, module: Module) -> list[Lines]:
    summary = "Values that the deployment sets."
    blocks = list(declarations.record_classes(server.context, module))
    blocks.append(
        declarations.record_class(
            "Context", server.context, summary, module, total=False
        )
    )
    options = {}
    if per_request := [value.name for value in server.context if value.per_request]:
        options["per_request"] = module.value(per_request)
    head = f"CONTEXT = {module.use('.core.context', 'ContextValues')}[Context]"
    values = declarations.checkers(server.context, module)
    return [*blocks, lay_out(call(head, values, **options), 0)]


def _resource(resource: Resource, module: Module) -> Code:
    options = {
        key: module.value(value)
        for key in ("description", "mime_type")
        if (value := getattr(resource, key))
    }
    content = resource.content
    if resource.variables and not isinstance(content, Rooted):
        options["variables"] = declarations.checkers(resource.variables, module)
    home, kind = "bundled", "Bundled"
    match content:
        case str():
            options["content"] = FunctionWriter(module, {}).expressions.text(
                Const(content)
            )
        case Asset():
            options["content"] = asset_path(content, "ASSETS")
            options |= {"binary": "True"} if content.binary else {}
        case Function():
            home, kind = "templated", "Rendered"
            options["render"] = FunctionWriter(module, {}).macro(content)
        case Rooted():
            home, kind = "roots", "Root"
            if content.include:
                globs = module.use(".core.resources.globs", "globs")
                options["include"] = call(globs, *map(string, content.include))
            if content.max_bytes:
                options["max_bytes"] = module.value(content.max_bytes)
        case Provided():
            home, kind = "providers", "Provider"
            options["module"] = f'f"{{__package__}}.providers.{content.module}"'
            options["function"] = string(content.function)
            options |= {"timeout": repr(content.timeout)} if content.timeout else {}
    name = module.use(f".core.resources.{home}", kind)
    return call(name, string(resource.name), string(resource.uri), **options)


def _configure(server: Server, module: Module) -> Lines:
    offered = settings(server)
    if not offered:
        return []
    types = {"context": "Context", "subject": "str", "store": "str"}
    if "roots" in offered:
        mapping, path = module.use("collections.abc", "Mapping"), module.use(
            "pathlib", "Path"
        )
        types["roots"] = f"{mapping}[str, str | {path}]"
    values = {k: f"{k} or {{}}" if k in ("context", "roots") else k for k in offered}
    body = FunctionWriter(module, {})
    body.add(
        call(
            "CATALOG.configure", call(module.use(".core.options", "Options"), **values)
        )
    )
    parameters = ["*", *(f"{name}: {types[name]} | None = None" for name in offered)]
    notes = "\n".join(
        ["Args:", *(f"    {name}: {job}" for name, job in offered.items())]
    )
    summary = docstring(
        ["Set the library's options, over those in the environment.", notes], 1
    )
    return body.finish(Group("def configure(", parameters, ") -> None:"), summary)


def _listed(prompt: Prompt, name: str) -> dict[str, object]:
    description = prompt.description
    if prompt.deprecated:
        description = f"(Deprecated) {description or ''}".rstrip()
    meta = {"promptc/category": prompt.category, "promptc/tags": prompt.tags}
    entry = {
        "name": name,
        "title": prompt.title,
        "description": description,
        "arguments": [
            {
                "name": a.name,
                "description": declarations.described(a),
                "required": a.required,
            }
            for a in prompt.arguments
        ],
        "_meta": {key: value for key, value in meta.items() if value},
    }
    return {key: value for key, value in entry.items() if value or key == "arguments"}


def emit_index(server: Server) -> str:
    """`catalog.json`, with a line for each prompt so that its diffs stay small."""
    keys = (
        "name",
        "version",
        "title",
        "description",
        "instructions",
        "tools",
        "page_size",
    )
    info = {key: value for key in keys if (value := getattr(server, key))}
    if server.prompts:
        info["max_input_length"] = max(
            p.guards.max_input_length for p in server.prompts
        )
    rows, aliases = [], {}
    prompts: dict[str, dict[str, object]] = {}
    for family in server.families:
        by_version = {prompt.version: prompt for prompt in family.versions}
        functions = {version: prompt.function for version, prompt in by_version.items()}
        prompts[family.name] = {"functions": functions, "pins": family.pins}
        if family.default:
            prompts[family.name]["default"] = family.default.version
            rows.append(_listed(family.default, family.name))
        for alias, version in family.aliases.items():
            aliases[alias] = [family.name, version]
            rows.append(_listed(by_version[version], alias))
    index = {"server": info, "listing": rows, "prompts": prompts, "aliases": aliases}
    return "{\n" + ",\n".join(_section(*pair) for pair in index.items()) + "\n}\n"


_dump = json.JSONEncoder(ensure_ascii=False).encode


def _section(key: str, value: object) -> str:
    if isinstance(value, dict):
        brackets, rows = "{}", [f"{_dump(k)}: {_dump(v)}" for k, v in value.items()]
    else:
        assert isinstance(value, list)
        brackets, rows = "[]", list(map(_dump, value))
    inside = ",".join(f"\n    {row}" for row in rows) + ("\n  " if rows else "")
    return f'  "{key}": {brackets[0]}{inside}{brackets[1]}'
