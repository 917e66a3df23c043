"""Session state (language, selected study, widget keys, navigation) and process-wide caches of study results."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl

import pandas as pd
import streamlit as st

from streetsafe import i18n
from streetsafe.i18n import tr
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.study_titles import format_study_title
from streetsafe.ui import address
from streetsafe.workflows.ingestion import study_creation
from streetsafe.workflows.planning.problem_list import get_dismissed_terms
from streetsafe.workflows.queries import get_model_history
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.studies import Study, list_studies, open_study_directory, read_study_id
from streetsafe.workflows.training.labels import compute_study_labels

_cached_versions: dict[Study, object] = {}
_key_scope: ContextVar[str | None] = ContextVar("key_scope", default=None)


def apply_language() -> None:
    """Set the language context variable from session state.

    Fragments and callbacks skip the shell and must call this.
    """
    i18n.current_language.set(st.session_state.get("language") or "en")


def initialise_language() -> None:
    if st.session_state.get("language") is None:  # The browser can also send an empty selection.
        st.session_state["language"] = i18n.negotiate_language(st.query_params.get("lang") or st.context.locale)
    apply_language()


def get_session_parameters() -> dict[str, str]:
    """Return the query parameters that apply to every page: the study, and a language other than the browser's."""
    directory, language = st.session_state.get("study"), st.session_state.get("language") or "en"
    parameters = {"study": Path(directory).name} if directory else {}
    return parameters | ({"lang": language} if language != i18n.negotiate_language(st.context.locale) else {})


def _find_selected_directory(study_ids: dict[str, str | None]) -> str | None:
    """Return the current directory of the session's study, following a rename, or None if the study is gone.

    `study_ids` maps each study's directory to its id. Only a session that never selected a study gets the default.
    """
    previous_ids = st.session_state.get("study_ids", {})
    if opened_directory := st.session_state.pop("open", None):
        return opened_directory if opened_directory in study_ids else None
    directory = st.session_state.get("study")
    requested_name = address.take_parameter("study")
    if requested_name and requested_name != Path(directory or "").name:
        return next((path for path in study_ids if Path(path).name == requested_name), None)
    if directory is None:
        return None if previous_ids else str(study_creation.select_default_study().directory)
    expected_id = previous_ids.get(directory)
    if directory in study_ids and (expected_id is None or study_ids[directory] in (expected_id, None)):
        return directory
    moved_directories = (path for path in study_ids if study_ids[path] == expected_id != previous_ids.get(path))
    return next(moved_directories, None) if expected_id else None


def render_study_selector() -> bool:
    """Render the study selector, and return whether a study is selected."""
    names = {str(directory): name for directory, name in list_studies().items()}
    study_ids = {directory: read_study_id(Path(directory)) for directory in names}
    titles = {directory: format_study_title(name, names.values()) for directory, name in names.items()}
    selected_directory = _find_selected_directory(study_ids)
    st.session_state["study"] = selected_directory
    st.session_state["study_ids"] = study_ids
    # Without `persist_state`, Streamlit discards widget values in `navigate_to`.
    st.selectbox(
        tr("Study"),
        names,
        format_func=titles.__getitem__,
        key="study",
        placeholder=tr("Choose a study"),
        label_visibility="collapsed",
        persist_state="session",
    )
    return selected_directory is not None


def get_study() -> Study:
    """Return the study selected in this session. The handle refuses to write to another study in its directory."""
    directory = st.session_state["study"]
    return replace(
        open_study_directory(Path(directory)), expected_id=st.session_state.get("study_ids", {}).get(directory)
    )


def require_unchanged_study() -> None:
    """Raise `InputError` if the selected study was renamed or deleted since the last full rerun."""
    directory = st.session_state.get("study")
    expected_id = st.session_state.get("study_ids", {}).get(directory)
    if expected_id:
        Study(Path(st.session_state["study"]), expected_id=expected_id).require_same_study()


def select_study(study: Study) -> None:
    """Select `study` from the next rerun on."""
    st.session_state["open"] = str(study.directory)


def _parse_destination(destination: str) -> tuple[str, dict[str, str]]:
    page, _, query = destination.partition("?")
    return page, dict(parse_qsl(query))


def navigate_to(destination: str, study: Study | None = None) -> None:
    """Navigate to `destination`, and select `study` if given.

    `destination` is a path under pages/ without suffix, with an optional query: "ingestion/study?tab=layers".
    """
    if study:
        select_study(study)
    page, parameters = _parse_destination(destination)
    address.request_parameters(parameters)
    if page == address.get_current_page():
        st.rerun()
    # With any other `query_params`, Streamlit adds a history entry for the page that is being left.
    st.switch_page(st.session_state["pages"][page], query_params=address.get_written_parameters())


def switch_study(study: Study) -> None:
    """Select `study` and rerun the current page."""
    select_study(study)
    st.rerun()


def render_page_link(destination: str, label: str, key: str | None = None) -> None:
    """Render a link to `destination`, as defined by `navigate_to`. `key` distinguishes identical links."""
    page, parameters = _parse_destination(destination)
    icon = ":material/arrow_forward:"
    if page != address.get_current_page():
        query_params = get_session_parameters() | parameters
        st.page_link(st.session_state["pages"][page], label=label, icon=icon, query_params=query_params)
    else:
        # The address is not read unless the page changes.
        st.button(label, key, on_click=address.request_parameters, args=(parameters,), type="tertiary", icon=icon)


def make_key(name: str) -> str:
    """Return a session state key for `name` that is scoped to the selected study, or by `use_key_scope`."""
    return f"{name}-{_key_scope.get() or Path(st.session_state['study']).name}"


@contextmanager
def use_key_scope(scope: str) -> Iterator[None]:
    """Scope `make_key` to `scope`, so that the enclosed widgets keep their values when the study changes."""
    token = _key_scope.set(scope)
    try:
        yield
    finally:
        _key_scope.reset(token)


def register_choice_key(key: str) -> str:
    """Register and return the `key` of an option widget or expander that must survive a language change.

    The browser identifies an option only by its label, so `resend_choices` must send the translated one.
    """
    st.session_state.setdefault("choices", set()).add(key)
    return key


def make_choice_key(name: str) -> str:
    """Return `make_key(name)`, registered with `register_choice_key`."""
    return register_choice_key(make_key(name))


def resend_choices() -> None:
    """Callback for a language change. Reassigns each registered key, because Streamlit resends only assigned values."""
    for name in ("study", *st.session_state.get("choices", ())):
        if name in st.session_state:
            st.session_state[name] = st.session_state[name]


def get_scores_version(study: Study) -> tuple[object, ...]:
    """Return the cache key for data derived from scores."""
    return str(study.directory), study.get_revisions("photos", "layers"), get_model_history(study)[-1]


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_results(_study: Study, version: object) -> StudyResults:
    return compute_study_results(_study)


def get_results(study: Study) -> StudyResults:
    """Return the study's scores, cached across sessions."""
    # The key omits the layers revision: layers and stretch names do not affect photo scores.
    current_version = str(study.directory), study.get_revisions("photos"), get_model_history(study)[-1]
    # A large study's results take about 0.5 GB, so the stale entry is evicted before the new one is computed.
    previous_version = _cached_versions.get(study, current_version)
    if previous_version != current_version:
        _load_results.clear(study, previous_version)
    _cached_versions[study] = current_version
    return _load_results(study, current_version)


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_stretches(_study: Study, version: object) -> StretchScores:
    return compute_stretch_scores(_study, get_results(_study))


def get_stretches(study: Study) -> StretchScores:
    """Return the study's stretches with their scores, cached across sessions."""
    return _load_stretches(study, get_scores_version(study))


def get_problems_version(study: Study) -> tuple[object, ...]:
    """Return the cache key for data derived from scores and from the planner's decisions."""
    return get_scores_version(study), study.get_revisions("problems")


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_dismissed_reasons(_study: Study, version: object) -> dict[int, set[str]]:
    return get_dismissed_terms(_study, get_stretches(_study))


def get_dismissed_reasons(study: Study) -> dict[int, set[str]]:
    """Return, by stretch, the conditions and variables that the planner has dismissed there."""
    return _load_dismissed_reasons(study, get_problems_version(study))


@st.cache_resource(max_entries=3, show_spinner=False)
def _load_labels(_study: Study, version: object) -> pd.Series:
    return compute_study_labels(_study)


def get_labels_version(study: Study) -> tuple[object, ...]:
    """Return the cache key for data derived from labels."""
    return str(study.directory), study.get_revisions("labels", "photos", "settings")


def get_labels(study: Study) -> pd.Series:
    """Return the probability of "safe" by photo id, cached across sessions."""
    return _load_labels(study, get_labels_version(study))
