"""Ingestion commands: import photos, video, tables and GIS files, plan sample points and download imagery."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from streetsafe.cli.import_history import report_partial_import
from streetsafe.cli.options import (
    AllowFarOption,
    ColumnsOption,
    DatumOption,
    EncodingOption,
    OrderOption,
    StudyArgument,
    build_answers,
    check_mutually_exclusive,
)
from streetsafe.cli.output import ProgressBar, print_warnings, validate_output_path, write_bytes, write_table
from streetsafe.errors import Answers, InputError
from streetsafe.files import write_atomically
from streetsafe.i18n import tr
from streetsafe.settings import API_KEY_ENV_VAR

if TYPE_CHECKING:
    from streetsafe.rides.sampling_options import FrameSampling


def _write_ride_preview(
    study: str,
    source: Path,
    track: Path | None,
    datum: str,
    utc_offset: float | None,
    sampling: FrameSampling,
    answers: Answers,
    output_path: Path,
) -> None:
    from streetsafe.workflows.ingestion.ride_preview import render_ride_preview

    validate_output_path(output_path, (".png", ".jpg"), source)
    preview_image, ride = render_ride_preview(study, source, track, datum, utc_offset, sampling, answers)
    with write_atomically(output_path) as temporary_path:
        preview_image.save(temporary_path)
    print_warnings(*(f"{name}: {cause}" for name, cause in ride.refused.items()), *ride.notes)
    print(
        f"{ride.format_headline()} Nothing was imported. "
        f"If the frames in {output_path} do not fit their places, use --sync or --shift."
    )


def run_import_command(
    study: StudyArgument,
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A photo, video clip, folder, zip file, table, track or GIS file.")
    ],
    locations: Annotated[
        Path | None,
        Option(metavar="TABLE", help="A table with the columns photo, lat and lon, or a GPX, TCX, FIT or KML track."),
    ] = None,
    datum: DatumOption = "wgs84",
    encoding: EncodingOption = None,
    utc_offset: Annotated[
        float | None,
        Option(metavar="HOURS", help="For a track: how many hours the camera's clock is ahead of UTC."),
    ] = None,
    every: Annotated[float, Option(metavar="METRES", help="For video: the distance between frames.")] = 20,
    shift: Annotated[
        float | None, Option(metavar="SECONDS", help="For video with a track: add this to the camera's time.")
    ] = None,
    sync: Annotated[
        str | None,
        Option(metavar="[CLIP@]M:SS,LAT,LON", help="For video with a track: where one frame was taken, in WGS 84."),
    ] = None,
    sync_pass: Annotated[
        int | None, Option(metavar="NUMBER", help="With --sync, if asked: which of the track's passes is meant.")
    ] = None,
    speed: Annotated[
        float | None,
        Option(metavar="FACTOR", help="For video with a track: 15 for a 15× time-lapse, or 0.25 for slow motion."),
    ] = None,
    clip_time: Annotated[
        Literal["start", "end", "follow", "spread", "skip"] | None,
        Option(help="For video with a track, if asked: how to read a clip's time."),
    ] = None,
    preview: Annotated[
        Path | None,
        Option(metavar="FILE.png", help="For video: import nothing, and draw the route with a few frames instead."),
    ] = None,
    layer: Annotated[
        Literal["area", "roads", "districts", "weights", "schools", "care_homes", "stops", "walk", "records"] | None,
        Option(help="Read SOURCE as this layer: a GIS file, a walk's track, or a table of residents' records."),
    ] = None,
    field: Annotated[
        str | None,
        Option(metavar="NAME", help='With --layer: the field that holds the names, weights or categories, or "none".'),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="With --layer walk: the name of the walk.")
    ] = None,
    allow_far: AllowFarOption = False,
    folder: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="For a table whose names fit several imported folders: that folder, or the number of its import.",
        ),
    ] = None,
    votes: Annotated[
        Literal["corrected", "separate"] | None,
        Option(help="For a table of votes that is similar to an earlier one: whether it replaces that table."),
    ] = None,
    columns: ColumnsOption = None,
    order: OrderOption = None,
    shared_points: Annotated[
        Literal["omit", "keep"] | None,
        Option(help="For records: what to do with those at a position that very many of them share."),
    ] = None,
) -> None:
    """Add photos, video, positions, votes or labels to a study.

    The study is created if it does not exist yet.
    """
    from streetsafe.rides.clip_sync import parse_sync_point
    from streetsafe.rides.sampling_options import FrameSampling, build_timing_answers
    from streetsafe.workflows.ingestion.complaint_import import import_complaints
    from streetsafe.workflows.ingestion.file_import import import_files
    from streetsafe.workflows.ingestion.layer_import import import_layer
    from streetsafe.workflows.ingestion.walk_import import import_walks
    from streetsafe.workflows.studies import open_study_for_import

    check_mutually_exclusive({"--preview": preview, "--layer": layer})
    sampling = FrameSampling(every, shift, speed, parse_sync_point(sync) if sync else None)
    timing_answers = build_timing_answers(clip_time, sync_pass)
    if preview:
        _write_ride_preview(study, source, locations, datum, utc_offset, sampling, timing_answers, preview)
        return
    if layer == "records" and field:
        columns = [f"category={field}", *(columns or [])]
    answers = build_answers(
        allow_far, columns, folder=folder, votes=votes, order=order, shared_points=shared_points, **timing_answers
    )
    with (
        open_study_for_import(study) as target_study,
        report_partial_import(target_study),
        ProgressBar() as progress_bar,
    ):
        if layer == "records":
            import_result = import_complaints(target_study, source, datum, encoding, answers)
            print_warnings(*import_result.preview.format_lines(), *import_result.notes)
            print(import_result.headline)
            return
        if layer == "walk":
            print(f"Saved: {', '.join(import_walks(target_study, source, datum, encoding, name, answers))}")
            return
        if layer:
            stored_layer = import_layer(target_study, layer, source, datum, encoding, field, answers)
            print_warnings(stored_layer.note)
            print(f"Stored {stored_layer.feature_count} features as the {layer} layer.")
            return
        summary = import_files(
            target_study, [source], locations, datum, utc_offset, progress_bar, encoding, answers, sampling
        )
    for table_preview in summary.previews:
        print_warnings(*table_preview.format_lines())
    rejection_reasons = summary.set_aside | summary.format_refusals()
    print_warnings(*(f"{photo}: {reason}" for photo, reason in rejection_reasons.items()), *summary.notes)
    print(summary.format_headline())


def run_plan_command(
    study: StudyArgument,
    place: Annotated[str | None, Option(metavar="NAME", help="Find the area by its name in OpenStreetMap.")] = None,
    boundary: Annotated[Path | None, Option(metavar="FILE", help="Read the area from this GIS file.")] = None,
    roads: Annotated[
        Path | None, Option(metavar="FILE", help="Read the roads from this GIS file instead of OpenStreetMap.")
    ] = None,
    grid: Annotated[
        bool, Option("--grid", help="Do not download roads. If the study has none, the points are placed on a grid.")
    ] = False,
    datum: DatumOption = "wgs84",
    encoding: EncodingOption = None,
    spacing: Annotated[float, Option(metavar="METRES", help="The distance between possible points.")] = 50,
    points: Annotated[int, Option(help="How many of the possible points to keep.")] = 522,
    allow_far: AllowFarOption = False,
) -> None:
    """Plan the points where photos are needed.

    The study is created if it does not exist yet.
    """
    check_mutually_exclusive({"--place": place, "--boundary": boundary})
    check_mutually_exclusive({"--roads": roads, "--grid": grid})
    from streetsafe.workflows.ingestion import sampling_plan
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study, create=True)
    area = place or boundary
    answers = build_answers(allow_far)
    print_warnings(
        *sampling_plan.set_area_and_roads(
            target_study, area, roads, datum, encoding, may_fetch=not grid, answers=answers
        )
    )
    point_plan = sampling_plan.plan_points(target_study, spacing, points)
    print(f"Planned {point_plan.planned} of {point_plan.possible} possible points. No photos have been downloaded yet.")


def run_download_command(
    study: StudyArgument,
    provider: Annotated[
        Literal["baidu", "mapillary", "panoramax"],
        Option(help=f"Where to get the photos. Put your key in the environment variable {API_KEY_ENV_VAR}."),
    ],
    may_store: Annotated[
        bool, Option("--may-store", help="Confirm that your agreement with Baidu allows you to store its images.")
    ] = False,
    rate: Annotated[float, Option(help="The number of requests per second.")] = 3,
    ask_again: Annotated[
        bool, Option("--ask-again", help="Also ask at the places where an earlier download found no photo.")
    ] = False,
) -> None:
    """Download and score a photo for each planned point."""
    from streetsafe.workflows.ingestion import downloads
    from streetsafe.workflows.results.inspection import inspect_study
    from streetsafe.workflows.studies import locate_study

    target_study = locate_study(study)
    api_key = os.environ.get(API_KEY_ENV_VAR, "")
    try:
        with ProgressBar() as progress_bar:
            result = downloads.download_photos(
                target_study, provider, api_key, rate, progress_bar, may_store=may_store, retry_misses=ask_again
            )
            inspect_study(target_study, progress_bar)
    except downloads.StorageNotConfirmedError as error:
        hint = tr("If you have permission, add --may-store to confirm it.")
        raise InputError(f"{downloads.format_download_cost(target_study, provider)} {error} {hint}") from error
    print_warnings(*result.notes)
    print(result.format_headline())
    if result.stopped:
        raise InputError(result.stopped)


def run_where_to_ride_command(
    study: StudyArgument,
    older_than: Annotated[float, Option(metavar="YEARS", help="The age from which a photo counts as old.")] = 3,
    get_roads: Annotated[
        bool, Option("--get-roads", help="If the study has no roads, download them from OpenStreetMap.")
    ] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .gpx file for a phone, or a .csv file, instead of printing.")
    ] = None,
) -> None:
    """List the stretches of road with no photo, or only old ones."""
    from streetsafe.planning.coverage_gaps import GAP_COLUMNS
    from streetsafe.tabular import tables
    from streetsafe.workflows.ingestion.coverage_gaps import export_gaps_gpx, load_coverage_gaps
    from streetsafe.workflows.ingestion.sampling_plan import set_area_and_roads
    from streetsafe.workflows.studies import locate_study

    validate_output_path(out, (".gpx", ".csv"))
    target_study = locate_study(study)
    print_warnings(*set_area_and_roads(target_study, None, None, may_fetch=get_roads))
    coverage_gaps = load_coverage_gaps(target_study, older_than)
    if out and out.suffix.lower() == ".gpx":
        write_bytes(export_gaps_gpx(coverage_gaps), out)
    else:
        write_table(tables.round_for_export(coverage_gaps.table[GAP_COLUMNS]), out)
    print_warnings(*coverage_gaps.notes, coverage_gaps.format_headline())


def run_after_dark_command(study: StudyArgument) -> None:
    """Copy a study's night photos to a study of their own.

    There you can survey them and train a night model. They get no scores until then.
    """
    from streetsafe.workflows.ingestion.night_study import copy_night_photos
    from streetsafe.workflows.studies import locate_study

    with ProgressBar() as progress_bar:
        print(copy_night_photos(locate_study(study), progress_bar).format_headline())
