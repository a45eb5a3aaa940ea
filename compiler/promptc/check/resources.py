"""Resource declarations."""

import re
from hashlib import sha256

from promptc.base.diagnostics import Fix, Place, SpecError, replacement
from promptc.base.names import Namespace
from promptc.check.library import Library, one_of
from promptc.check.names import variable_name
from promptc.check.providers import check_provider
from promptc.ir import references
from promptc.ir.code import Function, Variable
from promptc.ir.references import Declaration
from promptc.ir.server import Argument, Asset, Provided, Resource, Rooted
from promptc.runtime.core.errors import listed
from promptc.spec import models
from promptc.spec.discovery import SpecFile
from promptc.template.compiler import compile_template, digest, new_scope
from promptc.template.flow import ALWAYS
from promptc.template.parsing import TemplateSource

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:\S*")
# Templates of these shapes are valid if no name repeats: a://{b}/{+c}{?d,e}.
_USUAL_TEMPLATE = re.compile(
    r"[^{}?#]*(?:\{\w+\}[^{}?#]+)*(?:\{\+?\w+\}[^{}?#]*)?(?:\{\?(\w+(?:,\w+)*)\})?",
    re.ASCII,
)
_USUAL_LENGTH = 500
_URI_KEYS = {
    "text": ("uri",),
    "file": ("uri",),
    "template": ("uri_template",),
    "root": ("uri_template",),
    "provider": ("uri", "uri_template"),
}
_BELONGS_TO = {"include": "root", "max_bytes": "root", "timeout": "provider"}


def check_resources(library: Library) -> tuple[tuple[Resource, ...], bool]:
    """The resources that are sound, and whether all are."""
    report, resources, count = library.report, [], 0
    names, uris = Namespace("resource", report), Namespace("URI", report)
    for file in library.files:
        for index, model in enumerate(file.spec.resources):
            place, count = file.place.at("resources", index), count + 1
            if file.is_damaged(place):
                continue
            with report.catching():
                names.claim(model.name, place.at("name"))
                resource = _check(model, library, file, place)
                uris.claim(
                    resource.uri, place.at("uri" if model.uri else "uri_template")
                )
                resources.append(resource)
    return tuple(resources), library.complete and len(resources) == count


def uri_variables(text: str, place: Place) -> tuple[list[str], frozenset[str]]:
    """The variables of a URI template, and those of them that may be left out."""
    if len(text) <= _USUAL_LENGTH and (usual := _USUAL_TEMPLATE.fullmatch(text)):
        names = re.findall(r"\w+", " ".join(re.findall(r"\{.*?\}", text)))
        if len(names) == len(set(names)):
            return names, frozenset(usual[1].split(",") if usual[1] else ())
    # The SDK is the judge, as it must be able to mount them, but takes long to import.
    from mcp.shared.uri_template import InvalidUriTemplate, UriTemplate

    try:
        template = UriTemplate.parse(text)
    except InvalidUriTemplate as error:
        if error.position is not None:
            place = place.inside(error.position, error.position + 1)
        hint = "write variables as {name}, {+path} or {?query}"
        raise SpecError(
            "invalid-uri", f"invalid URI template: {error}", place, hint
        ) from None
    if spread := next((v.name for v in template.variables if v.explode), None):
        message = "a variable with * is not supported"
        hint = f"write {{+{spread}}}, which matches slashes too"
        raise SpecError("invalid-uri", message, place, hint)
    return template.variable_names, frozenset(template.query_variable_names)


def _kinds_for(key: str) -> str:
    return listed(repr(kind) for kind, keys in _URI_KEYS.items() if key in keys)


def _key_for(uri: str) -> str:
    return "uri_template" if "{" in uri else "uri"


def _uri_key_hint(kind: str, uri: str) -> str:
    """Where the URI does not suit the content, the other key would be refused too."""
    key = _key_for(uri)
    if key in _URI_KEYS[kind]:
        return f"rename the key to '{key}'"
    if key == "uri":
        example = f'uri_template = "{uri}/{{name}}"'
        return f"add a variable, as in {example}, or use 'text' or 'file'"
    return f"leave out the variables, or use '{key}' with {_kinds_for(key)}"


def _key_fixes(kind: str, key: str, uri: str, place: Place) -> list[Fix]:
    fits = key and _key_for(uri) in _URI_KEYS[kind]
    return [replacement(place.key(key), _key_for(uri), safe=True)] if fits else []


def _kind_and_uri(model: models.Resource, place: Place) -> tuple[str, str, Place]:
    kind = one_of(model, list(_URI_KEYS), place)
    if kind is None:
        hint = f"add {_kinds_for('uri_template' if model.uri_template else 'uri')}"
        raise SpecError("missing-key", "this resource has no content", place, hint)
    for key, owner in _BELONGS_TO.items():
        if getattr(model, key) is not None and kind != owner:
            message = f"'{key}' applies only to a {owner}"
            raise SpecError("misplaced-key", message, place.key(key), "remove it")
    key = one_of(model, ("uri", "uri_template"), place) or ""
    uri = getattr(model, key) if key else ""
    if key not in _URI_KEYS[kind]:
        wanted = listed(map(repr, _URI_KEYS[kind]))
        message = f"a resource with '{kind}' needs {wanted}"
        hint = _uri_key_hint(kind, uri) if key else "add it"
        where, fixes = place.key(key) if key else place, _key_fixes(
            kind, key, uri, place
        )
        raise SpecError("missing-key", message, where, hint, *fixes)
    if not _SCHEME.fullmatch(uri):
        hint = "start it with a scheme, as in docs://guide, and use no spaces"
        raise SpecError("invalid-uri", f"{uri!r} is not a URI", place.at(key), hint)
    if key != _key_for(uri):
        message = "a 'uri_template' has {variables}, and a 'uri' has none"
        hint, fixes = _uri_key_hint(kind, uri), _key_fixes(kind, key, uri, place)
        raise SpecError("invalid-uri", message, place.at(key), hint, *fixes)
    return kind, uri, place.at(key)


def _check(
    model: models.Resource, library: Library, file: SpecFile, place: Place
) -> Resource:
    kind, uri, uri_place = _kind_and_uri(model, place)
    names, optional = (
        uri_variables(uri, uri_place) if model.uri_template else ([], frozenset())
    )
    declared = [
        models.Argument.model_construct(name=name, required=name not in optional)
        for name in names
    ]
    content: str | Asset | Function | Rooted | Provided = model.text or ""
    mime_type = model.mime_type
    if model.file is not None:
        content = library.asset(model.file, file.path, place.at("file"), mime_type)
        usual = "application/octet-stream" if content.binary else "text/plain"
        mime_type = content.mime_type or usual
    elif model.root:
        content = _rooted(model, names, optional, place)
    elif kind == "provider":
        content, declared = check_provider(
            model, names, optional, library, file.path, place.at("provider")
        )
    variables = library.arguments.check_list(declared, file, uri_place, "variable")
    if model.template is not None:
        source = TemplateSource(model.template, place.at("template"), file.path)
        content, version = _rendered(model, uri_place, source, variables, library)
    elif isinstance(content, Asset):
        version = sha256(content.data).hexdigest()
    else:
        version = content.code if isinstance(content, Provided) else model.text or ""
    return Resource(
        name=model.name,
        uri=uri,
        place=place,
        description=model.description,
        mime_type=mime_type or ("text/plain" if kind in ("text", "template") else None),
        content=content,
        digest=digest([version]),
        variables=variables,
    )


def _rooted(
    model: models.Resource, names: list[str], optional: frozenset[str], place: Place
) -> Rooted:
    if len(names) != 1 or optional:
        message = "the URI of a root has one variable, the path"
        hint = "write it as project://{+path}"
        raise SpecError("invalid-uri", message, place.at("uri_template"), hint)
    if model.include is not None:
        from promptc.runtime.core.resources.globs import globs

        try:
            globs(*model.include)
        except ValueError as error:
            hint = "write patterns as in a .gitignore file"
            raise SpecError(
                "invalid-value", str(error), place.at("include"), hint
            ) from None
        if all(pattern.startswith("!") for pattern in model.include):
            hint = 'add a pattern without a "!", such as "*"'
            raise SpecError(
                "invalid-value", "'include' admits no file", place.at("include"), hint
            )
    return Rooted(tuple(model.include or ()), model.max_bytes)


def _rendered(
    model: models.Resource,
    uri: Place,
    source: TemplateSource,
    variables: tuple[Argument, ...],
    library: Library,
) -> tuple[Function, str]:
    """The function, and its template's digest."""
    parameters = {
        variable_name(v.name): Variable(variable_name(v.name), v.value_type, 1)
        for v in variables
    }
    for variable, parameter in zip(variables, parameters.values()):
        word = rf"\{{[^}}]*?\b({re.escape(variable.name)})\b"
        if found := re.search(word, model.uri_template or ""):
            place = uri.inside(*found.span(1))
            declaration = Declaration("variable", variable.name, place)
            references.declare(parameter, declaration, parameter.type)
    scope = new_scope(
        source,
        library.globals(parameters),
        ALWAYS,
        library.report,
    )
    template = compile_template(scope)
    function = Function(model.name, tuple(parameters.values()), template.body, template)
    return function, template.digest
