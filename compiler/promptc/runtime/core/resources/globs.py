"""The `include` patterns of a root."""

from collections.abc import Callable

from pathspec import GitIgnoreSpec


def globs(*patterns: str) -> Callable[[str], bool]:
    """A test of relative paths, with patterns as in a `.gitignore` file.

    Unlike there, a `!` pattern always wins, and keeps out all that is in its folders.
    It ignores letter case, as many file systems do. A folder's path ends with `/`, and
    passes unless it is kept out.
    """
    included = GitIgnoreSpec.from_lines(p for p in patterns if not p.startswith("!"))
    excluded = GitIgnoreSpec.from_lines(
        p[1:].lower() for p in patterns if p.startswith("!")
    )

    def is_included(path: str) -> bool:
        parts = path.lower().split("/")
        folders = ["/".join(parts[:end]) + "/" for end in range(1, len(parts))]
        return (path.endswith("/") or included.match_file(path)) and not any(
            map(excluded.match_file, [path.lower(), *folders])
        )

    return is_included
