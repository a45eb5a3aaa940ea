"""Streamable HTTP. Only `settings` can be imported without loading asyncio."""
