"""Where each target's files lie, and what the clients that read them act on."""

import re
from typing import NamedTuple

from promptc.base.names import is_device
from promptc.base.slugs import short_hash, slug, suffixed

STANDARD_KEYS = ("license", "compatibility", "metadata", "allowed-tools")
FLAGS = ("disable-model-invocation", "user-invocable")
_CLAUDE_KEYS = """
    agent argument-hint arguments context disable-model-invocation disallowed-tools
    effort hooks model paths shell user-invocable when_to_use
"""
# Gemini CLI cuts a longer one.
_LONGEST_COMMAND = 50

# Claude Code's and OpenCode's together. OpenCode reads both folders of skills, and it
# knows no escape, so the backslash that Claude Code takes before `$` is of no use.
_IN_A_SKILL = re.compile(
    r"\$(?:\d+|ARGUMENTS|\{(?:CLAUDE_\w*|user_config\b))|!`|```!|(?<![\w`])@[^\s`]+",
    re.ASCII,
)
_IN_GEMINI = re.compile(r"[!@]\{|\{\{args\}\}")
# In rules and subagents. For Copilot, a link to a relative path attaches its file.
_IN_COPILOT = re.compile(r"#(?:file|tool):\S{0,80}|(?<=\]\()(?![a-z]+:|#)[^)\s]{1,80}")
_FILE_MENTION = re.compile(r"(?<!\S)@[\w~-]*+[./][\w./~-]*\w")
_NOTHING = re.compile("(?!)")
_CLAUDE_AGENT_KEYS = """
    background color disallowedTools effort hooks initialPrompt isolation maxTurns
    mcpServers memory model permissionMode skills tools
"""
_COPILOT_AGENT_KEYS = """
    agents argument-hint disable-model-invocation handoffs mcp-servers model target
    tools user-invocable
"""


class Format(NamedTuple):
    name: str
    # In the project's root.
    folder: str
    # In `folder`, with `{}` for the name: a prompt's own file, and its other files.
    main: str
    support: str
    directives: re.Pattern[str]
    # The front matter that it knows.
    keys: tuple[str, ...]
    # The values of `written_for` under which its directives are left to act.
    trusts: tuple[str, ...]
    # The kind of prompt that lies there.
    kind: str = "prompt"
    # Front matter that it never acts on, whoever wrote it.
    ignores: tuple[str, ...] = ()

    @property
    def is_skill(self) -> bool:
        return self.main.endswith("/SKILL.md")

    def name_of(self, prompt: str) -> str:
        is_slug = self.is_skill or self.kind == "agent"
        name = slug(prompt, "-", "prompt") if is_slug else prompt.rstrip(".")
        if is_device(name):
            name = f"prompt-{name}"
        if self is GEMINI and len(name) > _LONGEST_COMMAND:
            return suffixed(name[: _LONGEST_COMMAND - 7], "-", short_hash(prompt))
        return name


SKILLS = Format(
    "skills",
    ".agents/skills",
    "{}/SKILL.md",
    "{}/",
    _IN_A_SKILL,
    STANDARD_KEYS,
    ("skills",),
)
CLAUDE = Format(
    "claude",
    ".claude/skills",
    "{}/SKILL.md",
    "{}/",
    _IN_A_SKILL,
    (*STANDARD_KEYS, *_CLAUDE_KEYS.split()),
    ("claude", "skills"),
)
# Below `commands/`, a supporting TOML file would be one more command.
GEMINI = Format(
    "gemini", ".gemini", "commands/{}.toml", "prompts/{}/", _IN_GEMINI, (), ("gemini",)
)
COPILOT = SKILLS._replace(
    name="copilot",
    folder=".github/skills",
    directives=re.compile("#(?:file|tool):"),
    keys=(*STANDARD_KEYS, "argument-hint", "context", *FLAGS),
    trusts=("copilot", "skills"),
)
CURSOR = SKILLS._replace(
    name="cursor",
    folder=".cursor/skills",
    directives=_FILE_MENTION,
    keys=(*STANDARD_KEYS, "disable-model-invocation", "paths"),
    trusts=("cursor", "skills"),
)


def _standing(
    client: str, kind: str, path: str, directives: re.Pattern[str], keys: str = ""
) -> Format:
    folder, _, main = path.rpartition("/")
    known = tuple(keys.split())
    return Format(client, folder, main, "", directives, known, (client,), kind)


CLAUDE_RULES = _standing("claude", "rule", ".claude/rules/{}.md", _FILE_MENTION)
CLAUDE_AGENTS = _standing(
    "claude", "agent", ".claude/agents/{}.md", _NOTHING, _CLAUDE_AGENT_KEYS
)
PLUGIN_AGENTS = CLAUDE_AGENTS._replace(
    name="plugin", ignores=("hooks", "mcpServers", "permissionMode")
)
COPILOT_RULES = _standing(
    "copilot",
    "rule",
    ".github/instructions/{}.instructions.md",
    _IN_COPILOT,
    "excludeAgent",
)
COPILOT_AGENTS = _standing(
    "copilot", "agent", ".github/agents/{}.agent.md", _IN_COPILOT, _COPILOT_AGENT_KEYS
)
CURSOR_RULES = _standing("cursor", "rule", ".cursor/rules/{}.mdc", _FILE_MENTION)
CURSOR_AGENTS = _standing(
    "cursor", "agent", ".cursor/agents/{}.md", _NOTHING, "is_background model readonly"
)
# Its files are joined into a section.
AGENTS_MD = _standing("agents-md", "rule", "{}", _NOTHING)

# Each target's places: one for each kind that its client has.
FORMATS = {
    "skills": (SKILLS,),
    "claude": (CLAUDE, CLAUDE_RULES, CLAUDE_AGENTS),
    "gemini": (GEMINI,),
    "copilot": (COPILOT, COPILOT_RULES, COPILOT_AGENTS),
    "cursor": (CURSOR, CURSOR_RULES, CURSOR_AGENTS),
    "agents-md": (AGENTS_MD,),
    "plugin": (CLAUDE, PLUGIN_AGENTS),
}
