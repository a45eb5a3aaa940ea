"""The `include` patterns of a root."""

from collections.abc import Callable

from pathspec import GitIgnoreSpec


def globs(*patterns: str) -> Callable[[str], bool]:
    """A test of relative paths, with patterns as in a `.gitignore` file."""
    return GitIgnoreSpec.from_lines(patterns).match_file
