"""Joins the boxes of letters and words into the boxes of lines."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

MIN_HEIGHT = 7
OTHER_BACKGROUND = 70
WORD_GAP, WIDE_WORD_GAP = 0.9, 1.5  # in line heights; the second is for monospace fonts


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int
    shade: int  # of the background


@dataclass(eq=False)
class Run:
    left: int
    top: int
    right: int
    bottom: int
    shade: int
    words: list[Box]
    widest_gap: int = 0

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def take(self, other: "Run") -> None:
        if len(self.words) > 1:  # The first gap may follow an icon.
            self.widest_gap = max(self.widest_gap, other.left - self.right)
        if other.height > self.height:
            self.shade = other.shade
        self.top, self.bottom = min(self.top, other.top), max(self.bottom, other.bottom)
        self.right = max(self.right, other.right)
        self.words += other.words


def join_words(words: list[Box]) -> list[Box]:
    runs = [part for run in _sweep(_singly(words), _continues) for part in _without_frame(run)]
    lines = _sweep([run for run in runs if run.height >= MIN_HEIGHT], _continues_widely)
    return [Box(line.left, line.top, line.right, line.bottom, line.shade) for line in lines]


def _singly(words: list[Box]) -> list[Run]:
    return [Run(*word, words=[word]) for word in words]


def _sweep(pieces: list[Run], continues: Callable[[Run, Run], bool]) -> list[Run]:
    """From left to right, each piece extends the run that last ended in its rows."""
    runs: list[Run] = []
    ending_in_row: dict[int, Run] = {}
    for piece in sorted(pieces, key=lambda piece: piece.left):
        near = (ending_in_row.get(row) for row in ((piece.top + piece.bottom) // 2, piece.top, piece.bottom - 1))
        if run := next((run for run in near if run and continues(run, piece)), None):
            run.take(piece)
        else:
            runs.append(run := piece)
        ending_in_row.update(dict.fromkeys(range(run.top, run.bottom), run))
    return runs


def _continues(run: Run, word: Run) -> bool:
    is_text = run.right - run.left > 2 * run.height and run.height >= MIN_HEIGHT
    if is_text and word.height > 1.7 * run.height:
        return False
    overlap = min(run.bottom, word.bottom) - max(run.top, word.top)
    shorter, taller = sorted((run.height, word.height))
    if shorter >= MIN_HEIGHT and abs(run.shade - word.shade) > OTHER_BACKGROUND:
        return False
    return overlap >= 0.4 * shorter and word.left - run.right <= WORD_GAP * taller


def _continues_widely(run: Run, rest: Run) -> bool:
    """A wide gap is a space if the other spaces are wide too, or if only one short word came before it."""
    gap, taller = rest.left - run.right, max(run.height, rest.height)
    is_level = abs(run.top - rest.top) + abs(run.bottom - rest.bottom) <= 0.55 * taller
    is_short_word = 1.2 * run.height < run.right - run.left < 6 * run.height
    is_usual = gap <= 1.7 * max(run.widest_gap, rest.widest_gap)
    is_alike = is_level and abs(run.shade - rest.shade) <= OTHER_BACKGROUND
    return is_alike and gap <= WIDE_WORD_GAP * taller and (is_usual or is_short_word)


def _without_frame(run: Run) -> list[Run]:
    """The side of a toast or a large icon is far taller than the words beside it, and draws in other rows."""
    letters = [word for word in run.words if word.bottom - word.top >= MIN_HEIGHT]
    if len(letters) < 3 or run.height <= 1.6 * (usual := _quantile(letters, 0.8, lambda word: word.bottom - word.top)):
        return [run]
    middle = _quantile(letters, 0.5, lambda word: word.top + word.bottom)
    small = [word for word in run.words if word.bottom - word.top <= 1.5 * usual]
    level = [word for word in small if abs(word.top + word.bottom - middle) <= 1.2 * usual]
    others = list(set(small) - set(level))
    return _sweep(_singly(level), _continues) + _sweep(_singly(others), _continues)


def _quantile(words: list[Box], share: float, measure: Callable[[Box], int]) -> int:
    """Each word counts by its width."""
    ordered = sorted(words, key=measure)
    widths = list(accumulate(word.right - word.left for word in ordered))
    return measure(ordered[bisect_left(widths, share * widths[-1])])
