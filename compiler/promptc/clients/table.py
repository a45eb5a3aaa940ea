"""What each client's configuration looks like, and what the client cannot do."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import tomli_w

Entry = dict[str, object]


@dataclass(frozen=True, kw_only=True)
class Client:
    title: str
    file: str
    section: str = "mcpServers"
    format: Literal["json", "toml"] = "json"
    # Further keys of an entry for a command, and for a URL.
    local_keys: Mapping[str, object] = field(default_factory=dict)
    remote_keys: Mapping[str, object] = field(default_factory=dict)
    url_key: str = "url"
    # How a header reads the variable `%s`, or the key that names such a variable.
    variable: str | None = None
    token_key: str | None = None
    # What to do instead, where the file takes no URLs.
    instead_of_url: str | None = None

    shows_prompts: bool = True
    max_arguments: int | None = None
    reads_one_page: bool = False
    text_only: bool = False
    splits_arguments: bool = False

    @property
    def reads_token(self) -> bool:
        return bool(self.variable or self.token_key)

    def local_entry(self, command: Sequence[str]) -> Entry:
        return {"command": command[0], "args": list(command[1:]), **self.local_keys}

    def remote_entry(self, url: str, token_variable: str | None) -> Entry:
        entry: Entry = {**self.remote_keys, self.url_key: url}
        if token_variable and self.token_key:
            entry[self.token_key] = token_variable
        elif token_variable:
            token = self.variable % token_variable if self.variable else "TOKEN"
            entry["headers"] = {"Authorization": f"Bearer {token}"}
        return entry

    def document(self, entries: Mapping[str, Entry]) -> str:
        if self.format == "toml":
            return tomli_w.dumps({self.section: entries})
        return json.dumps({self.section: entries}, indent=2, ensure_ascii=False) + "\n"


CLIENTS = {
    "claude-code": Client(
        title="Claude Code",
        file=".mcp.json in the project's root",
        local_keys={"type": "stdio"},
        remote_keys={"type": "http"},
        variable="${%s}",
        splits_arguments=True,
    ),
    "claude-desktop": Client(
        title="Claude Desktop",
        file="claude_desktop_config.json (Settings > Developer > Edit Config)",
        instead_of_url="add it as a custom connector under Settings > Connectors",
    ),
    "vscode": Client(
        title="VS Code",
        file=".vscode/mcp.json",
        section="servers",
        local_keys={"type": "stdio"},
        remote_keys={"type": "http"},
        variable="${env:%s}",
    ),
    "cursor": Client(
        title="Cursor",
        file=".cursor/mcp.json or ~/.cursor/mcp.json",
        local_keys={"type": "stdio"},
        variable="${env:%s}",
    ),
    "gemini-cli": Client(
        title="Gemini CLI",
        file=".gemini/settings.json or ~/.gemini/settings.json",
        url_key="httpUrl",
        variable="${%s}",
        reads_one_page=True,
        text_only=True,
    ),
    "codex": Client(
        title="Codex",
        file="~/.codex/config.toml",
        section="mcp_servers",
        format="toml",
        # Its default of 10 s is too short for a first start, which installs packages.
        local_keys={"startup_timeout_sec": 60},
        token_key="bearer_token_env_var",
        shows_prompts=False,
    ),
    "zed": Client(
        title="Zed",
        file="Zed's settings.json",
        section="context_servers",
        max_arguments=1,
        reads_one_page=True,
    ),
}
