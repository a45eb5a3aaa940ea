"""Files in memory answer as the same files would on a disk."""

import os
import random

import pytest

from promptc.base.files import DISK, Memory, TooLarge
from support import write_files

NAMES = ["a.toml", "b.md", "in/c.toml", "in/deep/d.png", "other/e.md"]


def answers(files, folder):
    def attempt(method, *arguments):
        try:
            return method(*arguments)
        except TooLarge as error:
            return error.size
        except OSError:
            return "refused"

    return [
        (
            files.kind(path),
            attempt(files.read, path),
            attempt(files.read, path, 3),
            attempt(files.entries, path),
        )
        for path in (folder / n for n in [*NAMES, ".", "in", "./b.md", "other", "x"])
    ]


@pytest.mark.parametrize("seed", range(20))
def test_unsaved_files_answer_as_saved_ones(tmp_path, seed):
    chance = random.Random(seed)
    saved = {name: name for name in chance.sample(NAMES, 3)}
    edits = {
        n: chance.choice([None, "", "é", b"\0new"]) for n in chance.sample(NAMES, 3)
    }
    written = {name: data for name, data in edits.items() if data is not None}
    before = write_files(tmp_path / "before", saved)
    after = write_files(tmp_path / "after", saved | written)
    for name in edits.keys() - written.keys():
        (after / name).unlink(missing_ok=True)
    over = Memory({str(before / name): data for name, data in edits.items()}, DISK)
    assert answers(over, before) == answers(DISK, after)

    alone = Memory({str(tmp_path / "none" / n): data for n, data in saved.items()})
    assert answers(alone, tmp_path / "none") == answers(DISK, before)


def test_a_pipe_is_refused_and_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        DISK.read(tmp_path / "pipe")
