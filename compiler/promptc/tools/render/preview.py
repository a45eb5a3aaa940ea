"""One call of one prompt, for `promptc render`."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass

from promptc.base.failure import Failure, WrongCall
from promptc.base.files import NOT_UTF8, unify_line_ends
from promptc.ir.code import Branch
from promptc.ir.server import Server
from promptc.runtime.core.errors import did_you_mean, quoted
from promptc.runtime.core.feature import Call
from promptc.runtime.core.images import data_url
from promptc.runtime.core.messages import Result
from promptc.runtime.core.options import Options
from promptc.tools.test.coverage import taken
from promptc.workspace.choosing import one_server
from promptc.workspace.loading import load
from promptc.workspace.servers import CheckedServer

MAX_FILE_BYTES = 100_000_000


@dataclass(frozen=True)
class Preview:
    name: str
    result: Result
    branches: list[Branch]


def read_arguments(words: Iterable[str], server: Server) -> dict[str, str]:
    """`NAME=VALUE`, `NAME=@FILE` and `NAME=@-`. `@@` starts a value with `@`."""
    given: dict[str, str] = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not name or not equals:
            raise WrongCall(f"an argument is NAME=VALUE, but got {quoted(word)}")
        if name in given:
            raise WrongCall(f"the argument {quoted(name)} is given twice")
        given[name] = value
    if list(given.values()).count("@-") > 1:
        raise WrongCall("only one argument can be read from standard input")
    pictures = [a for p in server.prompts for a in p.arguments if a.holds_images]
    images = {name for a in pictures for name in (a.name, *a.aliases)}
    return {
        name: _read_value(name, value, name in images) for name, value in given.items()
    }


def _read_value(name: str, value: str, is_image: bool) -> str:
    if value.startswith("@@") or not value.startswith("@"):
        return value.removeprefix("@")
    is_piped = value == "@-"
    origin = "standard input" if is_piped else value[1:]
    try:
        source = sys.stdin.fileno() if is_piped else origin
        with open(source, "rb", closefd=not is_piped) as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise WrongCall(
            f"{name}={value}: {error.strerror}; write @@ for a value that starts with @"
        ) from None
    if len(data) > MAX_FILE_BYTES:
        raise Failure(f"{origin} has more than {MAX_FILE_BYTES:,} bytes")
    try:
        return data_url(data) if is_image else unify_line_ends(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        if is_piped:
            raise WrongCall("standard input is not UTF-8 text") from None
        raise Failure(f"{origin}: {NOT_UTF8}") from None


def server_of(
    servers: Sequence[CheckedServer], prompt: str, name: str | None
) -> Server:
    """The server that has the prompt, without its other prompts, to compile less."""
    if name is not None:
        servers = [one_server(servers, name)]
    bare = prompt.partition("@")[0]
    owners = {
        server: own
        for server in servers
        for name, own in [*zip(server.names, server.names), *server.aliases.items()]
        if bare == name
        or (bare.startswith(name) and bare in server.family(own).version_names)
    }
    if not owners:
        hint = did_you_mean(bare, (own for s in servers for own in s.names))
        raise WrongCall(f"there is no prompt {quoted(bare)}.{hint}")
    owner = one_server(list(owners), None)
    return owner.whole([owners[owner]])


def preview(
    server: Server,
    prompt: str,
    arguments: Mapping[str, str],
    options: Options,
    variant: str | None,
) -> Preview:
    with load(server, traced=True) as loaded:
        catalog = loaded.catalog
        catalog.start(options._replace(record=False, store=None))
        try:
            entry = catalog.find(prompt, internal=True)
            meta = {"promptc/variant": variant} if variant else {}
            result = catalog.render(entry, Call(arguments, meta))
        finally:
            catalog.stop()
        return Preview(entry.prompt.name, result, taken(loaded))


def as_reply(result: Result) -> dict[str, object]:
    """The result as clients of the newest revision get it."""
    from promptc.runtime.protocol.content import in_single_parts, prompt_result
    from promptc.runtime.protocol.revisions import NEWEST

    reply = prompt_result(in_single_parts(copy(result)), NEWEST)
    return {"messages": json.loads(reply.listed), **reply}
