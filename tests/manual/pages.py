"""Finds the manual's examples, and keeps track of those that a test has used."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from support import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
GUIDE = REPOSITORY / "compiler/promptc/tools/guide/guide.md"

# Every command of the manual that its page's test does not run, by how it starts.
# Two more run in part: uv stands in for pip, and kubectl has no cluster, so it prints
# what it would create. A workflow's `uses` steps are only checked, by actionlint.
NOT_RUN = {
    "make ": "`.ci/run` runs these targets itself, which the test checks.",
    "docker ": (
        "CI has no Docker daemon. The test compares the folder, port and variable with"
        " the Dockerfile, and `test_distribution.py` runs its steps without a container."
    ),
    "code --install-extension ": (
        "VS Code is too large for CI, so `make test-editors` installs the extension."
        " The test checks the name of the file."
    ),
    ".venv/bin/python benchmarks/compare.py ": (
        "The benchmark installs its peers and needs an idle machine. The test checks"
        " the options and sections against its `--help`."
    ),
}


def name_of(path):
    """`test_NAME` is the test of that page."""
    return path.stem.lower().replace("-", "_")


def fences(path):
    """The language and text of each block of code, also of an indented one."""
    tokens = MarkdownIt().parse(path.read_text("utf-8"))
    return [(t.info, t.content) for t in tokens if t.type in ("fence", "code_block")]


def blocks(page, language):
    return [text for kind, text in fences(REPOSITORY / page) if kind == language]


def commands_in(script):
    """The commands of a script, one for each line that is not continued."""
    return [line.strip() for line in re.split(r"(?<!\\)\n", script) if line.strip()]


class Page:
    """Hands out the examples of a page in order. `unused` must end up empty."""

    def __init__(self, path: Path):
        self.text = path.read_text("utf-8")
        self._blocks, self._commands = fences(path), []

    @property
    def unused(self):
        return [text for _, text in self._blocks] + self._commands

    def take(self, language):
        """The next block in this language. One for a shell counts once it has run."""
        block = next((b for b in self._blocks if b[0] == language), None)
        assert block, f"the page has no further {language} block"
        self._blocks.remove(block)
        if language == "sh":
            self._commands += commands_in(block[1])
        return block[1]

    def each(self, *languages):
        """Each remaining block in these languages, after its language."""
        for language in [kind for kind, _ in self._blocks if kind in languages]:
            yield language, self.take(language)

    def commands(self):
        return commands_in(self.take("sh"))

    def ran(self, command):
        if command in self._commands:
            self._commands.remove(command)

    def excuse(self, *commands):
        for command in commands:
            assert command.startswith(tuple(NOT_RUN)), f"NOT_RUN lacks {command}"
            self.ran(command)
