"""`_catalog.py`, which holds what a server's prompts share."""

from dataclasses import replace

from promptc.ir.code import Const, Function
from promptc.ir.server import Asset, Provided, Resource, Rooted, ServerHead
from promptc.targets.python import declarations
from promptc.targets.python.layout import (
    Code,
    Group,
    Lines,
    call,
    lay_out,
    listing,
    prefixed,
)
from promptc.targets.python.literals import docstring, string
from promptc.targets.python.messages import asset_path
from promptc.targets.python.module import Module, Source
from promptc.targets.python.names import package_name, parameter_name, provider_module
from promptc.targets.python.statements import FunctionWriter

_OWN_NAMES = (
    "ASSETS",
    "CATALOG",
    "CONTEXT",
    "EXPERIMENTS",
    "GUARDS",
    "REACHED",
    "RESOURCES",
)


def settings(server: ServerHead, has_variants: bool) -> dict[str, str]:
    """The parameters of the library's `configure`, with what each one sets."""
    offered = {}
    if server.context:
        offered["context"] = "Context values for every call"
    if server.roots:
        offered["roots"] = "The folder of each root, by name"
    if has_variants:
        offered["subject"] = "The subject of calls that name none"
        offered["store"] = "Where exposures and feedback go"
    return offered


def emit_catalog(
    server: ServerHead,
    runtime: str,
    *,
    has_assets: bool,
    has_files: bool,
    has_variants: bool,
    traced: bool,
    library: bool,
) -> Source | None:
    """The module's source, or `None` for a library whose prompts share nothing."""
    module = Module(
        runtime, ".", [*_OWN_NAMES, "PROMPTS", "configure", "record_feedback"]
    )
    blocks: list[Lines] = []
    features: list[Code] = []
    if server.guards.is_shared and (
        guards := declarations.guards(server.guards, module)
    ):
        blocks.append(lay_out(prefixed("GUARDS = ", guards), 0))
    if server.context:
        features.append("CONTEXT")
        blocks += _context(server, module)
    if has_assets and not runtime.startswith("."):
        # A preview is imported from memory, by a loader that also holds its files.
        blocks.append(["ASSETS = __loader__"])
    elif has_assets:
        blocks.append(
            [f'ASSETS = {module.use("pathlib", "Path")}(__file__).parent / "assets"']
        )
    if server.resources:
        features.append("RESOURCES")
        declared = listing(_resource(r, module) for r in server.resources)
        registry = module.use(".core.resources.registry", "Resources")
        options = _guards_keyword(server, module)
        blocks += [
            *module.macro_definitions,
            lay_out(call(f"RESOURCES = {registry}", declared, **options), 0),
        ]
    if has_files:
        supporting = module.use(".core.supporting", "SupportingFiles")
        features.append(call(supporting, "ASSETS"))
    if server.skills:
        skills = module.use(".core.skills", "Skills")
        features.append(call(skills, "ASSETS", **_guards_keyword(server, module)))
    if has_variants:
        features.append("EXPERIMENTS")
        experiments = module.use(".experiments.feature", "Experiments")
        owner = map(string, filter(None, [server.name, server.id]))
        head = lay_out(call(f"EXPERIMENTS = {experiments}", *owner), 0)
        blocks.append([*head, "record_feedback = EXPERIMENTS.record_feedback"])
    if features or not library:
        catalog = f"CATALOG = {module.use('.core.catalog', 'Catalog')}"
        arguments: list[Code] = ["__name__", "__file__"]
        arguments += [listing(features)] * bool(features)
        # A library's folder may have any name, so its server's names the variables.
        named = {"package": string(package_name(server.name))} if library else {}
        blocks.append(lay_out(call(catalog, *arguments, **named), 0))
    if not library:
        blocks[-1].append(f"PROMPTS = {module.use('.exports', 'Prompts')}(CATALOG)")
    if not blocks:
        return None
    blocks += [
        _configure(settings(server, has_variants), module),
        ["REACHED = []"] if traced else [],
    ]
    return module.source(
        server.source, "What the prompts of this package share.", blocks
    )


def _guards_keyword(server: ServerHead, module: Module) -> dict[str, Code]:
    if server.guards.is_shared:
        return {"guards": "GUARDS"}
    guards = declarations.guards(server.guards, module)
    return {"guards": guards} if guards else {}


def _context(server: ServerHead, module: Module) -> list[Lines]:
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
    content, writer = resource.content, FunctionWriter(module, {})
    if resource.variables and not isinstance(content, Rooted):
        options["variables"] = declarations.checkers(resource.variables, module)
    home, kind = "bundled", "Bundled"
    match content:
        case str():
            options["content"] = writer.expressions.text(Const(content))
        case Asset():
            options["content"] = asset_path(content, "ASSETS")
            options |= {"binary": "True"} if content.binary else {}
        case Function():
            home, kind = "templated", "Rendered"
            function = replace(content, name=parameter_name(resource.name))
            options["render"] = writer.macro(function)
        case Rooted():
            home, kind = "roots", "Root"
            if content.include:
                globs = module.use(".core.resources.globs", "globs")
                options["include"] = call(globs, *map(string, content.include))
            if content.max_bytes:
                options["max_bytes"] = module.value(content.max_bytes)
        case Provided():
            home, kind = "providers", "Provider"
            provider = provider_module(content)
            options["module"] = f'f"{{__package__}}.providers.{provider}"'
            options["function"] = string(content.function)
            options |= {"timeout": repr(content.timeout)} if content.timeout else {}
    name = module.use(f".core.resources.{home}", kind)
    return call(name, string(resource.name), string(resource.uri), **options)


def _configure(offered: dict[str, str], module: Module) -> Lines:
    if not offered:
        return []
    types = {"context": "Context", "subject": "str", "store": "str"}
    if "roots" in offered:
        mapping = module.use("collections.abc", "Mapping")
        path = module.use("pathlib", "Path")
        types["roots"] = f"{mapping}[str, str | {path}]"
    values = {k: f"{k} or {{}}" if k in ("context", "roots") else k for k in offered}
    body = FunctionWriter(module, {})
    options = call(module.use(".core.options", "Options"), **values)
    body.add(call("CATALOG.configure", options))
    parameters = ["*", *(f"{name}: {types[name]} | None = None" for name in offered)]
    notes = ["Args:", *(f"    {name}: {job}" for name, job in offered.items())]
    purpose = "Set the library's options, over those in the environment."
    summary = docstring([purpose, "\n".join(notes)], 1)
    return body.finish(Group("def configure(", parameters, ") -> None:"), summary)
