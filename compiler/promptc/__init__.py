"""Compile prompt specs into typed, tested MCP servers."""
