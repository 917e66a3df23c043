"""Input widgets shared by several pages: paths, dates, datum, text encoding, segmented controls and tabs."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import streamlit as st
from streamlit.elements.lib.mutable_tab_container import TabContainer
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.files import UPLOAD_DIRECTORY_PREFIX
from streetsafe.i18n import join_sentences, tr
from streetsafe.spatial.datums import DATUMS
from streetsafe.tabular.encodings import ENCODING_LABELS, EncodingError
from streetsafe.ui import session, text
from streetsafe.vision.variables import PAPER_VARIABLES, VARIABLES


def format_example(value: str) -> str:
    """Return placeholder text that cannot be mistaken for an entered `value`."""
    return tr("For example: {value}", value=value)


def get_form_key(name: str) -> str:
    """Return the key prefix for the widgets of the form `name`. It changes with each `reset_form`."""
    return f"{name}-{st.session_state.get(f'{name}-reset-count', 0)}"


def reset_form(name: str) -> None:
    """Empty the form `name` from the next run on. `clear_on_submit` would also empty a form whose input is refused."""
    st.session_state[f"{name}-reset-count"] = st.session_state.get(f"{name}-reset-count", 0) + 1


def sanitise_file_name(upload: UploadedFile) -> str:
    """Return the name of `upload` with the characters that file systems forbid replaced by underscores."""
    return re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", upload.name)[-80:].lstrip(".") or "upload"


@contextmanager
def save_temporary_copy(upload: UploadedFile) -> Iterator[Path]:
    """Yield the path of a temporary copy of an upload."""
    with TemporaryDirectory(prefix=UPLOAD_DIRECTORY_PREFIX, ignore_cleanup_errors=True) as directory:
        path = Path(directory, sanitise_file_name(upload))
        path.write_bytes(upload.getvalue())
        yield path


def prompt_path(label: str, key: str, **options: Any) -> Path | None:
    """Render a path input. Return the absolute path, stripped of the quotes that Windows adds on copy, or None."""
    entered_path = st.text_input(label, key=key, **options).replace("\0", "").strip().strip('"')
    return Path(os.path.expanduser(entered_path)).absolute() if entered_path else None  # noqa: PTH111  Path's own can raise.


def prompt_utc_offset(key: str, default_hours: float | None = None) -> float | None:
    """Render an input for the UTC offset of a camera's clock, and return it in hours."""
    label = tr("How many hours is the camera's clock ahead of UTC?")
    hint = tr("In China, enter 8.")
    return st.number_input(join_sentences(label, hint), value=default_hours, step=0.5, key=key)


def prompt_date(label: str, default: date | None, key: str) -> date | None:
    """Render a date input for the years 1900 to 2100. Streamlit's default range is ten years around `default`."""
    return st.date_input(label, default, date(1900, 1, 1), date(2100, 1, 1), format="YYYY-MM-DD", key=key)


def select_datum(key: str, default_datum: str | None = None) -> str:
    """Render a coordinate system selector, and return a datum name or a CRS code."""
    titles = {name: tr(title) for name, title in DATUMS.items()} | {"other": tr("Another system, in metres")}
    help_text = tr(
        "Chinese online maps shift positions by 300 to 900 m. Streetsafe cannot tell from the file which coordinate "
        "system it uses, so check the positions on the map."
    )
    crs_code = default_datum if default_datum not in DATUMS else None
    index = list(titles).index("other" if crs_code else default_datum or "wgs84")
    choice = st.selectbox(
        tr("Coordinate system (datum) of the file"),
        titles,
        index,
        titles.__getitem__,
        key=session.make_choice_key(key),
        help=help_text,
    )
    return (
        st.text_input(
            tr("Code of the coordinate system"),
            crs_code or "",
            placeholder=format_example("EPSG:32648"),
            key=f"{key}-crs",
        )
        if choice == "other"
        else choice
    )


@dataclass(frozen=True)
class EncodingChoice:
    key: str
    name: str | None
    """The encoding that the user selected, or None."""

    @contextmanager
    def prompt_on_error(self) -> Iterator[None]:
        """Context manager for reading files.

        On the first `EncodingError`, rerun the page with the encoding selector.
        """
        try:
            yield
        except EncodingError as error:
            if self.key not in st.session_state:
                st.session_state[self.key] = str(error)
                st.rerun()
            if self.name:
                raise


def select_encoding(*files: UploadedFile | Path | None) -> EncodingChoice:
    """Return the text encoding choice for `files`. The selector is rendered only after decoding has failed."""
    key = "encoding-" + "-".join(file.file_id if isinstance(file, UploadedFile) else str(file) for file in files)
    if key not in st.session_state:
        return EncodingChoice(key, None)
    st.warning(text.escape_markdown(st.session_state[key]))
    titles = {name: tr(title) for name, title in ENCODING_LABELS.items()}
    encoding_name = st.selectbox(
        tr("Text encoding of the file"),
        titles,
        index=None,
        format_func=titles.__getitem__,
        key=session.make_choice_key(f"{key}-choice"),
        placeholder=tr("Choose the language of the computer that saved the file"),
    )
    return EncodingChoice(key, encoding_name)


def select_variables() -> list[str]:
    """Render a multi-select of variables, and return the selected names."""
    titles = {name: tr(variable.title) for name, variable in VARIABLES.items()}
    help_text = tr(
        "The eight variables from the paper are selected by default. Each variable adds one bit (0 or 1) to the state "
        "of a photo."
    )
    selected_names = st.pills(
        tr("Variables"),
        titles,
        selection_mode="multi",
        default=PAPER_VARIABLES,
        format_func=titles.__getitem__,
        help=help_text,
        key=session.make_choice_key("variables"),
    )
    return [name for name in VARIABLES if name in selected_names]


def prompt_backbone() -> str | None:
    """Render an input for an optional backbone network, and return its model name or directory, or None."""
    help_text = tr(
        "Enter the name of a model on Hugging Face, such as facebook/dinov2-small, or a folder. This is more "
        "accurate, but it is slower and the model must be downloaded."
    )
    return (
        st.text_input(
            tr("Another network to read the scene (optional)"), help=help_text, key=session.make_key("backbone")
        ).strip()
        or None
    )


def select_option(label: str, titles: dict[str, str], **options: Any) -> str:
    """Render a segmented control and return the selected key. The values of `titles` are untranslated message ids."""
    translated_titles = {name: tr(title) for name, title in titles.items()}
    options.setdefault("default", next(iter(titles)))
    return st.segmented_control(
        label, translated_titles, format_func=translated_titles.__getitem__, required=True, **options
    )


def render_tabs(titles: list[str], key: str) -> Sequence[TabContainer]:
    """Render tabs that expose `open`, and preserve the active tab across a language change.

    Streamlit identifies a tab by its title, which depends on the language, so the index is stored too.
    """
    if st.session_state.get(key) not in titles:
        st.session_state[key] = titles[st.session_state.get(f"{key}-open", 0)]
    st.session_state[f"{key}-open"] = titles.index(st.session_state[key])
    return st.tabs(titles, on_change="rerun", key=key)
