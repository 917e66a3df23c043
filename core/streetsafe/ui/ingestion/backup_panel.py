"""Panel for study backup, restore, rename and deletion (recycle bin)."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import streamlit as st
from platformdirs import user_documents_path
from streamlit.delta_generator import DeltaGenerator

from streetsafe.errors import InputError
from streetsafe.i18n import Message, tr
from streetsafe.ui import confirmation, inputs, jobs, session, text
from streetsafe.workflows.ingestion.study_creation import select_default_study
from streetsafe.workflows.studies import MAX_NAME_LENGTH, Study, list_studies, open_study, read_study_name
from streetsafe.workflows.study_lifecycle import (
    INCOMPLETE_RESTORE_MESSAGE,
    MISSING_PHOTOS_MESSAGE,
    delete_study,
    list_deleted_studies,
    list_photo_files,
    purge_study,
    rename_study,
    restore_study,
)


def _render_backup_form(study: Study) -> None:
    st.subheader(tr("Back up"))
    st.write(
        tr(
            "A backup is one file that contains the study's photos, votes and models. You can keep working, and "
            "residents can keep voting, while it is being made."
        )
    )
    st.caption(tr("The photos in a backup are not blurred. To show the study to others, use the Report page."))
    directory = inputs.prompt_path(tr("Folder for the backup"), value=str(user_documents_path()), key="backup-folder")
    if st.button(tr("Back up"), type="primary", disabled=jobs.is_running(study, "backup")):
        if directory is None:
            raise InputError(Message("Enter a folder for the backup."))
        directory.mkdir(parents=True, exist_ok=True)
        jobs.start_job(study, "backup", target=str(directory / f"{study.file_stem}-{datetime.now():%Y%m%d-%H%M%S}.zip"))
    job_result = jobs.render_job_panel(study, "backup", tuple[Path, int])
    if job_result:
        backup_path, missing_count = job_result
        st.success(text.escape_markdown(tr("The backup was saved as {path}", path=backup_path)))
        if missing_count:
            st.warning(tr(MISSING_PHOTOS_MESSAGE, count=missing_count))


def _render_restore_form() -> None:
    st.subheader(tr("Restore"))
    st.write(tr("The backup is restored as a new study. No existing study is overwritten."))
    path = inputs.prompt_path(tr("Backup file on this computer"), key="backup-path")
    file = st.file_uploader(tr("Or upload a backup file"), [".zip"], key="backup-file")
    if st.button(tr("Restore"), disabled=jobs.is_running(None, "restore")):
        if not (file or path):
            raise InputError(Message("Enter the path of a backup file, or upload one."))
        uploads = {inputs.sanitise_file_name(file): file.getvalue()} if file else {}
        jobs.start_job(None, "restore", uploads, source=next(iter(uploads), str(path)))
    name = jobs.render_job_panel(None, "restore", str)
    if name:
        jobs.clear_job(None, "restore")
        restored_study = open_study(name)
        _, missing_count = list_photo_files(restored_study)
        if missing_count:
            st.warning(text.escape_markdown(tr(INCOMPLETE_RESTORE_MESSAGE, name=name, count=missing_count)))
        else:
            session.navigate_to("results/map", restored_study)


def _render_rename_form(study: Study) -> None:
    st.subheader(tr("Rename"))
    st.caption(text.escape_markdown(tr("This study is stored in {folder}", folder=study.directory)))
    with st.form(session.make_key("rename"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            tr("Name of this study"), study.name, max_chars=MAX_NAME_LENGTH, key=session.make_key("study-name")
        )
        is_submitted = st.form_submit_button(tr("Rename"))
    if is_submitted:
        session.navigate_to("ingestion/study", rename_study(study, name))


def _delete_selected_study(directory: Path) -> None:
    delete_study(directory)
    # A bundled study is replaced by a fresh copy in the same directory.
    session.select_study(Study(directory) if directory in list_studies() else select_default_study())


def _render_recycle_bin(directory: Path) -> None:
    st.subheader(tr("Delete"))
    st.write(
        tr(
            "A deleted study stays in the recycle bin until you delete it permanently. If you delete a bundled study, "
            "it is replaced by a fresh copy."
        )
    )
    confirmation.render_confirm_button(
        tr("Move to the recycle bin"),
        tr('Move the study "{study}" to the recycle bin?', study=read_study_name(directory)),
        partial(_delete_selected_study, directory),
        f"delete-{directory.name}",
        icon=":material/delete:",
    )
    for deleted_study in list_deleted_studies():
        with st.container(horizontal=True, vertical_alignment="center"):
            deleted_at = f"{deleted_study.deleted_at:%Y-%m-%d %H:%M}"
            st.text(f"{deleted_study.name} · {deleted_at}", width="stretch")
            if st.button(
                tr("Restore from recycle bin"), f"back-{deleted_study.directory.name}", icon=":material/undo:"
            ):
                session.navigate_to("ingestion/study", restore_study(deleted_study))
            question = tr(
                'Permanently delete the study "{study}", which was moved to the recycle bin on {when}? Its photos, '
                "votes and models will be lost. This cannot be undone.",
                study=deleted_study.name,
                when=deleted_at,
            )
            purge = partial(purge_study, deleted_study)
            confirmation.render_confirm_button(
                tr("Delete permanently"), question, purge, f"end-{deleted_study.directory.name}"
            )


def render_recovery_panel(directory: Path) -> None:
    """Render the restore and delete controls for a study `directory` that cannot be opened."""
    with text.catch_input_errors():
        _render_restore_form()
    with text.catch_input_errors():
        _render_recycle_bin(directory)


def render_backup_panel(study: Study) -> None:
    left, right = st.columns(2)
    sections: list[tuple[DeltaGenerator, Callable[[], None]]] = [
        (left, partial(_render_backup_form, study)),
        (left, partial(_render_recycle_bin, study.directory)),
        (right, _render_restore_form),
        (right, partial(_render_rename_form, study)),
    ]
    for column, render_section in sections:
        with column.container(border=True), text.catch_input_errors():
            render_section()
