"""A page's tabs, and the sections within a tab. Both are kept in the query string, and only the open one runs."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import address, inputs, session
from streetsafe.workflows.studies import Study

type Panels = Mapping[str, tuple[str, Callable[[Study], None]]]
"""By name: the message id of a panel's title, and the function that renders the panel."""


def get_titles(panels: Panels) -> dict[str, str]:
    return {name: title for name, (title, _render_panel) in panels.items()}


def _select_bound_option(
    label: str, parameter: str, key: str, titles: dict[str, str], default: str | None, **options: Any
) -> str:
    address.bind_choice(parameter, key, titles, default or next(iter(titles)))
    options.setdefault("label_visibility", "collapsed")
    return inputs.select_option(label, titles, default=None, key=key, persist_state="session", **options)


def select_tab(titles: dict[str, str]) -> str:
    """Render the page's tab bar, and return the name of the open tab, which is kept when the study changes.

    This is a segmented control that style.css draws as tabs, because `st.tabs` identifies a tab by its translated
    title. The values of `titles` are message ids.
    """
    key = session.register_choice_key(f"page-tab-{address.get_current_page()}")
    return _select_bound_option(tr("Tab"), "tab", key, titles, None)


def select_section(name: str, titles: dict[str, str], default: str | None = None, **options: Any) -> str:
    """Render the section selector `name` of the open tab, and return the selected key of `titles`."""
    key = session.make_choice_key(f"{name}-section")
    return _select_bound_option(tr("Show"), "section", key, titles, default, **options)


def render_tabs(study: Study, panels: Panels) -> None:
    """Render a tab bar for `panels`, and the panel of the open tab."""
    name = select_tab(get_titles(panels))
    with st.container(key=f"tab-panel-{name}"):
        panels[name][1](study)


def render_sections(study: Study, name: str, panels: Panels, default: str | None = None) -> None:
    """Render the section selector `name` for `panels`, and the selected panel."""
    panels[select_section(name, get_titles(panels), default)][1](study)
