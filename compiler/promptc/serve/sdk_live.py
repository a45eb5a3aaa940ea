"""A server that swaps in each good build, and tells its clients."""

import sys
from collections import deque

import anyio
import mcp_types as types
from mcp.server import CallNext, HandlerResult
from mcp.server.session import ServerSession
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ResourcesListChanged,
    ResourceUpdated,
    ToolsListChanged,
)

from promptc.runtime.protocol.core import PromptServer
from promptc.runtime.protocol.handlers import Context
from promptc.runtime.transports.http.settings import HttpSettings
from promptc.serve.builds import Build, Builder

# The SDK does not say when a session ends, and drops what is sent to it afterwards.
_NEWEST_SESSIONS = 1000


class LiveServer:
    def __init__(self, builder: Builder, build: Build) -> None:
        self._builder = builder
        self._server = PromptServer(build.catalog, build.options, reloadable=True)
        # Clients of 2026-07-28 listen on the bus. Older ones are told one by one.
        self._bus = InMemorySubscriptionBus()
        self._sessions: deque[ServerSession] = deque(maxlen=_NEWEST_SESSIONS)
        self._server.sdk.middleware.insert(0, self._enrol)
        self._server.sdk.add_request_handler(
            "subscriptions/listen",
            types.SubscriptionsListenRequestParams,
            ListenHandler(self._bus),
        )

    def serve_http(self, settings: HttpSettings) -> None:
        from promptc.runtime.transports.http.run import serve

        serve(
            self._server,
            settings._replace(cache_seconds=0, sessions=True),
            self._follow,
        )

    async def _enrol(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Promise notifications in the handshake, and keep the session to send them."""
        result = await call_next(ctx)
        if ctx.method == "initialize" and isinstance(result, dict):
            for kind in ("prompts", "resources", "tools"):
                result["capabilities"][kind]["listChanged"] = True
        elif ctx.method == "notifications/initialized":
            self._sessions.append(ctx.session)
        return result

    async def _follow(self) -> None:
        workspace = self._builder.workspace
        try:
            async for _ in workspace.saves():
                if build := await anyio.to_thread.run_sync(self._builder.next):
                    self._server.swap(build.catalog)
                    await self._announce(build)
        except OSError as error:
            print(
                f"promptc: error: cannot watch {workspace.path}, so saves are not"
                f" picked up: {error}. WATCHFILES_FORCE_POLLING=1 may help.",
                file=sys.stderr,
            )

    async def _announce(self, build: Build) -> None:
        """Also when only a text changed: clients then fetch what they have kept."""
        for event in (PromptsListChanged(), ResourcesListChanged(), ToolsListChanged()):
            await self._bus.publish(event)
        for resource in build.server.resources:
            await self._bus.publish(ResourceUpdated(resource.uri))
        for session in list(self._sessions):
            await session.send_prompt_list_changed()
            await session.send_resource_list_changed()
            await session.send_tool_list_changed()
