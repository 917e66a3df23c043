"""Form that imports local or uploaded photos, zip files and video clips."""

from pathlib import Path

import numpy as np
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import Message, tr
from streetsafe.jobs import queue
from streetsafe.plotting import maps, palette
from streetsafe.rides.sampling_options import DEFAULT_FRAME_SAMPLING
from streetsafe.spatial.locations import read_location_table
from streetsafe.spatial.track_files import read_track
from streetsafe.spatial.track_formats import TRACK_SUFFIXES, is_track_file
from streetsafe.tabular import tables
from streetsafe.tabular.name_matching import CLIP_SUFFIXES, PHOTO_SUFFIXES
from streetsafe.tabular.previews import TablePreview
from streetsafe.ui import inputs, jobs, map_panel, session, table_preview, text
from streetsafe.ui.ingestion import clip_preview
from streetsafe.workflows.ingestion import study_creation
from streetsafe.workflows.studies import MAX_NAME_LENGTH, Study, is_example
from streetsafe.zip_archives import detect_zip_encoding

_COLUMNS = ("photo", "lat", "lon", "coordinates", "heading", "date")
_FORM_NAME = "import-form"
_SUBMITTED_JOB_KEY = "import-form-job"


def _select_location_columns(file: UploadedFile, datum: str, encoding: inputs.EncodingChoice) -> Answers | None:
    def read_preview(path: Path, answers: Answers) -> TablePreview:
        return read_location_table(path, datum, encoding.name, answers=answers).preview

    return table_preview.select_columns("positions", file, encoding, _COLUMNS, read_preview, datum)


def _render_location_preview(
    study: Study, file: UploadedFile, datum: str, encoding: inputs.EncodingChoice, answers: Answers
) -> bool:
    """Render the locations in the table or track `file` on a map, and return whether it is readable."""
    with text.catch_input_errors(), inputs.save_temporary_copy(file) as path, encoding.prompt_on_error():
        points = (
            read_track(path, datum)
            if is_track_file(path)
            else read_location_table(path, datum, encoding.name, answers=answers).locations
        )
        if len(points):
            map_layers = [maps.build_point_layer(points, np.zeros(len(points), int), [palette.FOREGROUND])]
            # Reusing the bounds for every datum keeps the viewport fixed, so that the datum shift is visible.
            bounds = st.session_state.setdefault(f"bounds-{file.file_id}", maps.compute_point_bounds(points))
            map_panel.render_map(study, "preview", bounds, map_layers, height=380)
            st.caption(
                tr(
                    "The points should be on roads. If they are all shifted in the same direction, choose another "
                    "coordinate system."
                )
            )
        return True
    return False


def _validate_zip_names(sources: list[Path | UploadedFile | None], encoding: inputs.EncodingChoice) -> bool:
    """Return whether the entry names of the zip files can be decoded. Checked here because a job cannot prompt."""
    with text.catch_input_errors(), encoding.prompt_on_error():
        for source in sources:
            is_file = source.is_file() if isinstance(source, Path) else source is not None
            if source and is_file and source.name.lower().endswith(".zip"):
                detect_zip_encoding(source, encoding.name)
        return True
    return False


def _build_job_inbox(files: list[UploadedFile]) -> tuple[dict[str, bytes], list[str]]:
    """Return the contents of `files` keyed by relative path in the job inbox, and the source paths to import."""
    contents: dict[str, bytes] = {}
    for index, file in enumerate(files):
        name = inputs.sanitise_file_name(file)
        needs_subdirectory = name.lower().endswith(".zip") or f"photos/{name}".casefold() in map(str.casefold, contents)
        contents[f"{index}/{name}" if needs_subdirectory else f"photos/{name}"] = file.getvalue()
    return contents, list(dict.fromkeys("photos" if path.startswith("photos/") else path for path in contents))


def _render_form(study: Study, form_key: str) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        new_study_name = (
            st.text_input(
                tr("Name of a new study"),
                placeholder=inputs.format_example(tr("My streets")),
                max_chars=MAX_NAME_LENGTH,
                key=f"{form_key}-study",
            )
            if is_example(study)
            else None
        )
        directory = inputs.prompt_path(
            tr("Folder, zip file or video clip on this computer"),
            placeholder=inputs.format_example(r"D:\Photos\Dujiangyan"),
            key=f"{form_key}-folder",
            help=tr("This is quicker than an upload, and has no limit on size. Use it for long clips."),
        )
        files = st.file_uploader(
            tr("Or upload photos, video clips or zip files"),
            [*PHOTO_SUFFIXES, *CLIP_SUFFIXES, ".zip"],
            accept_multiple_files=True,
            key=f"{form_key}-files",
        )
        help_text = tr(
            'You do not need this if the photos contain GPS positions. A table must have the columns "photo", "lat" '
            'and "lon". The column names can be in English or Chinese.'
        )
        locations_file = st.file_uploader(
            tr("Positions: a table or a GPS track (optional)"),
            [*tables.TABLE_SUFFIXES, *TRACK_SUFFIXES],
            help=help_text,
            key=f"{form_key}-table",
        )
        has_track = bool(locations_file and is_track_file(Path(locations_file.name)))
        datum = inputs.select_datum(f"{form_key}-datum") if locations_file else "wgs84"
        utc_offset = inputs.prompt_utc_offset(f"{form_key}-offset") if has_track else None
        footage = clip_preview.find_footage(directory, files)
        sampling = clip_preview.prompt_sampling(form_key, has_track=has_track) if footage else DEFAULT_FRAME_SAMPLING
        encoding = inputs.select_encoding(directory, locations_file, *files)
        is_readable = _validate_zip_names([directory, *files], encoding)
    answers: Answers | None = NO_ANSWERS
    with right:
        if locations_file and is_readable and not has_track:
            answers = _select_location_columns(locations_file, datum, encoding)
            is_readable = answers is not None
        if locations_file and answers is not None and is_readable and not (footage and has_track):
            is_readable = _render_location_preview(study, locations_file, datum, encoding, answers)
        if footage and is_readable:
            is_readable = False
            with text.catch_input_errors():
                choices = clip_preview.render_clip_preview(study, footage, locations_file, datum, utc_offset, sampling)
                if choices:
                    sampling, clip_answers = choices
                    answers = {**(answers or {}), **clip_answers}
                    is_readable = True
    can_import = is_readable and not jobs.is_running(study, "import")
    if left.button(tr("Import and score"), type="primary", disabled=not can_import):
        if not (directory or files or locations_file):
            raise InputError(Message("Enter a folder, or upload photos."))
        if directory and not directory.exists():
            raise InputError(Message("The photo or folder {source} was not found. Check the name.", source=directory))
        contents, sources = _build_job_inbox(files)
        sources += [str(directory)] if directory else []
        locations_path = f"table/{inputs.sanitise_file_name(locations_file)}" if locations_file else None
        if locations_file and locations_path:
            contents[locations_path] = locations_file.getvalue()
        target_study = study if new_study_name is None else study_creation.create_user_study(new_study_name)
        st.session_state[_SUBMITTED_JOB_KEY] = queue.start_job(
            target_study,
            "import",
            contents,
            sources=sources,
            locations=locations_path,
            datum=datum,
            utc_offset=utc_offset,
            encoding=encoding.name,
            answers=dict(answers or {}),
            sampling=sampling,
        )
        session.navigate_to("ingestion/study?tab=photos&section=own", target_study)


def _reset_after_success(study: Study) -> None:
    """Empty the form once its import has succeeded, so that the next import cannot reuse its locations file."""
    job = queue.get_latest_job(study, "import")
    if job and job == st.session_state.get(_SUBMITTED_JOB_KEY) and job.get_status().state == "done":
        del st.session_state[_SUBMITTED_JOB_KEY]
        inputs.reset_form(_FORM_NAME)


def render_import_form(study: Study) -> None:
    _reset_after_success(study)
    form_key = inputs.get_form_key(_FORM_NAME)
    # An import from an example opens a new study. If the import is refused, the form must still be filled in there.
    with session.use_key_scope(form_key):
        _render_form(study, form_key)
