"""Draws the scenes of a seed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from bench.recordings.clips import wording
from bench.recordings.clips.fonts import FONT_FILES
from bench.recordings.clips.scene import Encoding, Layout, Message, Page, Scene, Screen, Style, Theme

T = TypeVar("T")

ERROR_CLIPS = 40
CLEAN_CLIPS = 20

HD = Screen("720p", 1280, 720, 1)
FULL_HD = Screen("1080p", 1920, 1080, 1)
SCALED_FULL_HD = Screen("1080p", 1536, 864, 1.25)
RETINA = Screen("retina", 1440, 900, 2)
PHONE = Screen("phone", 390, 844, 2)
SCREENS = (HD, HD, HD, HD, FULL_HD, FULL_HD, SCALED_FULL_HD, RETINA, PHONE, PHONE)

LIGHT = Theme("light", "#f5f6f8", "#ffffff", "#d9dde3", "#1c2330", "#667085", "#2f62d9", "#c9252d", "#18794e")
DARK = Theme("dark", "#111418", "#1c2128", "#363d47", "#e6e9ee", "#98a2b3", "#4c82f7", "#ff7b72", "#56d364")

GIF = Encoding("gif", "gif", 10)
ENCODINGS = (
    Encoding("h264", "mp4", 15),
    Encoding("h264", "mp4", 30),
    Encoding("h264", "mov", 15),
    Encoding("vp8", "webm", 10),
    Encoding("vp9", "webm", 10),
    GIF,
)
LAYOUTS: tuple[Layout, ...] = ("dashboard", "table", "form")
ERROR_STYLES: tuple[Style, ...] = ("toast", "toast", "banner", "modal", "inline")
NOTICE_STYLES: tuple[Style, ...] = ("toast", "toast", "banner", "modal")


def accuracy_scenes(seed: int) -> list[Scene]:
    planner = _Planner(seed)
    errors = [planner.scene(f"error-{number:02}", is_error=True) for number in range(ERROR_CLIPS)]
    return errors + [planner.scene(f"clean-{number:02}", is_error=False) for number in range(CLEAN_CLIPS)]


def sample_scene(seed: int) -> Scene:
    """The minute-long recording that speed and memory are measured on."""
    scene = _Planner(seed).scene("sample", is_error=True)
    return replace(
        scene,
        seconds=60,
        in_browser=False,
        screen=FULL_HD,
        encoding=Encoding("h264", "mp4", 30),
        message=replace(scene.message, at=37),
        motion_at=12,
    )


class _Planner:
    """Deals each property from its own shuffled deck, so that every seed covers every variant."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.screens = self.deck(SCREENS)
        self.themes = self.deck((LIGHT, LIGHT, LIGHT, DARK, DARK))
        self.encodings = self.deck(ENCODINGS)
        self.fonts = self.deck(tuple(FONT_FILES))
        self.layouts = self.deck(LAYOUTS)
        self.error_styles = self.deck(ERROR_STYLES)
        self.notice_styles = self.deck(NOTICE_STYLES)
        self.action_errors = self.deck(wording.ACTION_ERRORS)
        self.field_errors = self.deck(wording.FIELD_ERRORS)
        self.notices = self.deck(wording.NOTICES)
        self.in_browser = self.deck((True, False, False, False))
        self.changes_page = self.deck((True, False, False, False))

    def deck(self, cards: Sequence[T]) -> Iterator[T]:
        while True:
            yield from self.random.sample(cards, len(cards))

    def scene(self, name: str, *, is_error: bool) -> Scene:
        random = self.random
        screen, theme, encoding = next(self.screens), next(self.themes), next(self.encodings)
        if screen == RETINA:
            # Retina recordings come from macOS, which writes H.264 in a .mov.
            encoding = Encoding("h264", "mov", 10)
        style = next(self.error_styles if is_error else self.notice_styles)
        menu = random.sample(wording.SECTIONS, 6)
        menu[3:3] = random.sample(wording.DECOY_SECTIONS, 1 if is_error else 2)
        page = self.page("form" if style == "inline" else next(self.layouts), menu[0])
        if style == "inline":
            label, typed, text = next(self.field_errors)
            page = replace(page, fields=(page.fields[0], (label, typed), *page.fields[2:]))
        else:
            text = next(self.action_errors if is_error else self.notices)
        next_page = None
        if next(self.changes_page):
            page, next_page = self.page(random.choice([it for it in LAYOUTS if it != page.layout]), menu[1]), page
        seconds = random.randint(4, 6)
        at = round(random.uniform(1.2, seconds - 1.4) * encoding.fps) / encoding.fps
        # A field is judged after the typing; other messages may appear while the page still moves.
        motion_at = random.uniform(0.1, at - 0.7 if style == "inline" or next_page else seconds - 1)
        return Scene(
            name=f"{name}-{style}-{screen.name}-{theme.name}-{encoding.codec}",
            seconds=seconds,
            in_browser=next(self.in_browser),
            screen=screen,
            theme=theme,
            font=next(self.fonts),
            encoding=encoding,
            product=random.choice(wording.PRODUCTS),
            menu=tuple(menu),
            page=page,
            next_page=next_page,
            message=self.message(text, is_error, at, style, theme),
            motion_at=motion_at,
            has_spinner=random.random() < 0.5,
        )

    def message(self, text: str, is_error: bool, at: float, style: Style, theme: Theme) -> Message:
        red = [("#d32f2f", "#ffffff"), ("#fdecea", "#8a1c1c") if theme == LIGHT else ("#42191c", "#ffb4ae")]
        green = [("#1f7a45", "#ffffff"), ("#e6f6ec", "#14532d") if theme == LIGHT else ("#12321f", "#a6e9bb")]
        # Snackbars and dialogs look alike for good news and bad: colour alone cannot tell them apart.
        fill, ink = self.random.choice([*(red if is_error else green), ("#323232", "#ffffff")])
        if style in ("modal", "inline"):
            fill, ink = theme.panel, theme.text if style == "modal" else theme.bad
        return Message(
            text=text,
            is_error=is_error,
            at=at,
            style=style,
            vertical=self.random.choice(("top", "bottom")),
            horizontal=self.random.choice(("left", "center", "right")),
            fill=fill,
            ink=ink,
            size=self.random.randint(12, 14) if style == "inline" else self.random.randint(14, 17),
        )

    def page(self, layout: Layout, title: str) -> Page:
        random = self.random
        first_number = random.randint(1000, 9000)
        rows = tuple(
            (
                f"INV-{first_number + row}",
                random.choice(wording.CUSTOMERS),
                f"${random.uniform(20, 4000):,.2f}",
                random.choice(wording.DECOY_STATUSES if row % 5 == 2 else wording.STATUSES),
            )
            for row in range(random.randint(10, 22))
        )
        return Page(
            layout=layout,
            title=title,
            metrics=(random.choice(wording.DECOY_METRICS), *random.sample(wording.METRICS, 3)),
            bars=tuple(random.randint(25, 150) for _ in range(14)),
            rows=rows,
            fields=(*random.sample(wording.FIELDS, 3), random.choice(wording.DECOY_FIELDS)),
        )
