"""Serves a catalogue over MCP."""
