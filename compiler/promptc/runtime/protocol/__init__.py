"""The Model Context Protocol, over a catalogue."""
