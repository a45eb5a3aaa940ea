"""Answers each method of MCP with plain data, whoever carries the messages."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from ..core.catalog import Catalog
from ..core.errors import PromptError, ResourceNotFound, quoted
from ..core.feature import OfferedResource
from ..core.options import Options
from .clients import Client
from .content import (
    Blocking,
    for_revision,
    resource_contents,
)
from .jsonrpc import (
    INVALID_PARAMS,
    Json,
    RpcError,
    WithList,
    encode,
    optional,
    present,
    required,
)
from .prompts import Observer, Prompts

MAX_COMPLETIONS = 100
UNCACHED = {"ttlMs": 0, "cacheScope": "private"}

_SKILLS = "io.modelcontextprotocol/skills"
_ALIASES = ("prompts/get_version", "prompts/get_variant", "prompts/get_conditional")

Handler = Callable[[Json, Client], Json | Blocking]


class Service:
    """Serves one started catalogue. A bad request raises `RpcError` or `PromptError`.

    A client learns the capabilities once, so a `reloadable` service claims resources
    and tools even while it has none.
    """

    def __init__(
        self,
        catalog: Catalog,
        options: Options,
        cache_hint: Mapping[str, object] = UNCACHED,
        *,
        reloadable: bool = False,
        observe: Observer | None = None,
    ) -> None:
        self.catalog = catalog
        self.cache_hint = cache_hint
        self.prompts = prompts = Prompts(catalog, options, observe)
        self._reloadable = reloadable
        self._resources = {r.uri: r for r in catalog.resources()}
        self._pages: dict[tuple[str, str, str], WithList] = {}
        # Read now, as another build may be installed over this one.
        self._listing_json = catalog.listing_json
        # An extension adds its methods here, and itself to `capabilities`.
        self.methods: dict[str, Handler] = {
            "prompts/list": self._list_prompts,
            "prompts/get": prompts.get,
            **dict.fromkeys(_ALIASES, prompts.get_by_alias),
            "completion/complete": self._complete,
        }
        changes = {"listChanged": reloadable}
        self.capabilities: Json = {"prompts": changes, "completions": {}}
        if skills := catalog.features.get("skills"):
            self.capabilities["extensions"] = {_SKILLS: {}}
            self.methods |= {
                "skills/list": partial(self.page, "skills", skills.skills),
                "skills/get": self._get_skill,
            }
        if self._resources or skills or reloadable:
            self.capabilities["resources"] = changes | {"subscribe": False}
            fixed, templates = (
                partial(self.listed_resources, t) for t in (False, True)
            )
            self.methods |= {
                "resources/list": partial(self.page, "resources", fixed),
                "resources/templates/list": partial(
                    self.page, "resourceTemplates", templates
                ),
                "resources/read": self._read,
            }
        has_tools = any(feature.has_tools for feature in catalog.features.values())
        if prompts.are_tools or has_tools or reloadable:
            from .tools import Tools

            tools = Tools(prompts)
            self.capabilities["tools"] = changes
            self.methods |= {
                "tools/list": partial(self.page, "tools", tools.listed),
                "tools/call": tools.call,
            }

    @cached_property
    def with_tools(self) -> "Service":
        """For clients that need the tools. No shared cache may give its lists to others."""
        options = self.prompts.options._replace(tools=True)
        hint = {**self.cache_hint, "cacheScope": "private"}
        return Service(
            self.catalog,
            options,
            hint,
            reloadable=self._reloadable,
            observe=self.prompts.observe,
        )

    @cached_property
    def identity(self) -> Json:
        info: Mapping[str, object] = self.catalog.index["server"]
        keys = ("name", "version", "title", "description")
        return {key: info[key] for key in keys if key in info}

    def page(
        self,
        key: str,
        listed: Callable[[], Sequence[Json]],
        params: Json,
        client: Client,
    ) -> WithList:
        """One page of a list. A cursor is an offset, so every replica understands it."""
        cursor, revision = optional(params, "cursor", str), client.revision
        if (page := self._pages.get((key, cursor, revision.name))) is not None:
            return page
        items = listed()
        size = self.catalog.index["server"].get("page_size") or len(items) or 1
        if cursor and cursor not in map(str, range(size, len(items), size)):
            raise PromptError(f"The cursor {quoted(cursor)} is not one of this list.")
        start = int(cursor or 0)
        shown = [for_revision(revision, item) for item in items[start : start + size]]
        page = self._page(key, encode(shown), client)
        if start + size < len(items):
            page["nextCursor"] = str(start + size)
        self._pages[key, cursor, revision.name] = page
        return page

    def _page(self, key: str, listed: bytes, client: Client) -> WithList:
        page = WithList(self.cache_hint if client.revision.stateless else {})
        page.key, page.listed = key.encode(), listed
        return page

    def _list_prompts(self, params: Json, client: Client) -> WithList:
        is_paged = "page_size" in self.catalog.index["server"]
        if is_paged or optional(params, "cursor", str) or client.revision.lacks:
            listed = self.catalog.listing.values
            return self.page("prompts", lambda: [*listed()], params, client)
        return self._page("prompts", self._listing_json, client)

    def _complete(self, params: Json, client: Client) -> Json | Blocking:
        ref = required(params, "ref", dict)
        argument = required(params, "argument", dict)
        name, typed = required(argument, "name", str), required(argument, "value", str)
        if ref.get("type") == "ref/resource":
            uri = required(ref, "uri", str)
            if (resource := self._resources.get(uri)) is None:
                raise ResourceNotFound(uri)
            complete = resource.complete
            return _run(resource, lambda: _completion(complete(name, typed)))
        if ref.get("type") != "ref/prompt":
            why = "'ref' must have the type ref/prompt or ref/resource"
            raise RpcError(INVALID_PARAMS, f"Invalid request parameters: {why}.")
        version = optional(params, "_meta", dict).get("promptc/version")
        entry = self.catalog.find(required(ref, "name", str), version)
        name = entry.prompt.aliases.get(name, name)
        named = [a for a in entry.prompt.arguments if a.name == name]
        return _completion(named[0].complete(typed) if named else [])

    def listed_resources(self, templates: bool) -> Sequence[Json]:
        return [
            {"uriTemplate" if templates else "uri": r.uri}
            | present(name=r.name, description=r.description, mimeType=r.mime_type)
            for r in self._resources.values()
            if r.is_template == templates
        ]

    def _read(self, params: Json, client: Client) -> Json | Blocking:
        uri, revision = required(params, "uri", str), client.revision
        resource = self.catalog.resource_at(uri)

        def read() -> Json:
            try:
                if resource is None:
                    raise ResourceNotFound(uri)
                result: Json = {"contents": [resource_contents(resource.read(uri))]}
            except ResourceNotFound as error:
                code = revision.unknown_resource_code
                raise RpcError(code, str(error), {"uri": uri}) from None
            if revision.stateless:
                # What a folder or a provider gives may change, and may be private.
                result |= UNCACHED if resource.blocking else self.cache_hint
            return result

        return _run(resource, read) if resource else read()

    def _get_skill(self, params: Json, client: Client) -> Json:
        uri = required(params, "uri", str)
        for skill in self.catalog.features["skills"].skills():
            if skill["uri"] == uri:
                hint = self.cache_hint if client.revision.stateless else {}
                return {"skill": skill, **hint}
        why = f"There is no skill {quoted(uri)}."
        raise RpcError(INVALID_PARAMS, why, {"uri": uri})


def _run(resource: OfferedResource, work: Callable[[], Json]) -> Json | Blocking:
    return Blocking(f"resource {resource.name}", work) if resource.blocking else work()


def _completion(values: Sequence[str]) -> Json:
    # A file's name may hold bytes that JSON cannot carry.
    values = [v for v in values if v.encode(errors="replace").decode() == v]
    shown, total = values[:MAX_COMPLETIONS], len(values)
    return {
        "completion": {"values": shown, "total": total, "hasMore": len(shown) < total}
    }
