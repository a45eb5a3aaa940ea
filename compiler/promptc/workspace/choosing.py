"""Which of a folder's servers and prompts a command means."""

from collections.abc import Sequence
from dataclasses import replace

from promptc.base.failure import WrongCall
from promptc.base.selectors import Selectable, problem_with
from promptc.ir.server import Family
from promptc.runtime.core.errors import listed
from promptc.targets.python.names import package_name
from promptc.workspace.pipeline import Analysis
from promptc.workspace.servers import CheckedServer


def servers_named(
    servers: Sequence[CheckedServer], name: str | None
) -> list[CheckedServer]:
    return [
        server
        for server in servers
        if name in (None, server.head.name, package_name(server.head.name))
    ]


def one_server(servers: Sequence[CheckedServer], name: str | None) -> CheckedServer:
    matches = servers_named(servers, name)
    if len(matches) == 1:
        return matches[0]
    names = listed(server.head.name for server in servers)
    problem = (
        f"{name!r} is not a server to use" if name else "there are several servers"
    )
    raise WrongCall(f"{problem}; give --server with {names}")


def _facts(
    _: CheckedServer, family: Family
) -> tuple[str, Sequence[str], str | None, Sequence[str]]:
    shown = family.shown
    kind = "" if shown.internal else family.kind
    return kind, [*shown.tags], shown.category, [*family.aliases]


SELECTING = "selecting", _facts


def selectable(server: CheckedServer) -> dict[Selectable, str]:
    """Each prompt with its kind, which is blank for an internal one."""
    found = server.derived(SELECTING)
    return {
        Selectable(name, (*tags,), category, server.head.name, (*aliases,)): kind
        for name, (kind, tags, category, aliases) in found.items()
    }


def check_only(only: Sequence[str], prompts: Sequence[Selectable]) -> None:
    for selector in only:
        if problem := problem_with(selector, prompts):
            raise WrongCall(f"--only {'; '.join(problem)}")


def narrowed(
    analyses: Sequence[Analysis], server: str | None, only: Sequence[str] = ()
) -> list[Analysis]:
    """The projects as `--server` and `--only` leave them."""
    if server is None and not only:
        return list(analyses)
    servers = [each for analysis in analyses for each in analysis.checked]
    servers = servers if server is None else [one_server(servers, server)]
    check_only(only, [prompt for each in servers for prompt in selectable(each)])

    def picked(analysis: Analysis, own: CheckedServer) -> set[str]:
        names = (p.name for p in selectable(own) if p.matches(only or ["*"]))
        return {name for name in names if analysis.is_selected(own.head.name, name)}

    return [
        replace(
            analysis,
            checked=own,
            selected={each.head.name: picked(analysis, each) for each in own},
            has_all_servers=analysis.has_all_servers and own == analysis.checked,
        )
        for analysis in analyses
        if (own := tuple(each for each in analysis.checked if each in servers))
    ]
