"""Form that downloads photos from a street imagery provider."""

import streamlit as st

from streetsafe.errors import InputError
from streetsafe.i18n import Message, join_messages, tr
from streetsafe.ui import inputs, jobs, session, text
from streetsafe.workflows.ingestion import downloads
from streetsafe.workflows.queries import select_empty_points
from streetsafe.workflows.studies import Study


def _prompt_api_key(provider: str) -> str:
    help_text = tr("Your key is used only for this download and is never stored.")
    return st.text_input(tr("Your key"), type="password", help=help_text, autocomplete="off", key=f"key-{provider}")


def render_download_form(study: Study) -> None:
    if select_empty_points(session.get_results(study).photos).empty:
        text.stop_page(
            tr(
                "Photos are downloaded for planned points, but this study has no planned points without a photo. Plan "
                "some points first."
            ),
            "ingestion/study?tab=area",
            tr("Plan points"),
        )
    provider_name = inputs.select_option(
        tr("Photo provider"),
        {provider_name: provider.title for provider_name, provider in downloads.PROVIDERS.items()},
        key=session.make_choice_key("provider"),
    )
    provider = downloads.PROVIDERS[provider_name]
    miss_count = downloads.count_cached_misses(study, provider_name)
    # Widget keys include the provider name, so an API key entered for one provider is never sent to another.
    with st.form(f"download-{provider_name}", width=620), text.catch_input_errors():
        st.write(downloads.format_download_cost(study, provider_name))
        api_key = _prompt_api_key(provider_name) if provider.needs_key else ""
        may_store = provider.is_paid and st.checkbox(
            tr("My agreement with Baidu allows me to store its images"),
            key=session.make_key(f"may-store-{provider_name}"),
        )
        retry_misses = miss_count > 0 and st.checkbox(
            tr("Ask again at the places where no photo was found ({count:,})", count=miss_count),
            help=tr("Use this if the provider may have new photos, or if an earlier download had a wrong key."),
            key=session.make_key(f"ask-again-{provider_name}"),
        )
        requests_per_second = st.number_input(
            tr("Requests per second"),
            0.1,
            1000.0,
            downloads.DEFAULT_REQUESTS_PER_SECOND,
            1.0,
            width=200,
            key=session.make_key(f"rate-{provider_name}"),
        )
        if st.form_submit_button(tr("Download and score"), type="primary", disabled=jobs.is_running(study, "download")):
            try:
                downloads.validate_download(study, provider_name, api_key, requests_per_second, may_store)
            except downloads.StorageNotConfirmedError as error:
                advice = Message("If you have permission, tick the box to confirm it.")
                raise InputError(join_messages(error.message, advice)) from error
            jobs.start_job(
                study,
                "download",
                key=api_key,
                provider=provider_name,
                rate=requests_per_second,
                may_store=may_store,
                ask_again=retry_misses,
            )
