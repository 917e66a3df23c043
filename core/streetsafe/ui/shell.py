"""App shell around every page: language, study selector, navigation (page router) and error handling."""

import logging
from itertools import chain
from pathlib import Path

import streamlit as st

from streetsafe import i18n, settings
from streetsafe.errors import InputError, format_error
from streetsafe.i18n import gettext_noop, tr
from streetsafe.ui import address, jobs, session, text
from streetsafe.ui.ingestion import backup_panel

PAGES = {
    gettext_noop("Look"): {
        "ingestion/study": (gettext_noop("Study"), "folder"),
        "results/map": (gettext_noop("Map"), "map"),
        "results/gallery": (gettext_noop("Gallery"), "photo_library"),
        "results/photo": (gettext_noop("Check a photo"), "photo_camera"),
    },
    gettext_noop("Decide"): {
        "planning/audit": (gettext_noop("Audit"), "checklist"),
        "planning/programme": (gettext_noop("Programme"), "request_quote"),
        "reporting/report": (gettext_noop("Report"), "description"),
    },
    gettext_noop("Ask and learn"): {
        "survey/residents": (gettext_noop("Residents"), "groups"),
        "training/rewards": (gettext_noop("Rewards"), "tune"),
        "training/train": (gettext_noop("Train"), "model_training"),
    },
}
DEFAULT_PAGE = "results/map"


def _render_page(page: st.Page) -> None:
    with st.sidebar:
        has_study = session.render_study_selector()
        st.segmented_control(
            tr("Language"),
            i18n.LANGUAGES,
            format_func=i18n.LANGUAGES.__getitem__,
            key="language",
            on_change=session.resend_choices,
            persist_state="session",
            required=True,
            label_visibility="collapsed",
        )
    if not has_study:
        st.warning(tr("The study that was open here has been renamed or deleted. Choose a study in the sidebar."))
        return
    try:
        study = session.get_study()
    except InputError as error:
        st.error(text.escape_markdown(str(error)))
        backup_panel.render_recovery_panel(Path(st.session_state["study"]))
        return
    with st.sidebar:
        jobs.render_job_links(study)
    page.run()


def main() -> None:
    st.set_page_config("Streetsafe", Path(__file__).with_name("icon.svg"), layout="wide", initial_sidebar_state=232)
    st.logo(Path(__file__).with_name("logo.svg"), size="large")
    st.html(Path(__file__).with_name("style.css"))
    session.initialise_language()
    if i18n.current_language.get() == "zh":
        st.html(Path(__file__).with_name("chinese.css"))
    menu = {
        tr(section): [
            st.Page(
                settings.BUNDLE_DIRECTORY / "pages" / f"{path}.py",
                title=tr(title),
                icon=f":material/{icon}:",
                default=path == DEFAULT_PAGE,
            )
            for path, (title, icon) in pages.items()
        ]
        for section, pages in PAGES.items()
    }
    st.session_state["pages"] = dict(zip(chain(*PAGES.values()), chain(*menu.values()), strict=True))
    page = st.navigation(menu, expanded=True)
    address.read_address(next(path for path, entry in st.session_state["pages"].items() if entry is page))
    try:
        _render_page(page)
    except text.PageStoppedError:
        pass
    except Exception as error:
        if not isinstance(error, InputError):
            logging.exception("A page failed")
        st.error(text.escape_markdown(format_error(error)))
    for name, value in session.get_session_parameters().items():
        address.set_parameter(name, value)
    address.write_address()
