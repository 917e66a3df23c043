"""Text elements (headings, legends, badges, metrics, errors), with Markdown and HTML escaping of user input."""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from html import escape
from typing import NoReturn

import streamlit as st

from streetsafe.errors import InputError, format_error
from streetsafe.i18n import Message, tr
from streetsafe.learning.verdicts import VERDICTS, round_score
from streetsafe.plotting import palette
from streetsafe.ui import session


class PageStoppedError(Exception):
    """Ends a page early. Unlike `st.stop`, it lets the shell finish the run."""


def escape_markdown(text: Message | str) -> str:
    """Escape `text` for a widget that parses Markdown, where `![x](url)` would make the browser fetch the URL."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def render_heading(title: str, purpose: str) -> None:
    st.title(title)
    st.caption(purpose)


def render_bold(text: str) -> None:
    st.html(f"<strong style='overflow-wrap: anywhere'>{escape(text)}</strong>")


def build_image_html(jpeg_bytes: bytes) -> str:
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg_bytes).decode()}">'


def build_legend_html(entries: list[tuple[str, str]]) -> str:
    items_html = "".join(
        f'<span><i style="background: {colour}"></i>{escape(label)}</span> ' for colour, label in entries
    )
    return f'<div class="legend">{items_html}</div>'


def render_legend(entries: list[tuple[str, str]]) -> None:
    st.html(build_legend_html(entries))


def render_labels(entries: list[tuple[str, str]]) -> None:
    """Render a row of short labels. Each of `entries` is (colour, text)."""
    if entries:
        items_html = "".join(f'<span style="color: {colour}">{escape(label)}</span>' for colour, label in entries)
        st.html(f'<div class="labels">{items_html}</div>')


def render_stacked_bar(segments: list[tuple[str, float]], highlighted_index: int | None = None) -> None:
    """Render a stacked bar of (colour, size) `segments`, emphasising the one at `highlighted_index`."""
    items_html = "".join(
        f'<i class="{"highlighted" if index == highlighted_index else ""}" '
        f'style="background: {colour}; flex-grow: {size}"></i>'
        for index, (colour, size) in enumerate(segments)
    )
    st.html(f'<div class="strip {"dense" if len(segments) > 40 else ""}">{items_html}</div>')


def build_verdict_html(verdict: str, score: float, subject: str = "") -> str:
    """Return a verdict badge and `score`. `subject` is a qualifier such as "for this photo"."""
    text_colour = palette.FOREGROUND if verdict == "borderline" else "white"
    style = f"background: {palette.VERDICT_COLOURS[verdict]}; color: {text_colour}"
    score_text = tr("Score {score:.2f}", score=round_score(score))
    score_html = f"<span>{score_text}</span> <small>{escape(subject)}</small>"
    return f'<div class="verdict"><b style="{style}">{tr(VERDICTS[verdict])}</b> {score_html}</div>'


def render_verdict(verdict: str, score: float, subject: str = "") -> None:
    st.html(build_verdict_html(verdict, score, subject))


def render_metrics(values: Mapping[str, str]) -> None:
    with st.container(horizontal=True, gap="large"):
        for label, value in values.items():
            st.metric(label, value, width="content")


def render_key_value_table(rows: Mapping[str, str]) -> None:
    cells = "".join(f"<tr><th>{escape(heading)}</th><td>{escape(line)}</td></tr>" for heading, line in rows.items())
    st.html(f'<table class="facts">{cells}</table>')


def compute_table_height(row_count: int) -> int:
    """Return the height in pixels of a table that displays up to seven rows and scrolls beyond that."""
    return 38 + 35 * min(row_count, 7)


def stop_page(message: str, page: str, label: str) -> NoReturn:
    """Render `message` and a link to `page`, then skip the rest of the current page."""
    st.info(escape_markdown(message))
    session.render_page_link(page, label)
    raise PageStoppedError


@contextmanager
def catch_input_errors() -> Iterator[None]:
    """Catch `InputError` and `OSError`, render the message inline, and continue with the rest of the page."""
    try:
        yield
    except (InputError, OSError) as error:
        st.error(escape_markdown(format_error(error)))
