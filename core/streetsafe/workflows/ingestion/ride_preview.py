"""Ride preview: sample frames located on the route, for verifying the camera's clock before an import."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from streetsafe.errors import Answers, InputError
from streetsafe.files import require_existing_path
from streetsafe.i18n import Message
from streetsafe.imagery.video.clips import raise_for_single_rejection
from streetsafe.plotting.route_preview import render_route_preview
from streetsafe.rides.frame_sampling import Ride, plan_ride, read_clip_set
from streetsafe.rides.preview_frames import build_route_lines, select_preview_frames
from streetsafe.rides.sampling_options import FrameSampling
from streetsafe.spatial.track_files import read_track
from streetsafe.spatial.track_formats import is_track_file
from streetsafe.storage import layers, registry
from streetsafe.workflows.ingestion.track_import import validate_utc_offset
from streetsafe.workflows.results.photo_scores import TABLE_WITH_CLIPS_MESSAGE


def render_ride_preview(
    study_name: str | None,
    source: Path,
    track: Path | None,
    datum: str,
    utc_offset: float | None,
    sampling: FrameSampling,
    answers: Answers,
) -> tuple[Image.Image, Ride]:
    """Return an image of the route with numbered preview frames, and the planned ride.

    If the study `study_name` exists, its roads are rendered as the background.
    """
    require_existing_path(source)
    validate_utc_offset(utc_offset)
    clip_set = read_clip_set([source])
    if not clip_set:
        raise InputError(Message("No MP4 or MOV clips were found in {source}.", source=source))
    if track and not is_track_file(track):
        raise InputError(Message(TABLE_WITH_CLIPS_MESSAGE))
    ride = plan_ride(clip_set, read_track(track, datum) if track else None, utc_offset, sampling, answers)
    if not ride.clips:
        first_clip_name = min(ride.refused)
        raise_for_single_rejection({first_clip_name: ride.refused[first_clip_name]}, *ride.notes)
    roads = np.empty(0, object)
    if study_name and registry.resolve_study_directory(study_name).exists():
        roads = layers.read_layer(registry.locate_study(study_name), "roads")["shape"].to_numpy()
    frame_table = pd.DataFrame(
        [
            (preview_frame.lat, preview_frame.lon, preview_frame.timecode, preview_frame.image)
            for preview_frame in select_preview_frames(ride)
        ],
        columns=["lat", "lon", "caption", "image"],
    )
    return render_route_preview(build_route_lines(ride), roads, frame_table), ride
