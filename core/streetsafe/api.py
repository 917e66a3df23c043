"""The public Python API. These names are stable; everything else in the package may change between releases."""

import os
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import geopandas
import pandas as pd
from PIL.Image import Image

from streetsafe import settings
from streetsafe.errors import AnswerRequiredError, InputError, require_one_of
from streetsafe.files import write_atomically
from streetsafe.i18n import LANGUAGES, Message, use_language
from streetsafe.planning.programme_messages import require_within_budget
from streetsafe.planning.progress_messages import list_findings, list_progress_notes
from streetsafe.planning.repeat_photos import list_repeat_spots
from streetsafe.planning.rules import build_rule_table
from streetsafe.planning.walk_profiles import build_profile_table
from streetsafe.reports.export_columns import add_point_geometry
from streetsafe.reports.programme_layers import build_project_layer
from streetsafe.rides.clip_sync import parse_sync_point
from streetsafe.rides.sampling_options import (
    CLIP_TIME_TOPICS,
    DEFAULT_FRAME_SPACING_METRES,
    FrameSampling,
    build_timing_answers,
)
from streetsafe.scoring.photo_search import DEFAULT_MATCH_COUNT, search_photos
from streetsafe.tabular.column_mapping import build_table_answers
from streetsafe.tabular.encodings import EncodingError
from streetsafe.tabular.name_matching import normalise_datum_name
from streetsafe.tabular.previews import TablePreview
from streetsafe.workflows.ingestion import table_import
from streetsafe.workflows.ingestion.complaint_import import import_complaints
from streetsafe.workflows.ingestion.coverage_gaps import DEFAULT_MAX_AGE_YEARS, export_gaps_gpx, load_coverage_gaps
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.ingestion.ride_preview import render_ride_preview
from streetsafe.workflows.planning import adoption, audit, catalogue_import, problem_edits
from streetsafe.workflows.planning.audit_documents import add_stretch_titles, get_photo_names
from streetsafe.workflows.planning.complaint_comparison import compare_study_complaints
from streetsafe.workflows.planning.problem_list import build_problem_list
from streetsafe.workflows.planning.programme import build_programme
from streetsafe.workflows.planning.progress_assessment import assess_progress
from streetsafe.workflows.planning.rules import get_rules
from streetsafe.workflows.planning.study_loading import load_planning_context
from streetsafe.workflows.planning.walks import load_walks
from streetsafe.workflows.queries import read_baseline
from streetsafe.workflows.reporting import documents, report_texts
from streetsafe.workflows.reporting.layer_export import build_layer_tables
from streetsafe.workflows.reporting.progress_report import render_progress_report
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.results.inspection import inspect_study
from streetsafe.workflows.results.photo_scores import score_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.studies import locate_study, open_study_for_import
from streetsafe.workflows.training.model_files import find_model

if TYPE_CHECKING:
    import folium

__all__ = [
    "EncodingError",
    "InputError",
    "add_problem",
    "adopt",
    "compare_records",
    "decide",
    "get_map",
    "import_catalogue",
    "import_records",
    "import_table",
    "import_video",
    "preview_video",
    "programme",
    "progress",
    "read_audit",
    "read_catalogue",
    "read_problems",
    "read_study",
    "read_walks",
    "report",
    "score",
    "search",
    "set_report_text",
    "set_street_type",
    "share",
    "where_to_photograph",
    "where_to_ride",
]
NameOrPath = str | os.PathLike[str]


def _to_geodataframe(table: pd.DataFrame) -> geopandas.GeoDataFrame:
    table = table.rename(columns={"shape": "geometry"}).reset_index(drop=True)
    return geopandas.GeoDataFrame(table, geometry="geometry", crs=4326)


def _emit_warnings(reasons_by_name: dict[str, str], notes: list[Message]) -> None:
    for message in [*(f"{name}: {reason}" for name, reason in reasons_by_name.items()), *notes]:
        warnings.warn(str(message), stacklevel=3)


def score(
    photos: NameOrPath,
    locations: NameOrPath | None = None,
    *,
    datum: str = "wgs84",
    model: NameOrPath | None = None,
    segmenter: NameOrPath | None = None,
    encoding: str | None = None,
    inspect: bool = False,
    columns: Mapping[str, str] | None = None,
    order: str | None = None,
) -> geopandas.GeoDataFrame:
    """Score a photo, clip, directory or zip file. Return the rows of `streetsafe score` as WGS 84 points.

    `locations` is a table of photo, lat and lon, in `datum`. A photo with no position has no geometry. A rejected photo
    has no score, and its rejection reason in the `problem` column. If `model` is None, the detailed model is used or,
    if it cannot be downloaded, the quick model, with a warning. With `inspect`, the conditions and the street type come
    from the inspection, which needs the detailed model. The scores are the same.

    `columns` and `order` apply to `locations`, as in `import_table`.

    Raises `InputError` if the input as a whole is invalid, and `EncodingError` if the text encoding of the table or of
    the zip member names is ambiguous: pass `encoding`, such as "gbk".
    """
    locations_path = Path(locations) if locations else None
    segmenter_name = os.fspath(segmenter) if segmenter else None
    selected_model = find_model(os.fspath(model)) if model else None
    photo_scores = score_photos(
        Path(photos),
        selected_model,
        locations_path,
        normalise_datum_name(datum),
        segmenter_name,
        encoding=encoding,
        inspect=inspect,
        answers=build_table_answers(columns, order=order),
    )
    _emit_warnings({}, photo_scores.notes)
    return _to_geodataframe(add_point_geometry(photo_scores.table))


def _convert_previews(previews: list[TablePreview], notes: list[Message]) -> pd.DataFrame:
    frame = pd.concat([preview.build_frame() for preview in previews])
    frame.attrs["notes"] = list(map(str, [*chain.from_iterable(preview.notes for preview in previews), *notes]))
    return frame[~frame.index.duplicated()]


def import_table(
    study: NameOrPath,
    table: NameOrPath,
    *,
    columns: Mapping[str, str] | None = None,
    order: str | None = None,
    datum: str = "wgs84",
    encoding: str | None = None,
    allow_far: bool = False,
    folder: str | None = None,
    votes: str | None = None,
) -> pd.DataFrame:
    """Import a table of positions, votes or labels. Return the `header` and `first_values` of each column read.

    `columns` names the header, the letter or "none" for a column, as in {"lat": "Y"}. `order` is "lat-lon" or
    "lon-lat", for positions in one column. The other arguments are the options of `streetsafe import`. Raises
    `InputError`, and stores nothing, if a question needs one of them.
    """
    answers = build_table_answers(columns, order=order, far="yes" if allow_far else None, folder=folder, votes=votes)
    with open_study_for_import(os.fspath(study)) as opened_study:
        summary = table_import.import_table(opened_study, Path(table), normalise_datum_name(datum), encoding, answers)
    _emit_warnings(summary.format_refusals(), [])
    return _convert_previews(summary.previews, summary.notes)


def import_records(
    study: NameOrPath,
    table: NameOrPath,
    *,
    columns: Mapping[str, str] | None = None,
    order: str | None = None,
    shared_points: str | None = None,
    datum: str = "wgs84",
    encoding: str | None = None,
    allow_far: bool = False,
) -> pd.DataFrame:
    """Import a table of residents' records, as `import_table` does other tables.

    `shared_points` is "omit" or "keep", for the records at a position that very many of them share.
    """
    answers = build_table_answers(columns, order=order, far="yes" if allow_far else None, shared_points=shared_points)
    with open_study_for_import(os.fspath(study)) as opened_study:
        import_result = import_complaints(opened_study, Path(table), normalise_datum_name(datum), encoding, answers)
    _emit_warnings({}, import_result.skipped_rows)
    return _convert_previews([import_result.preview], [import_result.headline, *import_result.notes])


def read_study(study: NameOrPath, layer: str = "photos") -> geopandas.GeoDataFrame:
    """Return one export layer of `study` (a name or a directory), as `streetsafe export` writes it.

    `layer` is "photos", "stretches", "streets", "segments", "hexagons", "districts", "hot_spots", "problems",
    "projects" or "packages".
    """
    opened_study = locate_study(os.fspath(study))
    return _to_geodataframe(
        build_layer_tables(opened_study, compute_study_results(opened_study), layer_name=layer)[layer]
    )


def get_map(study: NameOrPath, *, language: str = "en") -> folium.Map:
    """Return the map of a study's scored stretches, in "en" or "zh". A study without any is mapped as points.

    A notebook displays it, and its `save` method writes an .html file that needs no CDN.
    """
    # Importing folium would delay every program that needs no map.
    from streetsafe.workflows.results.study_map import build_study_map

    require_one_of(language, LANGUAGES)
    with use_language(language):
        return build_study_map(locate_study(os.fspath(study)))


@contextmanager
def _add_timing_hint() -> Iterator[None]:
    """Add the parameter that answers a question about a clip's timing to the exception, as a note."""
    try:
        yield
    except AnswerRequiredError as error:
        topic = error.question.topic
        if topic in (*CLIP_TIME_TOPICS, "speed", "sync_pass"):
            parameter = "clip_time" if topic in CLIP_TIME_TOPICS else topic
            error.add_note(f"Set {parameter} to one of these: {error.question.format_choices()}.")
        raise


def preview_video(
    clips: NameOrPath,
    locations: NameOrPath | None = None,
    *,
    shift: float | None = None,
    sync: str | None = None,
    sync_pass: int | None = None,
    speed: float | None = None,
    clip_time: str | None = None,
    utc_offset: float | None = None,
    datum: str = "wgs84",
    study: NameOrPath | None = None,
) -> Image:
    """Return an image of the route that `import_video` would use, with numbered frames and `study`'s roads."""
    track_path = Path(locations) if locations else None
    study_name = os.fspath(study) if study else None
    sampling = FrameSampling(shift=shift, speed=speed, sync=parse_sync_point(sync) if sync else None)
    answers = build_timing_answers(clip_time, sync_pass)
    with _add_timing_hint():
        preview_image, ride = render_ride_preview(
            study_name, Path(clips), track_path, normalise_datum_name(datum), utc_offset, sampling, answers
        )
    _emit_warnings(ride.refused, ride.notes)
    return preview_image


def import_video(
    study: NameOrPath,
    clips: NameOrPath,
    locations: NameOrPath | None = None,
    *,
    every: float = DEFAULT_FRAME_SPACING_METRES,
    shift: float | None = None,
    sync: str | None = None,
    sync_pass: int | None = None,
    speed: float | None = None,
    clip_time: str | None = None,
    utc_offset: float | None = None,
    datum: str = "wgs84",
    allow_far: bool = False,
) -> int:
    """Import and score one frame per `every` metres of `clips`. Return the number of new frames.

    `clips` is a clip or a directory. `study` is created if it does not exist. `locations` is a track in `datum`,
    for clips without embedded GPS. `shift` adds seconds to the camera clock, which is `utc_offset` hours ahead of UTC.
    `sync` is "[CLIP@]M:SS,LAT,LON", the position of one frame. `speed` is the real seconds per second of video.

    If a clip's start or speed is ambiguous, this raises `InputError` with a note that lists the values of `clip_time`,
    `speed` or `sync_pass` that answer it.
    """
    track_path = Path(locations) if locations else None
    answers = {**build_timing_answers(clip_time, sync_pass), **({"far": "yes"} if allow_far else {})}
    sampling = FrameSampling(every, shift, speed, parse_sync_point(sync) if sync else None)
    with _add_timing_hint(), open_study_for_import(os.fspath(study)) as opened_study:
        summary = import_and_analyse(
            opened_study,
            [Path(clips)],
            track_path,
            normalise_datum_name(datum),
            utc_offset,
            answers=answers,
            sampling=sampling,
        )
    inspect_study(opened_study)
    _emit_warnings(summary.set_aside | summary.refused, summary.notes)
    return summary.added


def where_to_ride(
    study: NameOrPath, *, older_than: float = DEFAULT_MAX_AGE_YEARS, gpx: NameOrPath | None = None
) -> geopandas.GeoDataFrame:
    """Return the stretches of `study` that have no photo, or only photos over `older_than` years old.

    If `gpx` is given, the stretches are also written to that GPX file, for navigation with a phone.
    """
    coverage_gaps = load_coverage_gaps(locate_study(os.fspath(study)), older_than)
    if gpx:
        with write_atomically(Path(gpx)) as temporary_path:
            temporary_path.write_bytes(export_gaps_gpx(coverage_gaps))
    _emit_warnings({}, coverage_gaps.notes)
    return _to_geodataframe(coverage_gaps.table.drop(columns="street"))


def read_audit(study: NameOrPath) -> geopandas.GeoDataFrame:
    """Return one row per stretch, least safe first, with its `street_type` and a column for each audit item.

    An item is "good", "problem" or "not_assessed". `<item>_source` is "model", "roads", "planner" or "".
    """
    opened_study, results, stretches = load_planning_context(os.fspath(study))
    table = add_stretch_titles(audit.load_audit(opened_study, results, stretches), stretches)
    return _to_geodataframe(table.rename(columns={"title": "name"}).join(stretches.table["shape"], on="stretch"))


def set_street_type(study: NameOrPath, stretches: int | Collection[int], street_type: str) -> None:
    """Correct `stretches` to "expressway", "arterial", "local" or "lane". An empty string removes the correction."""
    opened_study, _, stretch_scores = load_planning_context(os.fspath(study))
    stretch_ids = stretches if isinstance(stretches, Collection) else [stretches]
    audit.set_street_type(opened_study, stretch_scores, stretch_ids, street_type)


def read_problems(study: NameOrPath) -> geopandas.GeoDataFrame:
    """Return a study's problem list, with each problem's own line or point. `photos` holds lists of names."""
    opened_study, results, stretches = load_planning_context(os.fspath(study))
    problems = add_stretch_titles(build_problem_list(opened_study, results, stretches), stretches)
    table = problems.drop(columns=["judged_photos", "other_stretches"]).rename(columns={"title": "name"})
    return _to_geodataframe(table.assign(photos=get_photo_names(problems, results)))


def add_problem(
    study: NameOrPath,
    condition: str,
    lat: float,
    lon: float,
    *,
    metres: float | None = None,
    note: str = "",
    severity: int | None = None,
    quantity: float | None = None,
) -> None:
    """Add a confirmed problem of the type `condition` at `lat` and `lon` (WGS 84).

    `metres` is the length of street that it affects, by default 20. `severity` is 1 to 3, by default that of its type.
    `quantity` is measured, in the unit of its measure.
    """
    changes = {"metres": metres, "note": note, "severity": severity, "quantity": quantity}
    problem_edits.add_problem(*load_planning_context(os.fspath(study)), condition, [(lat, lon)], changes)


def decide(
    study: NameOrPath,
    stretch: int,
    condition: str,
    *,
    decision: str | None = None,
    note: str | None = None,
    owner: str | None = None,
    status: str | None = None,
    revisit: str | date | None = None,
    forced: str | None = None,
    measure: str | None = None,
) -> None:
    """Update the record of the problem identified by `stretch` and `condition`.

    An argument of None leaves its field unchanged, and an empty string clears it. `decision` is "open", "confirmed" or
    "dismissed", `status` is "not_started", "planned", "under_way" or "done", and `forced` is "in" or "out".
    """
    revisit_date = f"{revisit:%Y-%m-%d}" if isinstance(revisit, date) else revisit
    changes = {"decision": decision, "note": note, "owner": owner, "status": status, "revisit": revisit_date}
    changes |= {"forced": forced, "measure": measure}
    problem_edits.apply_decision(*load_planning_context(os.fspath(study)), (stretch, condition), changes)


def read_catalogue(study: NameOrPath) -> pd.DataFrame:
    """Return a study's rules, with a column for each field of `planning.rules.MeasureRule`."""
    return build_rule_table(get_rules(locate_study(os.fspath(study))))


def import_catalogue(
    study: NameOrPath,
    table: NameOrPath,
    *,
    replace: bool = False,
    currency: str | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    scale: float | None = None,
) -> pd.DataFrame:
    """Add the measures in the Excel or CSV file `table` to the rules, or with `replace` overwrite them.

    `columns` and the result are as in `import_table`. `scale` multiplies the amounts, whatever their header says.
    """
    opened_study = locate_study(os.fspath(study))
    import_result = catalogue_import.import_catalogue(
        opened_study,
        Path(table),
        encoding,
        replace_all=replace,
        currency=currency,
        answers=build_table_answers(columns, scale=scale),
    )
    if import_result.skipped_names:
        warnings.warn(" ".join(import_result.format_messages()), stacklevel=2)
    return _convert_previews([import_result.preview], [])


def programme(study: NameOrPath, budget: float | None = None) -> geopandas.GeoDataFrame:
    """Return every project of `study` with its geometry. `chosen` marks those that `budget` funds.

    `budget` defaults to the study's stored budget, which is not modified. Raises `InputError` if the projects that are
    forced in exceed it.
    """
    opened_study, results, stretches = load_planning_context(os.fspath(study))
    funded_programme = require_within_budget(build_programme(opened_study, results, stretches, budget))
    return _to_geodataframe(build_project_layer(funded_programme, results, stretches))


def adopt(study: NameOrPath, adopted: date | None = None) -> None:
    """Adopt the study's programme on `adopted`, by default today, and freeze a baseline.

    Raises `InputError` if the programme is empty, a draft or over its budget.
    """
    adoption.adopt_programme(*load_planning_context(os.fspath(study)), adopted)


def where_to_photograph(
    study: NameOrPath, *, adopted: date | None = None, gpx: NameOrPath | None = None
) -> geopandas.GeoDataFrame:
    """Return the spots to photograph again for the programme of `adopted`, by default the latest, and write `gpx`."""
    baseline = read_baseline(locate_study(os.fspath(study)), adopted)
    if gpx:
        with write_atomically(Path(gpx)) as temporary_path:
            temporary_path.write_bytes(adoption.export_spots_gpx(baseline))
    return _to_geodataframe(add_point_geometry(list_repeat_spots(baseline)))


def progress(
    study: NameOrPath, out: NameOrPath | None = None, *, adopted: date | None = None, language: str = "en"
) -> pd.DataFrame:
    """Return the targets of the programme of `adopted`, by default the latest, and write its report to `out`.

    `out` is a .docx or .html file in `language`. `attrs["effect"]` holds the `value`, `low` and `high` of the net
    change in score, or None if it cannot be measured. `attrs["findings"]` is a list of sentences.
    """
    opened_study, results, stretches = load_planning_context(os.fspath(study))
    assessment = assess_progress(opened_study, results, read_baseline(opened_study, adopted))
    if out:
        content = render_progress_report(opened_study, results, stretches, assessment, Path(out).suffix, language)
        with write_atomically(Path(out)) as temporary_path:
            temporary_path.write_bytes(content)
    _emit_warnings({}, list_progress_notes(assessment))
    table = assessment.build_target_table()
    table.attrs["effect"] = asdict(assessment.score_estimate.effect) if assessment.score_estimate else None
    table.attrs["findings"] = list(map(str, list_findings(assessment)))
    return table


def search(study: NameOrPath, words: str, count: int = DEFAULT_MATCH_COUNT) -> geopandas.GeoDataFrame:
    """Return the `count` photos that best match the query `words`, as `streetsafe search` rows in WGS 84.

    A condition name works with every model that has that condition. Any other query must be English, and requires the
    detailed model and the search model (`streetsafe get-model --search`).
    """
    return _to_geodataframe(
        add_point_geometry(search_photos(compute_study_results(locate_study(os.fspath(study))), words, count))
    )


def read_walks(study: NameOrPath) -> geopandas.GeoDataFrame:
    """Return one row per section of each saved walk, in order. A section with no photo has no score."""
    opened_study, _, stretches = load_planning_context(os.fspath(study))
    return _to_geodataframe(build_profile_table(load_walks(opened_study, stretches), stretches))


def compare_records(
    study: NameOrPath, categories: Collection[str] = (), since: date | None = None, until: date | None = None
) -> pd.DataFrame:
    """Return complaint records per kilometre by score band. `attrs["finding"]` states whether they agree."""
    requested_categories = [categories] if isinstance(categories, str) else categories
    comparison = compare_study_complaints(os.fspath(study), requested_categories, since, until)
    table = comparison.build_band_table()
    table.attrs["finding"] = comparison.format_finding()
    return table


def report(
    study: NameOrPath,
    out: NameOrPath,
    *,
    language: str = "en",
    sites: int = settings.DEFAULT_REPORT_SITES,
    level: str | None = None,
    edition: str = "public",
) -> None:
    """Write a study's report to a .docx or .html file, or its ledger to an .xlsx file, in "en" or "zh".

    If `out` is a directory, it receives the Word file and the ledger, named for their edition and language. The
    "internal" `edition` adds owners and notes. At most `sites` of the least safe sites are listed. A `level` of
    "hexagons" or "districts" adds an overview of those areas.
    """
    documents.write_report(locate_study(os.fspath(study)), Path(out), edition, language, sites, level)


def set_report_text(study: NameOrPath, name: str, text: str) -> None:
    """Store `text` for the report's cover field or section `name`, such as "author". An empty `text` deletes it."""
    report_texts.set_report_text(locate_study(os.fspath(study)), name, text)


def share(
    study: NameOrPath, out: NameOrPath, *, language: str = "en", photos: int | None = None, edition: str = "public"
) -> None:
    """Write a study's shared map to an .html file, with at most `photos` photos. Other options are as in `report`."""
    report_data = load_report_data(locate_study(os.fspath(study)), edition=edition)
    with write_atomically(Path(out)) as temporary_path:
        temporary_path.write_bytes(
            documents.render_shared_map_file(report_data, temporary_path.suffix, language, photos)
        )
