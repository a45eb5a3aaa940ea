"""Follows docs/tutorial.md: runs its commands, makes its edits, checks its output."""

import re
import shlex

from support import REPOSITORY, promptc

BLOCK = re.compile(
    r"^```(console|diff|toml|golden)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)


def test_the_tutorial_works_as_written(tmp_path, git):
    page = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    spec, statuses = tmp_path / "specs/server.toml", []
    for kind, text in BLOCK.findall(page):
        if kind == "diff":
            old, new = (line[1:] for line in text.splitlines())
            assert old in spec.read_text()
            spec.write_text(spec.read_text().replace(old, new))
        elif kind == "toml":
            spec.write_text(f"{spec.read_text()}\n{text}")
        elif kind == "golden":
            assert [file.read_text() for file in tmp_path.rglob("*.golden")] == [text]
        for step in re.split(r"(?m)^\$ ", text)[1:] if kind == "console" else ():
            command, _, shown = step.partition("\n")
            program, *words = shlex.split(command)
            if program == "git":
                git(*words)
            else:
                outcome = promptc(*words, cwd=tmp_path)
                assert outcome.stderr + outcome.stdout == shown, command
                statuses.append(f"{words[0]} {outcome.status}")
    assert statuses == STATUSES
