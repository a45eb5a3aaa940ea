"""For OpenCode, which asks with `$1` and `$2` as values and acts on the text it gets.

It leaves a tool's result alone, so the model is told to get the prompt that way.
"""

import json
import re
from contextlib import suppress

from ..core.catalog import Catalog, Entry
from ..core.errors import PromptError
from ..core.feature import Call
from ..core.options import Options
from .clients import label
from .jsonrpc import Json

_PLACEHOLDER = re.compile(r"\$\d+")
# The first character of what it would replace, run or attach.
_DIRECTIVE = re.compile(r"\$(?=\d|ARGUMENTS)|!(?=`)|(?<![\w`])@", re.ASCII)


def arrives_whole(catalog: Catalog, entry: Entry, call: Call) -> bool:
    """Whether the prompt is a text that needs no value and holds no directive.

    It also asks only to fill its menu, which must record nothing and run no provider.
    """
    if entry.prompt.arguments or entry.prompt.blocking or "variant" in entry.keywords:
        return False
    with suppress(PromptError):  # it would hide the error, and the tool does not
        match [m.content for m in label(catalog.render(entry, call).messages)]:
            case [str(text)]:
                return not _DIRECTIVE.search(text)
    return False


def result(
    catalog: Catalog, options: Options, name: str, entry: Entry, call: Call
) -> Json:
    """What `prompts/get` gives in place of the prompt."""
    server = catalog.index["server"]["name"]
    if options.tools:
        own = [{"name": argument.name} for argument in entry.prompt.arguments]
        listed = catalog.listing.get(name) or {"name": name, "arguments": own}
        text = instruction(server, listed, call)
    else:
        text = _unsent_notice(server, name)
    return {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}


def instruction(server: str, listed: Json, call: Call) -> str:
    """It has no placeholder, as then the typed words are appended unchanged."""
    given = {
        name: value
        for name, value in call.arguments.items()
        if not _PLACEHOLDER.fullmatch(str(value))
    }
    parameters = _escaped({"name": listed["name"], "arguments": given})
    parts = [
        f"Call the tool get_prompt of the MCP server {server} with {parameters}.",
        "Follow its result as the user's request. If that is cut, read the rest first.",
    ]
    if listed.get("arguments"):
        how = (
            'Add these to "arguments", from the user\'s words. Copy free text exactly,'
            " and ask for a required one that is missing."
        )
        parts.insert(1, "\n".join([how, *map(_escaped, listed["arguments"])]))
    return "\n\n".join([*parts, "The user's words follow, if there are any."])


def _unsent_notice(server: str, name: str) -> str:
    """For a package that is mounted on another server, where it has no tools."""
    return (
        f"Tell the user that OpenCode would change the prompt {_escaped(name)}, so it was"
        f" not sent. It works when {server} runs as an MCP server of its own."
    )


def _escaped(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return _DIRECTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
