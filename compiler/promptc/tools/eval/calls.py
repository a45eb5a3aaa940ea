"""Calls to models, through the official SDKs. No key leaves this module."""

import asyncio
import hashlib
import importlib
import json
import os
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from promptc.base.extras import needing
from promptc.base.failure import Failure, WrongCall
from promptc.runtime.core.errors import RequestError
from promptc.runtime.core.messages import Result
from promptc.tools.eval.options import Api, ModelOptions, check_address
from promptc.tools.eval.replies import Answer, read_reply

# After so many failures in a row, a model is left alone for the rest of the run.
MAX_FAILURES = 20
MAX_REPLY_BYTES = 20_000_000
_LONGEST_ERROR = 400
# These say nothing about the next request.
_BAD_REQUEST = (400, 413, 422)
# A shorter key is a local server's dummy, such as "ollama", and may be an answer's word.
_SHORTEST_KEY = 16


def adapted(
    adapter: Callable[..., Mapping[str, Any]], model: str, without: Sequence[str]
) -> dict[str, Any]:
    """What a `to_...` method gives, less the settings of `without`."""
    overrides: dict[str, Any] = dict.fromkeys(without)
    if overrides.pop("cache", False) is None:
        overrides["leave_out"] = ["cache"]
    try:
        keywords = dict(adapter(model=model, **overrides))
    except RequestError as error:
        flags = [f"--without {key}" for key in error.foreign]
        # Its advice to pass a keyword is for a program.
        advice = f", or add {' '.join(flags)} to the command." if flags else "."
        raise Failure(re.sub(", or pass .*", advice, str(error))) from None
    # `extra` is a way to send a setting that an SDK lacks.
    extra = keywords.pop("extra_body", {})
    kept = {key: value for key, value in extra.items() if key not in without}
    return keywords | ({"extra_body": kept} if kept else {})


def own_model(result: Result, options: ModelOptions) -> str | None:
    """The spec's model, which may be another for the API that is asked."""
    model = result.model
    tables = {"openai": model.openai or {}, "anthropic": model.anthropic or {}}
    if options.api or model.name:
        api = options.api_of(model.name or "")
        return tables[api].get("name") or model.name
    return tables["openai"].get("name") or tables["anthropic"].get("name")


@dataclass(frozen=True, slots=True)
class Request:
    result: Result
    api: Api
    model: str
    without: tuple[str, ...]

    @classmethod
    def of(cls, result: Result, options: ModelOptions, model: str | None) -> Self:
        if not (name := model or own_model(result, options)):
            raise WrongCall("give --model, or a name under [model] in the spec")
        return cls(result, options.api_of(name), name, options.without)

    def keywords(self) -> dict[str, Any]:
        """Not kept, as each holds its own copy of every image."""
        if self.api == "anthropic":
            return adapted(self.result.to_anthropic, self.model, self.without)
        return adapted(self.result.to_openai, self.model, self.without)

    def digest(self) -> str:
        """Of all that is sent. Users keep answers under it, so it must not change."""
        # Deeper keys keep their order, which a model sees in a schema.
        keywords = self.keywords()
        keywords["messages"] = [*map(_without_empty_keys, keywords["messages"])]
        whole = json.dumps([self.api, sorted(keywords.items())])
        return hashlib.sha256(whole.encode()).hexdigest()[:24]


def _without_empty_keys(turn: dict[str, Any]) -> dict[str, Any]:
    """Beside a plain text they say nothing, and stored keys were made without them."""
    text = {"role": turn["role"], "content": turn.get("content")}
    has_more = any(value for key, value in turn.items() if key not in text)
    return turn if has_more or not isinstance(text["content"], str) else text


class Caller:
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self._clients: dict[Api, tuple[Any, Any]] = {}
        self._keys: list[str] = []
        self._failures = Counter[str]()
        self._refusing_old_limit: set[str] = set()
        self.calls = 0

    def connect(self, api: Api) -> None:
        """Fails for a missing SDK or key. It sends nothing."""
        if api in self._clients:
            return
        options, variable = self._options, f"{api.upper()}_API_KEY"
        with needing("models"):
            sdk = importlib.import_module(api)
        # Now, or the import would count for the time of the first calls.
        importlib.import_module("promptc.tools.eval.prices")
        key = os.getenv(variable, "").strip()
        address = options.base_url or os.getenv(f"{api.upper()}_BASE_URL")
        if address:
            check_address(address, f"{api.upper()}_BASE_URL")
        elif not key:
            raise WrongCall(f"set {variable}, or give --base-url for a local server")
        if not (key.isascii() and key.isprintable()):
            raise WrongCall(f"{variable} holds a character that no key has")
        self._keys += [key] if key else []
        kind = sdk.AsyncOpenAI if api == "openai" else sdk.AsyncAnthropic
        client = kind(
            api_key=key or "none",
            base_url=address or None,
            timeout=options.timeout,
            max_retries=options.retries,
            http_client=sdk.DefaultAsyncHttpxClient(
                event_hooks={"response": [_limit_size]}
            ),
        )
        self._clients[api] = sdk, client

    async def close(self) -> None:
        while self._clients:
            _, (_, client) = self._clients.popitem()
            await client.close()

    async def ask(self, request: Request) -> Answer:
        """One call with the SDK's retries, or `Failure`."""
        if self._failures[request.model] >= MAX_FAILURES:
            raise Failure(f"not called, after {MAX_FAILURES} failures in a row")
        self.connect(request.api)
        sdk, client = self._clients[request.api]
        keywords, began = request.keywords(), time.perf_counter()
        self.calls += 1
        try:
            reply = await self._send(request, keywords)
            body = await reply.http_response.aread()
            seconds = time.perf_counter() - began
            answer = read_reply(request.api, str(client.base_url), body, seconds)
            if answer.ending == "calls" and not request.result.tools:
                raise Failure("the reply calls a tool, but the prompt declares none")
        except (sdk.APIError, Failure) as error:
            status = getattr(error, "status_code", None)
            self._failures[request.model] += status not in _BAD_REQUEST
            message = self._redacted(self._error_message(error, sdk), shortest=4)
            raise Failure(" ".join(message.split())[:_LONGEST_ERROR]) from None
        self._failures[request.model] = 0
        text, model = self._redacted(answer.text), self._redacted(answer.model)
        whole = self._redacted(answer.reply)
        return replace(answer, text=text, model=model, reply=whole)

    async def _send(self, request: Request, keywords: dict[str, Any]) -> Any:
        sdk, client = self._clients[request.api]
        route = client.chat.completions if request.api == "openai" else client.messages
        create = route.with_raw_response.create
        # Ollama reads only the limit's old name, which OpenAI refuses beside the new.
        limit = keywords.get("max_completion_tokens")
        is_openai = client.base_url.host == "api.openai.com"
        if limit and not is_openai and request.model not in self._refusing_old_limit:
            try:
                return await create(**keywords, max_tokens=limit)
            except (sdk.BadRequestError, sdk.UnprocessableEntityError) as error:
                if "max_tokens" not in error.response.text:
                    raise
                self._refusing_old_limit.add(request.model)
        return await create(**keywords)

    def _error_message(self, error: Any, sdk: Any) -> str:
        if isinstance(error, sdk.APITimeoutError):
            return f"no reply within {self._options.timeout:g} s (--timeout)"
        if isinstance(error, sdk.APIConnectionError):
            return f"the connection failed: {str(error.__cause__ or '') or error}"
        if not isinstance(error, sdk.APIStatusError):
            return str(error)
        match error.body:
            case {"error": {"message": str(message)}} | {"message": str(message)}:
                return f"status {error.status_code}: {message}"
        return f"status {error.status_code}: {error.response.text}"

    def _redacted(self, text: str, shortest: int = _SHORTEST_KEY) -> str:
        """Servers repeat a key that they refuse."""
        for key in self._keys:
            text = text.replace(key, "[key]") if len(key) >= shortest else text
        return text


async def _limit_size(response: Any) -> None:
    """The SDKs read any reply to its end, and have no option against that."""
    chunks = response.aiter_bytes

    async def bounded() -> AsyncIterator[bytes]:
        size = 0
        async for chunk in chunks():
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise Failure(f"the reply has more than {MAX_REPLY_BYTES:,} bytes")
            yield chunk

    response.aiter_bytes = bounded


async def ask(
    result: Result, options: ModelOptions, model: str | None = None
) -> Answer:
    """One answer, which is not recorded. Without `model`, the first of the options."""
    request = Request.of(result, options, model or next(iter(options.models), None))
    caller = Caller(options)
    try:
        # Importing an SDK takes long enough to hold up a server's loop.
        await asyncio.to_thread(caller.connect, request.api)
        return await caller.ask(request)
    finally:
        await caller.close()
