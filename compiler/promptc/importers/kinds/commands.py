"""What the command folders of Claude Code and Gemini CLI have in common."""

from collections.abc import Iterable

from promptc.importers.model import SourceFile

SHELL_BLOCKS = "Shell blocks are not run, and stay as text"
FILE_INCLUDES = "Files are not included, and their references stay as text"


def namespace(file: SourceFile) -> tuple[str, ...]:
    """The folders between `commands/`, or else the library, and the file."""
    folders = file.folders
    return folders[folders.index("commands") + 1 if "commands" in folders else 0 :]


def outside_commands(files: Iterable[SourceFile]) -> dict[SourceFile, str]:
    return {
        file: "outside the commands/ folder"
        for file in files
        if "commands" not in file.folders
    }
