"""From a key to its diagnostic, in `promptc lsp` and in `baml-cli lsp`."""

import json
import statistics
import subprocess
import sys
import time

from . import baml
from .report import Section, figure
from .workload import US, interleaved, write_specs

# The gaps are shorter than the pause after which promptc checks the whole project, and
# longer. With each goes its number of keys. The first after a pause are the hardest, as
# that check has the most to do then.
_GAPS = {"Typing": (0.1, 15), "After a pause": (0.4, 7)}


class _Editor:
    def __init__(self, command, environment, file):
        self._file, self._version = file, 0
        pipe, folder = subprocess.PIPE, file.parent.parent
        self.process = subprocess.Popen(
            command, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        folders = [{"uri": folder.as_uri(), "name": "bench"}]
        opening = {"processId": None, "capabilities": {}, "workspaceFolders": folders}
        self._send("initialize", opening, id=1)
        self._wait(lambda message: "result" in message)
        self._send("initialized", {})
        kind = {"languageId": file.suffix[1:], "text": self._slip()}
        self._send("textDocument/didOpen", {"textDocument": self._name() | kind})
        self.key(0)

    def _name(self):
        return {"uri": self._file.as_uri(), "version": self._version}

    def _slip(self):
        self._version += 1
        name = f"slip{self._version}x"
        return self._file.read_text().replace("{{ code }}", f"{{{{ {name} }}}}")

    def _send(self, method, params, **more):
        self._write({"method": method, "params": params, **more})

    def _write(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _receive(self):
        lines = iter(self.process.stdout.readline, b"\r\n")
        headers = dict(line.lower().split(b":", 1) for line in lines)
        return json.loads(self.process.stdout.read(int(headers[b"content-length"])))

    def _wait(self, is_wanted):
        while not is_wanted(message := self._receive()):
            if "id" in message:  # BAML asks for its settings
                self._write({"id": message["id"], "result": [{}]})

    def _has_slip(self, message):
        found = (message.get("params") or {}).get("diagnostics")
        return f"slip{self._version}x" in str(found)

    def key(self, gap):
        time.sleep(gap)
        changes = [{"text": self._slip()}]
        began = time.perf_counter()
        params = {"textDocument": self._name(), "contentChanges": changes}
        self._send("textDocument/didChange", params)
        self._wait(self._has_slip)
        seconds = time.perf_counter() - began
        # What else this key caused must not count for the next.
        where = {"textDocument": self._name(), "position": {"line": 0, "character": 0}}
        self._send("textDocument/hover", where, id="sync")
        self._wait(lambda message: message.get("id") == "sync")
        return seconds


def _ours(workload, size):
    specs = write_specs(workload.folder / f"editor-{size}" / "specs", size, alike=False)
    command = [sys.executable, "-m", "promptc", "lsp"]
    return command, workload.environment, specs / "00000.toml"


def _baml(workload, size):
    folder = workload.folder / f"baml-{size}"
    sources = baml.write_project(folder, baml.reviews(size))
    return *baml.command(folder, "baml-cli", "lsp"), sources / "00000.baml"


def editor(workload):
    servers = {(US, size): _ours(workload, size) for size in workload.sizes}
    servers["BAML", 1_000] = _baml(workload, 1_000)

    def trial(server):
        session = _Editor(*server)
        with session.process:
            try:
                return tuple(
                    statistics.median(session.key(gap) for _ in range(keys))
                    for gap, keys in _GAPS.values()
                )
            finally:
                session.process.kill()

    trials = {name: lambda s=server: trial(s) for name, server in servers.items()}
    times = interleaved(trials, min(workload.rounds, 3))
    section = Section([["From a key to its diagnostic", *_GAPS]])
    for (name, size), row in times.items():
        cells = (f"{figure(seconds * 1e3)} ms" for seconds in row)
        section.rows.append([f"{name}, {size:,} prompts", *cells])
    for ours, theirs in zip(times[US, 1_000], times["BAML", 1_000]):
        measure = "A key's diagnostic, 1,000 prompts: speed against `baml-cli lsp`"
        section.at_least(measure, theirs / ours, 4)
    for small, large in zip(times[US, 20], times.get((US, 10_000), ())):
        measure = "A key's diagnostic, 10,000 prompts: time against 20"
        section.at_most(measure, large / small, 2)
    return section
