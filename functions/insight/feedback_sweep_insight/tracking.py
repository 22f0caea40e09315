"""Follows lines of text from one sample to the next, so that each is read once however it moves."""

from collections import defaultdict, deque
from dataclasses import dataclass

import cv2
import numpy as np

from feedback_sweep_insight.lines import Line, find_lines
from feedback_sweep_insight.ocr import Reading
from feedback_sweep_insight.pictures import Pixels

CHANGE_CONTRAST = 24
BAND_MARGIN = 32
SAME_LOOK = 0.96
LOOKS_PER_WIDTH = 12
MAX_LINES = 1500  # more than this is a texture, or a photograph


@dataclass(eq=False)
class Track:
    look: np.ndarray
    since: float  # when it last came into view
    samples: int = 0  # how many have shown it since
    reading: Reading | None = None
    is_judged: bool = False


class Tracker:
    def __init__(self) -> None:
        self.visible: dict[Line, Track] = {}
        self._reference: Pixels | None = None
        self._known: defaultdict[int, deque[Track]] = defaultdict(lambda: deque(maxlen=LOOKS_PER_WIDTH))

    def advance(self, gray: Pixels, at: float) -> None:
        before = set(self.visible.values())
        for top, bottom in self._changed_bands(gray):
            kept = {line: track for line, track in self.visible.items() if line.bottom <= top or line.top >= bottom}
            widest = sorted(find_lines(gray, top, bottom), key=lambda line: -line.width)[: MAX_LINES - len(kept)]
            self.visible = kept | {line: self._track(line, at) for line in widest}
        for track in set(self.visible.values()):
            if track not in before:
                track.since, track.samples = at, 0
            track.samples += 1

    def _changed_bands(self, gray: Pixels) -> list[tuple[int, int]]:
        """Runs of rows that differ from when they were last searched, so a slow fade counts too."""
        if self._reference is None or self._reference.shape != gray.shape:
            self._reference, self.visible = gray.copy(), {}
            return [(0, len(gray))]
        changed = cv2.absdiff(gray, self._reference).max(axis=1) > CHANGE_CONTRAST
        rows = cv2.dilate(changed.astype(np.uint8)[None], np.ones((1, 2 * BAND_MARGIN + 1), np.uint8))[0]
        for line in self.visible:  # A band never cuts through a line.
            if rows[line.top] or rows[line.bottom - 1]:
                rows[max(0, line.top - 2) : line.bottom + 2] = 1
        bands = np.flatnonzero(np.diff(rows, prepend=0, append=0)).reshape(-1, 2).tolist()
        for top, bottom in bands:
            self._reference[top:bottom] = gray[top:bottom]
        return [(top, bottom) for top, bottom in bands]

    def _track(self, line: Line, at: float) -> Track:
        for width in (line.width, line.width - 1, line.width + 1):
            for track in self._known[width]:
                if track.look @ line.look > SAME_LOOK:
                    return track
        self._known[line.width].appendleft(track := Track(line.look, at))
        return track
