"""Model management: the active model, rollback, and model file import and export."""

import streamlit as st

from streetsafe.i18n import tr
from streetsafe.ui import session, text
from streetsafe.ui.training import model_panel
from streetsafe.workflows.queries import get_model_history, load_active_model
from streetsafe.workflows.studies import Study
from streetsafe.workflows.training.model_files import (
    deserialise_model_zip,
    format_model_card,
    format_model_title,
    list_available_models,
    serialise_model_zip,
)


def render_model_manager(study: Study) -> None:
    model_panel.render_switch_progress(study)
    st.subheader(tr("Model in use"))
    with text.catch_input_errors():
        model = load_active_model(study)
        text.render_bold(format_model_title(model))
        with st.container(horizontal=True):
            history = get_model_history(study)
            # The key changes with the history length, so the second click of a double click is ignored.
            if len(history) > 1 and st.button(
                tr("Go back to the previous model"), f"back-from-{len(history)}", icon=":material/undo:"
            ):
                model_panel.revert_model(study, history[-1])
                st.rerun()
            st.download_button(
                tr("Export as one file"),
                serialise_model_zip(model),
                "streetsafe-model.zip",
                on_click="ignore",
                icon=":material/download:",
            )
        with st.expander(tr("Model card")):
            text.render_key_value_table(format_model_card(model))
    expander = st.expander(tr("Use another model"), on_change="rerun", key=session.make_choice_key("other-model"))
    if not expander.open:
        return
    with expander, text.catch_input_errors():
        available_models = list_available_models()
        model_key = st.selectbox(
            tr("Bundled models and models from your studies"),
            available_models,
            format_func=lambda model_key: f"{format_model_title(available_models[model_key])} ({model_key[:4]})",
            key=session.make_choice_key("stored-model"),
        )
        file = st.file_uploader(
            tr("Or upload a model file from another office"),
            ["zip"],
            max_upload_size=100,
            key=session.make_key("model-file"),
        )
        selected_model = deserialise_model_zip(file.name, file.getvalue()) if file else available_models[model_key]
        text.render_key_value_table(format_model_card(selected_model))
        if st.button(tr("Use this model")):
            model_panel.activate_model(study, selected_model)
            st.rerun()
