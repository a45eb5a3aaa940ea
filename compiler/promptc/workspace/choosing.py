"""Which of a folder's servers a command means."""

from collections.abc import Sequence

from promptc.base.failure import WrongCall
from promptc.runtime.core.errors import listed
from promptc.targets.python.names import package_name
from promptc.workspace.servers import CheckedServer


def one_server(servers: Sequence[CheckedServer], name: str | None) -> CheckedServer:
    matches = [
        server
        for server in servers
        if name in (None, server.head.name, package_name(server.head.name))
    ]
    if len(matches) == 1:
        return matches[0]
    names = listed(server.head.name for server in servers)
    problem = (
        f"{name!r} is not a server to use" if name else "there are several servers"
    )
    raise WrongCall(f"{problem}; give --server with {names}")
