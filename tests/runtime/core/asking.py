"""Short forms for what the language tests ask of a client."""

import pytest
from mcp import MCPError


def _meta(keys):
    return {f"promptc/{key}": value for key, value in keys.items()} or None


async def result_of(client, name, arguments=None, **meta):
    return await client.get_prompt(name, arguments, meta=_meta(meta))


async def texts(client, name, arguments=None, **meta):
    result = await result_of(client, name, arguments, **meta)
    return [message.content.text for message in result.messages]


async def text(client, name, arguments=None, **meta):
    (only,) = await texts(client, name, arguments, **meta)
    return only


async def failure(request):
    with pytest.raises(MCPError) as caught:
        await request
    return caught.value.error


async def refusal(client, name, arguments=None, **meta):
    """The message of an invalid-params error."""
    error = await failure(result_of(client, name, arguments, **meta))
    assert error.code == -32602
    return error.message
