"""Which of a server's prompts a client cannot show, or shows only in part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from promptc.ir.server import Prompt, Server
from promptc.runtime.core.catalog import Catalog
from promptc.tools.config.table import Client


@dataclass(frozen=True)
class Limitation:
    # The rest of a sentence that starts with the client's name.
    problem: str
    prompts: Sequence[str]
    hides: bool


def find_limitations(
    client: Client, server: Server, catalog: Catalog
) -> list[Limitation]:
    listed = _listed_versions(server, catalog)
    return [
        limitation
        for limitation in _limitations(client, listed, server.page_size)
        if limitation.prompts
    ]


def _listed_versions(server: Server, catalog: Catalog) -> dict[str, Prompt]:
    """The version behind each name of `prompts/list`, in that list's order."""
    versions = {(prompt.name, prompt.version): prompt for prompt in server.prompts}
    listed, index = {}, catalog.index
    for name in catalog.listing:
        bare, version = index["aliases"].get(name) or (
            name,
            index["prompts"][name]["default"],
        )
        listed[name] = versions[bare, version]
    return listed


def _limitations(
    client: Client, listed: Mapping[str, Prompt], page_size: int | None
) -> Iterator[Limitation]:
    if not client.shows_prompts:
        is_known = client.shows_prompts is not None
        problem = "shows no prompts" if is_known else "may show no prompts"
        yield Limitation(problem, list(listed), hides=True)
    if client.reads_one_page and page_size:
        problem = f"reads only the first page of {page_size}, so it misses"
        yield Limitation(problem, list(listed)[page_size:], hides=True)
    if (most := client.max_arguments) is not None:
        names = [name for name, p in listed.items() if len(p.arguments) > most]
        yield Limitation(
            f"hides prompts with more than {most} argument", names, hides=True
        )
    if lacks := client.lacks:
        names = [name for name, p in listed.items() if _kinds(p).intersection(lacks)]
        yield Limitation(f"gets no {' or '.join(lacks)} from", names, hides=False)
    if client.splits_arguments:
        names = [name for name, prompt in listed.items() if _takes_prose(prompt)]
        problem = 'takes only the first word of a value that is not "in quotes", in'
        yield Limitation(problem, names, hides=False)


def _kinds(prompt: Prompt) -> set[str]:
    types = {(argument.items or argument).type for argument in prompt.arguments}
    return types | {message.kind for message in prompt.all_messages}


def _takes_prose(prompt: Prompt) -> bool:
    return any(a.type == "string" and not a.choices for a in prompt.arguments)
