"""The catalogue: one page on which people find the prompts that they may use."""

import os
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from promptc.base.pages import html_page
from promptc.ir.server import Family, Server
from promptc.runtime.core.messages import Result
from promptc.runtime.testing.cases import Case, as_typed, outcome_of
from promptc.tools.test.permissions import permissions
from promptc.tools.test.plan import plan_family
from promptc.workspace.loading import load

_SEARCH = """
const box = document.querySelector("input");
const cards = [...document.querySelectorAll("section")];
const texts = cards.map((card) => card.textContent.toLowerCase());
box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\\s+/);
  cards.forEach((card, i) => { card.hidden = !words.every((w) => texts[i].includes(w)); });
  document.querySelector("output").value = cards.filter((card) => !card.hidden).length;
});
"""


class _Card(NamedTuple):
    server: Server
    family: Family
    case: Case | None
    result: Result | None

    @property
    def facts(self) -> dict[str, str]:
        """What it lets an agent do, and where it is from. A hook may hold a secret."""
        prompt = self.family.shown
        said = {
            key: (
                text
                if key.lower().endswith("tools") or text in ("true", "false")
                else "set"
            )
            for key, text in permissions(prompt).items()
            if key in prompt.skill.front_matter
        }
        source = os.path.relpath(prompt.place.source.name, self.server.folder)
        files = ", ".join(file.path for file in prompt.skill.files)
        return said | {"Files": files, "Declared in": Path(source).as_posix()}


def as_html(servers: Sequence[Server]) -> str:
    return html_page(
        "list",
        title=", ".join(server.title or server.name for server in servers),
        cards=[card for server in servers for card in _cards(server)],
        name_servers=len(servers) > 1,
        as_typed=as_typed,
        script=_SEARCH,
        script_hash=b64encode(sha256(_SEARCH.encode()).digest()).decode(),
    )


def _cards(server: Server) -> Iterator[_Card]:
    with load(server) as loaded:
        try:
            for family in server.families:
                case = _example(server, family)
                outcome = case and outcome_of(loaded.catalog, case)
                result = outcome if isinstance(outcome, Result) else None
                yield _Card(server, family, case, result)
        finally:
            loaded.catalog.stop()


def _example(server: Server, family: Family) -> Case | None:
    """Its first case that succeeds. As an automatic one, it reads no root or provider."""
    for planned in plan_family(server, family):
        if planned.prompt.version == family.shown.version and not planned.case.error:
            return replace(planned.case, automatic=True)
    return None
