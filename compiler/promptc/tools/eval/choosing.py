"""The prompts that have cases, so that no other's IR has to be worked out."""

from collections.abc import Sequence

from promptc.ir.server import Family, Server
from promptc.workspace.servers import CheckedServer


def with_cases(server: CheckedServer) -> list[str]:
    def has_cases(family: Family) -> bool:
        return any(prompt.evals for prompt in family.versions)

    found = server.derive("finding evals", has_cases)
    return [name for name, has in found.items() if has]


def both_sides(
    new: Sequence[CheckedServer], old: Sequence[CheckedServer]
) -> tuple[list[Server], list[Server]]:
    """Today's prompts with cases, and the earlier ones of their names or old names."""
    now = [server.whole(with_cases(server)) for server in new]
    names = {n for s in now for f in s.families for n in (f.name, *f.aliases)}
    return now, [s.whole(name for name in s.names if name in names) for s in old]
