"""Which of a folder's servers a command means."""

from collections.abc import Sequence

from promptc.base.failure import WrongCall
from promptc.ir.server import Server
from promptc.runtime.core.errors import listed


def one_server(servers: Sequence[Server], name: str | None) -> Server:
    matches = [server for server in servers if name in (None, server.name)]
    if len(matches) == 1:
        return matches[0]
    names = listed(server.name for server in servers)
    problem = (
        f"{name!r} is not a server to use" if name else "there are several servers"
    )
    raise WrongCall(f"{problem}; give --server with {names}")
