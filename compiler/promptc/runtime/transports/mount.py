"""Adds a package's prompts, resources and completions to an `MCPServer`."""

import asyncio
from base64 import b64decode
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import anyio.to_thread
import mcp_types as types
from mcp import MCPError
from mcp.server import MCPServer, Server
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.shared.uri_template import UriTemplate

from ..core.catalog import Catalog
from ..core.errors import UsageError, listed
from ..core.options import Options
from ..protocol.clients import Client, local_user
from ..protocol.content import Blocking, InputRequired
from ..protocol.jsonrpc import Json, as_rpc_error, encode_result
from ..protocol.revisions import NEWEST, REVISIONS
from ..protocol.server import THREADS_EACH
from ..protocol.service import Service


class MountedService:
    """The service inside another's server. A `request` is that server's context."""

    def __init__(self, service: Service) -> None:
        self.service = service
        self.catalog = catalog = service.catalog
        self.resources = {resource.uri: resource for resource in catalog.resources()}
        self._local_user = local_user()
        self._limiters: dict[str, anyio.CapacityLimiter] = defaultdict(
            lambda: anyio.CapacityLimiter(THREADS_EACH)
        )

    def has_prompt(self, name: str) -> bool:
        index, bare = self.catalog.index, name.partition("@")[0]
        present = self.catalog.present_name(bare)
        return name in index["aliases"] or present in index["prompts"]

    def has_resource(self, uri: str, own_uris: Iterable[str]) -> bool:
        """Against the host's matching `own_uris`, the longest fixed start wins."""
        resource = self.catalog.resource_at(uri)
        if resource is None or not resource.is_template:
            return resource is not None
        return all(len(r.partition("{")[0]) <= resource.uri.find("{") for r in own_uris)

    def owns(
        self, ref: types.PromptReference | types.ResourceTemplateReference
    ) -> bool:
        if isinstance(ref, types.PromptReference):
            return self.has_prompt(ref.name)
        return ref.uri in self.resources

    def refuse_clashes(self, *lists: Coroutine[Any, Any, Sequence[Any]]) -> None:
        """Takes the host's prompts, resources and templates."""
        # In a thread, as this one may be running an event loop already.
        with ThreadPoolExecutor(1) as pool:
            items = [
                i for each in lists for i in pool.submit(asyncio.run, each).result()
            ]
        clashes = set()
        for item in items:
            uri = getattr(item, "uri", None) or getattr(item, "uri_template", None)
            if str(uri) in self.resources if uri else self.has_prompt(item.name):
                clashes.add(
                    f"the resource {uri}" if uri else f"the prompt '{item.name}'"
                )
        if clashes:
            raise UsageError(
                f"{self.catalog.package} cannot be mounted, as the server already has"
                f" {listed(sorted(clashes), 'and')}. Rename one of each pair."
            )

    async def call(self, method: str, params: Json, request: Any = None) -> Json:
        client = self._client(request)
        try:
            answer = self.service.methods[method](params, client)
            if isinstance(answer, Blocking):
                limiter = self._limiters[answer.owner]
                answer = await anyio.to_thread.run_sync(
                    answer.work, abandon_on_cancel=True, limiter=limiter
                )
        except Exception as error:
            problem = as_rpc_error(method, error)
            raise MCPError(problem.code, str(problem), problem.data) from error
        if not isinstance(answer, InputRequired) or client.revision.stateless:
            return answer
        ((key, form),) = answer["inputRequests"].items()
        asked = form["params"]["message"], form["params"]["requestedSchema"]
        try:
            response = dumped(
                await request.session.elicit_form(*asked, request.request_id)
            )
        except (MCPError, ValueError):
            response = {"action": "cancel"}
        return await self.call(
            method, params | {"inputResponses": {key: response}}, request
        )

    def _client(self, request: Any) -> Client:
        if request is None:
            return Client(NEWEST, None, {}, self._local_user)
        session, token = request.session, get_access_token()
        revision = REVISIONS.get(request.protocol_version, NEWEST)
        subject = token.subject if token else None
        declared = session.client_capabilities
        can_be_asked = revision.stateless or session.can_send_request
        return Client(
            revision,
            session.client_params and session.client_params.client_info.name,
            dumped(declared) if declared and can_be_asked else {},
            self._local_user if request.request is None else subject,
        )

    async def get_prompt(
        self, name: str, arguments: Json | None, context: Any
    ) -> types.GetPromptResult | types.InputRequiredResult:
        """`context` is the `Context` that either framework gives to a handler."""
        params: Json = {"name": name, "arguments": arguments}
        if request := request_of(context):
            responses = context.input_responses or {}
            params |= {
                "_meta": dict(request.meta or {}),
                "inputResponses": {key: dumped(r) for key, r in responses.items()},
                "requestState": context.request_state,
            }
        result = await self.call("prompts/get", params, request)
        if isinstance(result, InputRequired):
            return types.InputRequiredResult.model_validate(result)
        return types.GetPromptResult.model_validate_json(encode_result(result))

    async def read(self, uri: str, context: Any) -> tuple[str | bytes, str]:
        """The content and its MIME type."""
        result = await self.call("resources/read", {"uri": uri}, request_of(context))
        (content,) = result["contents"]
        data = content["text"] if "text" in content else b64decode(content["blob"])
        return data, content["mimeType"]


def dumped(model: Any) -> Json:
    return dict(model.model_dump(by_alias=True, mode="json", exclude_none=True))


def request_of(context: Any) -> Any:
    try:
        return context and context.request_context
    except ValueError:  # the host's own code asks, not a client
        return None


def mounted_service(catalog: Catalog) -> MountedService:
    catalog.pin()
    return MountedService(Service(catalog, Options()))


def chain_completions(server: Any, take_over: Callable[[], None]) -> None:
    """A server has one handler for all completions, so take over from each new one."""
    register = server.completion

    def completion(*given: Any) -> Any:
        def decorator(function: Any) -> Any:
            register()(function)
            take_over()
            return function

        return decorator(*given) if given else decorator

    server.completion = completion
    take_over()


def mount(catalog: Catalog, server: MCPServer[Any]) -> None:
    """Overrides the server's public methods, as a subclass would."""
    mounted = mounted_service(catalog)
    mounted.refuse_clashes(
        server.list_prompts(), server.list_resources(), server.list_resource_templates()
    )
    get_own, read_own = server.get_prompt, server.read_resource
    own_fixed, own_templates = server.list_resources, server.list_resource_templates

    async def get_prompt(name: str, arguments: Any = None, context: Any = None) -> Any:
        get = mounted.get_prompt if mounted.has_prompt(name) else get_own
        return await get(name, arguments, context)

    async def read_resource(uri: Any, context: Any = None) -> Any:
        texts = [template.uri_template for template in await own_templates()]
        own_uris = [
            t for t in texts if UriTemplate.parse(t).match(str(uri)) is not None
        ]
        own_uris += [own.uri for own in await own_fixed() if own.uri == uri]
        if mounted.has_resource(str(uri), own_uris):
            return [ReadResourceContents(*await mounted.read(str(uri), context))]
        return await read_own(uri, context)

    prompts = map(types.Prompt.model_validate, catalog.listing.values())
    fixed = map(types.Resource.model_validate, mounted.service.listed_resources(False))
    templates = mounted.service.listed_resources(True)
    vars(server).update(
        get_prompt=get_prompt,
        read_resource=read_resource,
        list_prompts=_merged_listing(server.list_prompts, prompts, "name"),
        list_resources=_merged_listing(own_fixed, fixed, "uri"),
        list_resource_templates=_merged_listing(
            own_templates,
            map(types.ResourceTemplate.model_validate, templates),
            "uri_template",
        ),
    )
    inner = _low_level(server)
    chain_completions(server, lambda: _complete_first(mounted, inner))


def _merged_listing(
    list_own: Callable[[], Awaitable[Sequence[Any]]], items: Iterable[Any], key: str
) -> Callable[[], Awaitable[list[Any]]]:
    ours = {getattr(item, key): item for item in items}

    async def list_both() -> list[Any]:
        own = [item for item in await list_own() if getattr(item, key) not in ours]
        return [*own, *ours.values()]

    return list_both


def _low_level(server: MCPServer[Any]) -> Server[Any]:
    """It alone can tell which handler of completions is registered."""
    try:
        return server.session_manager.app
    except RuntimeError:  # there is no manager before the first app, which is not run
        server.streamable_http_app()
        return server.session_manager.app


def _complete_first(mounted: MountedService, server: Server[Any]) -> None:
    own = server.get_request_handler("completion/complete")

    async def complete(request: Any, params: types.CompleteRequestParams) -> Any:
        if mounted.owns(params.ref):
            result = await mounted.call("completion/complete", dumped(params), request)
            return types.CompleteResult.model_validate(result)
        if own:
            return await own.handler(request, params)
        return types.CompleteResult(completion=types.Completion(values=[]))

    server.add_request_handler(
        "completion/complete", types.CompleteRequestParams, complete
    )
