"""A package as an `.mcpb` file, which desktop clients install with one click."""
