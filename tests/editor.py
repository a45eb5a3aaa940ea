"""An editor for tests: pygls's client, talking to `promptc lsp` over stdio."""

import asyncio
import json
import re
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from support import promptc

# As VS Code starts it, with the server's standard error in a file.
_START = (
    "import runpy, sys; sys.stderr = open(sys.argv[1], 'w', 1); sys.argv[1] = 'lsp';"
    " runpy.run_module('promptc', run_name='__main__')"
)


def path_at(uri):
    """A drive's letter is upper case, so that each file has one URI."""
    return Path(url2pathname(urlsplit(uri).path))


def position(text, offset):
    lines = re.split("\r\n|\r|\n", text[:offset])
    units = len(lines[-1].encode("utf-16-le", "surrogatepass")) // 2
    return types.Position(len(lines) - 1, units)


def offset_of(text, at):
    starts = [0, *(end.end() for end in re.finditer("\r\n|\r|\n", text))]
    rest = text[starts[at.line] :].encode("utf-16-le")[: 2 * at.character]
    return starts[at.line] + len(rest.decode("utf-16-le"))


def edited(text, edits):
    stretches = [
        (offset_of(text, e.range.start), offset_of(text, e.range.end), e.new_text)
        for e in edits
    ]
    for start, end, new in sorted(stretches, reverse=True):
        text = text[:start] + new + text[end:]
    return text


class Editor:
    def __init__(self, python=sys.executable):
        self.texts, self.published, self._version = {}, {}, 0
        self.publications = self._seen = 0
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        self._loop = asyncio.new_event_loop()
        self._client = client = LanguageClient("test", "1")

        @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published[path_at(params.uri)] = params
            self.publications += 1

        @client.feature(types.WINDOW_SHOW_MESSAGE)
        def shown(params):
            pass

        self._run(client.start_io(str(python), "-c", _START, str(self._log)))
        edits = types.WorkspaceEditClientCapabilities(True, ["rename"])
        able = types.WorkspaceClientCapabilities(workspace_edit=edits)
        params = types.InitializeParams(types.ClientCapabilities(workspace=able))
        self.capabilities = self.ask(types.INITIALIZE, params).capabilities

    def _run(self, work):
        return self._loop.run_until_complete(asyncio.wait_for(work, 120))

    def ask(self, method, params):
        async def asking():
            return await self._client.protocol.send_request_async(method, params)

        return self._run(asking())

    def tell(self, method, params):
        async def telling():
            self._client.protocol.notify(method, params)
            await asyncio.sleep(0)

        self._run(telling())

    def crashes(self):
        """What the server has logged since the last call."""
        logged = self._log.read_text()
        new, self._seen = logged[self._seen :], len(logged)
        return new

    def quit(self):
        self.ask(types.SHUTDOWN, None)
        self.tell(types.EXIT, None)
        self._run(self._client.stop())
        self._loop.close()
        self._folder.cleanup()

    def type(self, path, text=None):
        """Opens the file, or gives it this text without saving."""
        text = path.read_bytes().decode() if text is None else text
        self._version += 1
        uri, is_open, self.texts[path] = path.as_uri(), path in self.texts, text
        if is_open:
            name = types.VersionedTextDocumentIdentifier(self._version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            params = types.DidChangeTextDocumentParams(name, [change])
            self.tell(types.TEXT_DOCUMENT_DID_CHANGE, params)
        else:
            item = types.TextDocumentItem(uri, "text", self._version, text)
            self.tell(
                types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item)
            )

    def close(self, path):
        del self.texts[path]
        name = types.TextDocumentIdentifier(path.as_uri())
        self.tell(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(name))

    def point(self, path, marked):
        """Types the text, and gives the place of its ‸."""
        self.type(path, marked.replace("‸", ""))
        return {
            "text_document": types.TextDocumentIdentifier(path.as_uri()),
            "position": position(marked, marked.index("‸")),
        }

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            self._run(asyncio.sleep(0.002))
        return condition()

    def diagnostics(self, path):
        """Those of the text that was typed last, which must be this file's."""
        last = self._version
        assert self.until(
            lambda: getattr(self.published.get(path), "version", 0) == last
        )
        return list(self.published[path].diagnostics)

    def shown(self, folder):
        return sorted(
            (str(path), d.range.start.line + 1, d.code, d.message)
            for path, params in self.published.items()
            if path.is_relative_to(folder)
            for d in params.diagnostics
        )

    def text_at(self, uri, range_):
        path = path_at(uri)
        text = self.texts.get(path) or path.read_text("utf-8-sig")
        return text[offset_of(text, range_.start) : offset_of(text, range_.end)]

    def apply(self, edit):
        """Makes a workspace edit, and saves the files."""
        for step in edit.document_changes or edit.changes.items():
            if isinstance(step, types.RenameFile):
                new = path_at(step.new_uri)
                new.parent.mkdir(exist_ok=True)
                path_at(step.old_uri).rename(new)
                continue
            is_pair = isinstance(step, tuple)
            uri, edits = step if is_pair else (step.text_document.uri, step.edits)
            path = path_at(uri)
            text = edited(self.texts.get(path) or path.read_bytes().decode(), edits)
            path.write_bytes(text.encode())
            if path in self.texts:
                self.type(path, text)


def checked(folder):
    """What `promptc check` finds, as `Editor.shown` gives it."""
    return sorted(
        (
            str(Path(d["path"])),
            d["line"],
            d["code"],
            f"{d['message']}\nhint: {d['hint']}",
        )
        for d in json.loads(promptc("check", folder, "--json").stdout)
    )
