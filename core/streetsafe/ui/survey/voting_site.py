"""Start and stop controls and settings of the survey server (voting site)."""

import segno
import streamlit as st

from streetsafe import i18n
from streetsafe.i18n import gettext_noop, tr
from streetsafe.jobs import queue
from streetsafe.jobs.tasks import SURVEY_SERVING_STAGE
from streetsafe.survey_server.server import list_survey_urls
from streetsafe.ui import inputs, jobs, session
from streetsafe.ui.notices import require_photo_files
from streetsafe.workflows.edits import set_survey_options
from streetsafe.workflows.studies import Study
from streetsafe.workflows.survey import consent


def _render_server_status(study: Study, job: queue.BackgroundJob) -> None:
    arguments = job.read_json("request")["arguments"]
    urls = list_survey_urls(**arguments)
    st.success(
        tr("The survey is open to the local network.")
        if arguments["network"]
        else tr("The survey is open on this computer only.")
    )
    if arguments["network"]:
        url = (
            st.selectbox(tr("This computer's address"), urls, key=session.make_choice_key("address"))
            if len(urls) > 1
            else urls[0]
        )
        st.image(
            segno.make_qr(url).png_data_uri(scale=7),
            tr("Voters on the same Wi-Fi network can scan this code with their phones."),
        )
        urls = [url]
    st.code(urls[0], None)
    if st.button(tr("Stop the survey")):
        jobs.clear_job(study, "survey")
        st.rerun()


def _render_survey_settings(study: Study) -> None:
    with st.container(border=True):
        stored_settings = study.settings
        consent_texts = {}
        for language_code, consent_text in consent.get_consent_texts(study).items():
            label = tr("Consent text ({title})", title=i18n.LANGUAGES[language_code])
            consent_texts[language_code] = st.text_area(
                label, consent_text, 120, 3000, key=session.make_key(f"consent-{language_code}")
            )
        warning_container = st.container()
        help_text = tr(
            "Adaptive pairing chooses photos that have similar ratings and have rarely been shown, so it needs fewer "
            "votes. Random pairing is the method used in the paper."
        )
        pairing_modes = {"adaptive": gettext_noop("Adaptive"), "random": gettext_noop("Random")}
        pairing = inputs.select_option(
            tr("How photos are paired"),
            pairing_modes,
            default="adaptive" if stored_settings.adaptive else "random",
            help=help_text,
            key=session.make_choice_key("pairing"),
        )
        help_text = tr(
            "If the study has more photos than this, the survey uses an evenly spread sample. A change takes effect "
            "the next time you start the survey."
        )
        photo_count = st.number_input(
            tr("Number of photos in the survey"),
            2,
            10_000,
            stored_settings.survey_photos,
            help=help_text,
            key=session.make_key("survey-photos"),
        )
        if st.button(tr("Save")):
            set_survey_options(study, is_adaptive=pairing == "adaptive", photo_count=photo_count)
            for warning in consent.save_consent_texts(study, consent_texts):
                warning_container.warning(warning)
            st.success(tr("Saved."))
        for warning in consent.format_translation_warnings(study):
            warning_container.warning(warning)


def render_voting_site_panel(study: Study) -> None:
    require_photo_files(study)
    left, right = st.columns([2, 3], gap="large")
    with left:
        jobs.render_job_panel(study, "survey", type(None), until_stage=SURVEY_SERVING_STAGE)
        job = queue.get_latest_job(study, "survey")
        if not jobs.is_running(study, "survey"):
            help_text = tr(
                "Anyone on this network will be able to see the survey's photos and vote. They will not be able to "
                "open the rest of Streetsafe."
            )
            allow_network = st.checkbox(
                tr("Open the survey to the local network"), help=help_text, key=session.make_key("open-to-network")
            )
            help_text = tr(
                "The study remembers its port. If you change it, a QR code that you have printed stops working."
            )
            port = st.number_input(
                tr("Port"),
                1,
                65535,
                study.settings.survey_port,
                help=help_text,
                width=160,
                key=session.make_key(f"port-{study.settings.survey_port}"),
            )
            if st.button(tr("Start the survey"), type="primary"):
                jobs.start_job(study, "survey", port=port, network=allow_network)
        elif job and job.get_status().stage == SURVEY_SERVING_STAGE:
            _render_server_status(study, job)
    with right:
        _render_survey_settings(study)
