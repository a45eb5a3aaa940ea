"""The HTTP side: the page's files, and one POST under `api/` for each function."""

import asyncio
import inspect
import json
import secrets
from collections.abc import Callable
from contextlib import nullcontext, suppress
from importlib.resources import files
from typing import Any

from anyio.to_thread import run_sync
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from promptc.tools.studio import (
    asking,
    assisting,
    describing,
    editing,
    evaluating,
    experiments,
    finding,
    keeping,
    reviewing,
    trying,
)
from promptc.tools.studio.guards import HEADERS, Guard, Refused
from promptc.tools.studio.jobs import FAULT, reason_of
from promptc.tools.studio.project import Json, Project, Request

MAX_REQUEST_BYTES = 50_000_000

# Each takes the project and a `Request`, whose type says what the browser must send.
Function = Callable[[Project, Any], Any]

# These run one at a time, with the project's lock held.
_IN_TURN: dict[str, Function] = {
    "project": finding.overview,
    "search": finding.search,
    "problems": finding.problems,
    "prompt": describing.describe,
    "preview": trying.try_out,
    "read": editing.read,
    "save": editing.save,
    "merge": editing.merge,
    "create": editing.create,
    "keep": keeping.keep,
    "undo": editing.undo,
    "upload": trying.upload,
    "download": trying.download,
    "review": reviewing.review,
    "accept": reviewing.accept,
    "prune": reviewing.delete_orphans,
    "evaluated": evaluating.evaluated,
    "check": assisting.check,
    "complete": assisting.complete,
    "fix": assisting.fix,
    "declared": assisting.declared,
    "declare": assisting.declare,
    "vary": assisting.vary,
    "rename": assisting.rename,
    "delete": assisting.delete,
}
_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}
_LONGEST_WAIT_S = 25


class Changes(Request):
    after: str


class Stop(Request):
    id: str


class Studio:
    """An ASGI app."""

    def __init__(self, project: Project, guard: Guard) -> None:
        self._project, self._guard = project, guard
        project.jobs.announce = self._announce
        # These wait for something, and take the lock themselves when they need it.
        self._functions: dict[str, Function] = _IN_TURN | {
            "changes": self._changes,
            "ask": asking.ask,
            "evals": evaluating.evals,
            "evaluate": evaluating.evaluate,
            "stop": self._stop,
            "ci": reviewing.ci,
            "experiments": experiments.experiments,
        }
        self._files = {
            f"/{f.name}": f for f in (files(__package__) / "static").iterdir()
        }
        self._files["/"] = self._files["/index.html"]
        self._revision, self._changed = secrets.token_hex(8), asyncio.Event()
        # The revision at which a spec or a golden file last changed.
        self._disk = self._revision

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(HttpRequest(scope, receive))
        except ClientDisconnect:
            return
        except asyncio.CancelledError:  # by the end of the server, which would log it
            response = _json({"error": "The studio has stopped."}, 503)
        except Refused as refused:
            response = _json({"error": str(refused)}, refused.status)
        except Exception as error:  # noqa: BLE001 - a fault must not end the studio
            reason = reason_of(error)
            response = _json({"error": reason or FAULT}, 409 if reason else 500)
        response.headers.update(HEADERS)
        await response(scope, receive, send)

    async def _respond(self, http: HttpRequest) -> Response:
        self._guard.check_source(http.headers)
        path = http.scope["path"]
        # The page itself holds nothing of the project.
        if http.method == "GET" and (file := self._files.get(path)):
            return Response(
                file.read_bytes(), media_type=_TYPES[file.name.split(".")[-1]]
            )
        name = path.removeprefix("/api/") if http.method == "POST" else ""
        self._guard.check_token(http.headers, is_entering=name == "enter")
        if name == "enter":
            return _json({"token": self._guard.token})
        if not (function := self._functions.get(name)):
            raise Refused(404, "There is nothing at this address.")
        _, parameter = inspect.signature(function).parameters.values()
        try:
            request = parameter.annotation.model_validate_json(await _body(http))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the request"
            raise Refused(400, f"{where}: {first['msg']}") from None
        if inspect.iscoroutinefunction(function):
            return _json(await function(self._project, request))

        def work() -> Response:
            with self._project.lock if name in _IN_TURN else nullcontext():
                return _json(function(self._project, request))

        return await run_sync(work)

    async def _changes(self, project: Project, request: Changes) -> Json:
        """Answers once the files or the jobs are not as they were at that revision."""
        if request.after == self._revision:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _LONGEST_WAIT_S)
        jobs = [*map(vars, project.jobs)]
        return {"revision": self._revision, "disk": self._disk, "jobs": jobs}

    async def _stop(self, project: Project, request: Stop) -> Json:
        project.jobs.stop(request.id)
        return {}

    def _announce(self) -> None:
        self._revision = secrets.token_hex(8)
        self._changed.set()
        self._changed = asyncio.Event()

    async def follow(self) -> None:
        async for paths in self._project.workspace.saves(goldens=True):
            self._project.notice(paths)
            # The page looks again when a run ends, and not for each of its answers.
            is_busy = any(job.state == "running" for job in self._project.jobs)
            if is_busy and paths and all(p.endswith(".answers") for p in paths):
                continue
            self._announce()
            self._disk = self._revision

    def close(self) -> None:
        """Ends the requests that would keep the server waiting."""
        self._changed.set()


async def _body(http: HttpRequest) -> bytearray:
    body = bytearray()
    async for chunk in http.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise Refused(
                413, f"The limit of a request is {MAX_REQUEST_BYTES:,} bytes."
            )
    return body


def _json(data: Json, status: int = 200) -> Response:
    return Response(json.dumps(data), status, media_type="application/json")
