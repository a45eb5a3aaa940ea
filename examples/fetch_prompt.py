"""Fetches a prompt from the generated `dev-assistant` server with the official client."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import EmbeddedResource, TextContent

SOURCE = Path(__file__).parent.parent / "generated" / "dev_assistant" / "src"
SERVER = StdioServerParameters(
    command=sys.executable, args=["-m", "dev_assistant"], cwd=SOURCE
)
ARGUMENTS = {"code": "def half(n):\n    return n / 2", "focus": "errors, naming"}


async def main() -> None:
    async with Client(SERVER) as client:
        listing = await client.list_prompts()
        print("\nprompts:", ", ".join(prompt.name for prompt in listing.prompts))
        result = await client.get_prompt("code_review", ARGUMENTS)
    for message in result.messages:
        if isinstance(message.content, TextContent):
            print(f"\n[{message.role}]\n{message.content.text}")
        elif isinstance(message.content, EmbeddedResource):
            print(f"\n[{message.role}] embeds {message.content.resource.uri}")


if __name__ == "__main__":
    asyncio.run(main())
