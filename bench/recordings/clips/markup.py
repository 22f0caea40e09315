"""A scene's state as an HTML page."""

from html import escape
from pathlib import Path

from bench.recordings.clips.scene import Message, Page, Scene, State
from bench.recordings.clips.wording import DECOY_STATUSES

STYLESHEET = Path(__file__).with_name("page.css").read_text(encoding="utf-8")


def page_html(scene: Scene, state: State) -> str:
    colours = "".join(f"--{name}:{value};" for name, value in scene.theme._asdict().items())
    menu = "".join(f"<a>{escape(entry)}</a>" for entry in scene.menu)
    page, message = state.page, state.message
    content = {"dashboard": _dashboard(page), "table": _table(page), "form": _form(state)}[page.layout]
    overlay = _message(message) if message and message.style != "inline" else ""
    return (
        f"<!doctype html><style>:root{{{colours}--font:'{scene.font}'}}{STYLESHEET}</style>"
        f"<header><b>{escape(scene.product)}</b>{menu}</header>"
        f'<main style="margin-top:-{state.scroll}px"><h1>{escape(page.title)}</h1>{content}</main>{overlay}'
    )


def _dashboard(page: Page) -> str:
    cards = "".join(f'<div class="card">{escape(label)}<b>{escape(value)}</b></div>' for label, value in page.metrics)
    bars = "".join(f'<i style="height:{height}px"></i>' for height in page.bars)
    return f'<div class="cards">{cards}</div><div class="chart">{bars}</div>{_table(page)}'


def _table(page: Page) -> str:
    rows = "".join(
        f"<tr><td>{number}<td>{escape(customer)}<td>{amount}"
        f'<td><span class="{"bad" if status in DECOY_STATUSES else ""}">{status}</span>'
        for number, customer, amount, status in page.rows
    )
    return f"<table><tr><th>Number<th>Customer<th>Amount<th>Status{rows}</table>"


def _form(state: State) -> str:
    error = _message(state.message) if state.message and state.message.style == "inline" else ""
    fields = "".join(
        f'<label>{escape(label)}<input value="{escape(value)}">{error if index == 1 else ""}</label>'
        for index, (label, value) in enumerate(state.fields)
    )
    return f"{fields}<button>Save</button>"


def _message(message: Message) -> str:
    button = "<button>Close</button>" if message.style == "modal" else ""
    return (
        f'<div class="{message.style} {message.vertical} {message.horizontal}" '
        f'style="--fill:{message.fill};color:{message.ink};font-size:{message.size}px">'
        f"{escape(message.text)}{button}</div>"
    )
