"""Two texts compared by words or by lines, as data that any format can show."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

# Aligning can take quadratic time. What this many steps leave open counts as replaced.
MAX_STEPS = 500_000
_NOWHERE = -2, -2
_LINE = re.compile(r".*\n|.+")

# ASCII punctuation ends a word. Scripts without spaces go by the character.
_WORD = re.compile(
    r"[^\s!-/:-@\[-^`{-~\u2e80-\u9fff\uff00-\uffef]+|[^\S\n]+|.", re.DOTALL
)


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


class Change(NamedTuple):
    """This stretch of the old text becomes `text`."""

    start: int
    end: int
    text: str


def compare_words(old: str, new: str) -> list[Piece]:
    """Without its added pieces this is `old`, and without its removed ones `new`."""
    aligner = _Aligner()
    pairs: list[tuple[str, str]] = []
    for was, now in aligner.pairs(old.splitlines(True), new.splitlines(True)):
        if was == now:
            pairs.append((was, now))
        else:
            pairs += aligner.pairs(_WORD.findall(was), _WORD.findall(now))
    pieces = []
    runs = _runs([(was == now, was, now) for was, now in pairs if was or now])
    # A phrase that is rewritten reads better whole than around the spaces that it keeps.
    for is_same, was, now in _runs(
        [
            (is_same and (bool(was.strip(" ")) or i in (0, len(runs) - 1)), was, now)
            for i, (is_same, was, now) in enumerate(runs)
        ]
    ):
        changed = [Piece("removed", was), Piece("added", now)]
        pieces += [Piece("same", was)] if is_same else changed
    return [piece for piece in pieces if piece.text]


def changed_lines(old: str, new: str) -> Iterator[Change]:
    end = 0
    for was, now in _Aligner().pairs(_LINE.findall(old), _LINE.findall(new)):
        start, end = end, end + len(was)
        if was != now:
            yield Change(start, end, now)


def excerpts(pieces: Sequence[Piece], context: int = 40) -> list[list[Piece]]:
    """Each group of changes, with up to `context` characters around it. `…` marks a cut."""
    groups: list[list[Piece]] = [[]]
    for index, (kind, text) in enumerate(pieces):
        is_first, is_last = index == 0, index == len(pieces) - 1
        if kind != "same" or len(text) <= context * (2 - is_first - is_last):
            groups[-1].append(Piece(kind, text))
        else:
            head = re.sub(r"(?<=\s)\S+\Z", "", text[:context])
            tail = re.sub(r"\A\S+(?=\s)", "", text[-context:])
            groups[-1].append(Piece(kind, f"{head}…"))
            groups.append([Piece(kind, f"…{tail}")])
    return [group for group in groups if any(p.kind != "same" for p in group)]


def _runs(pairs: list[tuple[bool, str, str]]) -> list[tuple[bool, str, str]]:
    runs = [(key, list(run)) for key, run in groupby(pairs, lambda pair: pair[0])]
    return [
        (key, "".join(pair[1] for pair in run), "".join(pair[2] for pair in run))
        for key, run in runs
    ]


class _Aligner:
    def __init__(self) -> None:
        self._steps_left = MAX_STEPS

    def pairs(self, old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
        """Stretches of both in order, each either equal or replaced."""
        # What only one side has cannot match, and would only widen the search.
        shared = {*old} & {*new}
        in_old = [i for i, item in enumerate(old) if item in shared]
        in_new = [j for j, item in enumerate(new) if item in shared]
        a = b = 0
        for x, y in self._matches([old[i] for i in in_old], [new[j] for j in in_new]):
            i, j = in_old[x], in_new[y]
            yield "".join(old[a:i]), "".join(new[b:j])
            yield old[i], new[j]
            a, b = i + 1, j + 1
        yield "".join(old[a:]), "".join(new[b:])

    def _matches(self, old: list[str], new: list[str]) -> list[tuple[int, int]]:
        """A longest common subsequence, by Myers's algorithm. difflib has no bound."""
        # For each number of edits: where each diagonal's last run starts and ends.
        rounds: list[dict[int, tuple[int, int]]] = [{1: (0, 0)}]
        goal = len(old) - len(new)
        while self._steps_left > 0:
            last, runs = rounds[-1], {}
            for diagonal in range(1 - len(rounds), len(rounds), 2):
                x = start = max(
                    last.get(diagonal + 1, _NOWHERE)[1],
                    last.get(diagonal - 1, _NOWHERE)[1] + 1,
                )
                end = min(len(old), len(new) + diagonal)
                while x < end and old[x] == new[x - diagonal]:
                    x += 1
                runs[diagonal] = start, x
                self._steps_left -= 1 + (x - start) // 8
            rounds.append(runs)
            if runs.get(goal, _NOWHERE)[1] >= len(old):
                break
        else:
            return []
        matches = []
        for runs, last in pairwise(reversed(rounds)):
            start, end = runs[goal]
            matches += [(x, x - goal) for x in reversed(range(start, end))]
            goal += 1 if last.get(goal + 1, _NOWHERE)[1] == start else -1
        return matches[::-1]
