"""A client that writes and reads the protocol's lines itself."""

import itertools
import json
import subprocess
import tempfile
import threading

MODERN = "2026-07-28"
REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN)


class Script:
    """The messages of one client."""

    def __init__(self, revision="2025-11-25", capabilities=None):
        self.revision = revision
        self._capabilities = capabilities or {}
        self.info = {"name": "raw", "version": "1"}
        self._ids = itertools.count(1)

    def message(self, method, **params):
        if self.revision == MODERN:
            params["_meta"] = params.get("_meta", {}) | {
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientCapabilities": self._capabilities,
                "io.modelcontextprotocol/clientInfo": self.info,
            }
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method}
        return request | {"params": params} if params else request

    def opening(self):
        if self.revision == MODERN:
            return [self.message("server/discover")]
        initialize = self.message(
            "initialize",
            protocolVersion=self.revision,
            capabilities=self._capabilities,
            clientInfo=self.info,
        )
        return [initialize, {"jsonrpc": "2.0", "method": "notifications/initialized"}]


def encode(*messages):
    return b"".join(
        (
            m
            if isinstance(m, bytes)
            else json.dumps(m, ensure_ascii=False).encode() + b"\n"
        )
        for m in messages
    )


class Raw(Script):
    def __init__(self, package, *options, env=None, stdin=subprocess.PIPE, **script):
        super().__init__(**script)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - `kill` closes it
        self.process = subprocess.Popen(
            package.command(*options),
            env=package.environment(**env or {}),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=self._log,
        )
        # A server that hangs must fail its test, not the whole run.
        self._watchdog = threading.Timer(120, self.process.kill)
        self._watchdog.start()

    def send(self, *messages):
        self.process.stdin.write(encode(*messages))
        self.process.stdin.flush()

    def read(self):
        line = self.process.stdout.readline()
        assert line, self.log
        return json.loads(line.decode("utf-8"))

    def open(self):
        self.send(*self.opening())
        self.greeting = self.read()["result"]
        return self

    def call(self, method, **params):
        self.send(request := self.message(method, **params))
        reply = self.read()
        assert reply["id"] == request["id"]
        return reply

    def result(self, method, **params):
        reply = self.call(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def text(self, name, **arguments):
        result = self.result("prompts/get", name=name, arguments=arguments)
        return result["messages"][0]["content"]["text"]

    def finish(self):
        """Close the input, and give the lines that were still to come."""
        if self.process.stdin:
            self.process.stdin.close()
        lines = self.process.stdout.read().splitlines()
        assert self.process.wait() == 0, self.log
        return lines

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def kill(self):
        self._watchdog.cancel()
        with self.process, self._log:
            self.process.kill()
