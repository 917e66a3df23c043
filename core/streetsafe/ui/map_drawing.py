"""Session state of a line or polygon that the user draws on a map."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from streetsafe.plotting.draw_control import DrawnShape
from streetsafe.ui import session


@dataclass
class MapDrawing:
    shape: DrawnShape
    vertices: list[tuple[float, float]] = field(default_factory=list)
    """The (lat, lon) of each vertex so far."""
    revision: str = field(default_factory=lambda: uuid4().hex)
    """The browser keeps its own vertices, which may be newer, until this changes."""

    def clear(self) -> None:
        self.vertices = []
        self.revision = uuid4().hex


def get_drawing(name: str, shape: DrawnShape) -> MapDrawing:
    """Return the selected study's drawing `name`, for the `drawing` parameter of `map_panel.render_map`."""
    return st.session_state.setdefault(session.make_key(f"{name}-drawing"), MapDrawing(shape))
