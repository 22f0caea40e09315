"""Finds lines of text by their edges. On a screen's flat colours that is a hundred times quicker than a model."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from feedback_sweep_insight.pictures import Pixels

EDGE_CONTRAST = 36
MIN_HEIGHT, MAX_HEIGHT = 7, 130
RULE_LENGTH = 61  # a straight edge this long is a border, and no letter
WORD_GAP = 0.9  # in line heights; a monospace font needs this much
SAME_SHADE = 14


@dataclass(eq=False)
class Line:
    left: int
    top: int
    right: int
    bottom: int
    shade: int  # of the background
    pixels: Pixels  # with a margin

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @cached_property
    def look(self) -> NDArray[np.float32]:
        """A unit vector that stays the same when the line moves or fades."""
        small: NDArray[np.float32] = cv2.resize(self.pixels, (128, 8), interpolation=cv2.INTER_AREA).astype(np.float32)
        small -= small.mean(axis=1, keepdims=True)  # All text has the same stripes; only the letters tell it apart.
        return (small / (np.linalg.norm(small) + 1e-6)).astype(np.float32).ravel()

    def shares_background(self, other: "Line") -> bool:
        return abs(self.shade - other.shade) <= SAME_SHADE


def find_lines(gray: Pixels, top: int, bottom: int) -> list[Line]:
    """The lines that lie between two rows of the picture."""
    band = gray[top:bottom]
    boxes = _join_words(_word_boxes(band), len(band))
    return [
        _cut_out(gray, left, top + upper, right, top + lower)
        for left, upper, right, lower in boxes
        if lower - upper >= MIN_HEIGHT and right - left >= 1.5 * (lower - upper)
    ]


def _word_boxes(gray: Pixels) -> list[list[int]]:
    gradient = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    edges = cv2.threshold(gradient, EDGE_CONTRAST, 255, cv2.THRESH_BINARY)[1]
    for shape in ((1, 2 * RULE_LENGTH + 1), (RULE_LENGTH, 1)):
        rules = cv2.morphologyEx(edges, cv2.MORPH_OPEN, np.ones(shape, np.uint8), borderValue=0)
        edges = cv2.subtract(edges, rules)
    words = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((1, 3), np.uint8))
    outlines, nesting = cv2.findContours(words, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    boxes = []
    for index, outline in enumerate(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        is_hole = nesting[0, index, 3] >= 0
        if is_hole or not 2 <= height <= MAX_HEIGHT or width < 2:
            continue
        # The outline of a button or a field is mostly empty, and so is a rounded corner.
        if height < 16 or _is_inked(words[top : top + height, left : left + width], outline):
            boxes.append([left, top, left + width, top + height])
    return sorted(boxes)


def _is_inked(box: Pixels, outline: NDArray[np.int32]) -> bool:
    height, width = box.shape
    is_frame = width > 1.8 * height and cv2.contourArea(outline) > 0.82 * box.size and box[3:-3, 3:6].mean() < 60
    return not is_frame and bool(cv2.countNonZero(box) > 0.12 * box.size)


def _join_words(words: list[list[int]], rows: int) -> list[list[int]]:
    """Sweeps from left to right; each word extends the line that last ended in its rows."""
    lines: list[list[int]] = []
    ending_in_row: list[list[int] | None] = [None] * rows
    for word in words:
        _, top, right, bottom = word
        near = (ending_in_row[row] for row in ((top + bottom) // 2, top, bottom - 1))
        if line := next((line for line in near if line and _continues(line, word)), None):
            line[1:] = min(line[1], top), max(line[2], right), max(line[3], bottom)
        else:
            lines.append(line := word)
        ending_in_row[line[1] : line[3]] = [line] * (line[3] - line[1])
    return lines


def _continues(line: list[int], word: list[int]) -> bool:
    line_height, word_height = line[3] - line[1], word[3] - word[1]
    taller, shorter = max(line_height, word_height), min(line_height, word_height)
    overlap = min(line[3], word[3]) - max(line[1], word[1])
    is_established = line[2] - line[0] > 2 * line_height and line_height >= MIN_HEIGHT
    if is_established and word_height > 1.7 * line_height:
        return False
    is_after_icon = not is_established and word_height >= MIN_HEIGHT and line_height > 1.7 * word_height
    gap = word[0] - line[2]
    return overlap >= 0.4 * shorter and gap <= (0.3 if is_after_icon else WORD_GAP) * taller


def _cut_out(gray: Pixels, left: int, top: int, right: int, bottom: int) -> Line:
    pixels = gray[max(0, top - 2) : bottom + 1, max(0, left - 2) : right + 1].copy()
    rim = np.sort(pixels[[0, -1], ::2], axis=None)
    return Line(left, top, right, bottom, int(rim[len(rim) // 2]), pixels)
