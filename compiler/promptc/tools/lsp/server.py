"""Ties the protocol's methods to the session and the features."""

import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from promptc.assist.navigation import project_symbols
from promptc.base.failure import Failure, WrongCall
from promptc.runtime.transports.stdio import take_streams
from promptc.tools.lsp import features
from promptc.tools.lsp.features import Request
from promptc.tools.lsp.preview import preview
from promptc.tools.lsp.session import Session
from promptc.tools.lsp.texts import path_of
from promptc.workspace.scope import USUAL_FOLDER

PREVIEW = "promptc/preview"
MAX_SYMBOLS = 500
_WATCHED = types.WORKSPACE_DID_CHANGE_WATCHED_FILES

Feature = Callable[[Request], object]

_LEGEND = types.SemanticTokensLegend(features.COLOURS, [])
_TRIGGERS = types.CompletionOptions(trigger_characters=list("{%.|'\""))
# Each method's answer and its options.
_FEATURES: dict[str, tuple[Feature, object]] = {
    types.TEXT_DOCUMENT_COMPLETION: (features.complete, _TRIGGERS),
    types.TEXT_DOCUMENT_HOVER: (features.hover, None),
    types.TEXT_DOCUMENT_DEFINITION: (features.definition, None),
    types.TEXT_DOCUMENT_REFERENCES: (features.references, None),
    types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: (features.symbols, None),
    types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: (features.semantic_tokens, _LEGEND),
    types.TEXT_DOCUMENT_CODE_ACTION: (features.code_actions, None),
    types.TEXT_DOCUMENT_PREPARE_RENAME: (features.prepare_rename, None),
}
_NEED_THE_WHOLE = (types.TEXT_DOCUMENT_REFERENCES, types.TEXT_DOCUMENT_RENAME)


class _Server(LanguageServer):
    def __init__(self) -> None:
        # pygls would also end a line at a form feed, and so misplace a partial change.
        whole_texts = types.TextDocumentSyncKind.Full
        super().__init__("promptc", version("mcp-promptc"), whole_texts)
        self.session, self.aliases = Session(self), False

    def report_server_error(self, error: Exception, source: Any) -> None:
        """A refusal is the answer to its request, and needs no message beside that."""
        if getattr(error, "code", None) != types.LSPErrorCodes.RequestFailed:
            logging.getLogger(__name__).error("a request failed", exc_info=error)

    async def answer(
        self, feature: Feature, uri: str, params: Any, *, whole: bool
    ) -> Any:
        """There is none for a file that is not ours."""
        path, texts = path_of(uri), self.session.texts()
        if not path or not (project := self.session.project(path)):
            return None

        def work() -> object:
            if not (near := project.around(path, texts.files)):
                return None
            return feature(Request(project, texts, path, near, params))

        def work_on_all() -> object:
            with project.whole(texts.files) as analysis:
                request = Request(project, texts, path, analysis, params)
                return feature(request) if project.reads(path) else None

        try:
            return await self.session.work(work_on_all if whole else work, whole=whole)
        except (Failure, OSError) as failure:
            code = types.LSPErrorCodes.RequestFailed
            raise JsonRpcException(str(failure), code) from None


def _register(server: _Server, method: str, feature: Feature, options: object) -> None:
    @server.feature(method, options)
    async def handle(params: Any) -> Any:
        return await server.answer(
            feature, params.text_document.uri, params, whole=method in _NEED_THE_WHOLE
        )


def _follow_files(server: _Server) -> None:
    on, session = server.feature, server.session

    @on(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        options = params.initialization_options
        server.aliases = isinstance(options, dict) and options.get("alias") is True

    @on(types.INITIALIZED)
    def watch(params: Any) -> None:
        workspace, method = server.client_capabilities.workspace, _WATCHED
        able = workspace and workspace.did_change_watched_files
        if able and able.dynamic_registration:
            options = {"watchers": [{"globPattern": "**/*"}]}
            wanted = types.Registration(method, method, options)
            server.client_register_capability(types.RegistrationParams([wanted]))

    @on(types.TEXT_DOCUMENT_DID_OPEN)
    @on(types.TEXT_DOCUMENT_DID_SAVE)
    def opened_or_saved(params: Any) -> None:
        session.changed(params.text_document.uri)

    @on(types.TEXT_DOCUMENT_DID_CHANGE)
    def typed(params: Any) -> None:
        session.changed(params.text_document.uri, is_key=True)

    @on(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: Any) -> None:
        session.closed(params.text_document.uri)

    @on(_WATCHED)
    def watched(params: types.DidChangeWatchedFilesParams) -> None:
        session.saved(change.uri for change in params.changes)

    @on(types.SHUTDOWN)
    def shutdown(params: None) -> None:
        session.stop()


def _offer_the_rest(server: _Server) -> None:
    on, session = server.feature, server.session

    @on(types.TEXT_DOCUMENT_RENAME)
    async def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
        workspace = server.client_capabilities.workspace
        able = workspace and workspace.workspace_edit
        client = able or types.WorkspaceEditClientCapabilities()
        found = await server.answer(
            lambda r: features.rename(r, client, server.aliases),
            params.text_document.uri,
            params,
            whole=True,
        )
        edit, notes = found or (None, [])
        for note in notes:
            message = types.ShowMessageParams(types.MessageType.Warning, note)
            server.window_show_message(message)
        return edit

    @on(types.WORKSPACE_SYMBOL)
    async def symbols(params: types.WorkspaceSymbolParams) -> list[Any]:
        texts = session.texts()
        for folder in filter(None, map(path_of, server.workspace.folders)):
            session.add_project(Path(folder, USUAL_FOLDER), texts.files)
        projects = list(session.projects.values())

        def work() -> list[Any]:
            found: list[Any] = []
            for project in projects:
                with suppress(WrongCall), project.whole(texts.files) as analysis:
                    some = islice(project_symbols(analysis, params.query), MAX_SYMBOLS)
                    found += (features.symbol(each, texts) for each in some)
            return found

        return await session.work(work, whole=True)

    @on(PREVIEW)
    async def render(params: Any) -> Any:
        case, run = getattr(params, "case", None), getattr(params, "run", None) is True
        given = {each.name: each.value for each in getattr(params, "arguments", ())}
        return await server.answer(
            lambda r: preview(*r.point, case, given, may_run=run),
            params.textDocument.uri,
            params,
            whole=False,
        )


def serve() -> None:
    server = _Server()
    for method, (feature, options) in _FEATURES.items():
        _register(server, method, feature, options)
    _follow_files(server)
    _offer_the_rest(server)
    # It would log each refusal as a crash. `report_server_error` logs the real ones.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # A key is not to wait for the thread that checks the whole project.
    sys.setswitchinterval(0.0005)
    # A provider, or a program that it starts, must not write or read a message.
    reading, writing = take_streams()
    server.start_io(os.fdopen(reading, "rb"), os.fdopen(writing, "wb"))
