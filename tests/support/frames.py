"""The twelve fixture street photos, and a longer ride generated from them."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

FIXTURES_DIRECTORY = Path(__file__).parents[1] / "fixtures"
FRAMES_DIRECTORY = FIXTURES_DIRECTORY / "ride"
LOCATIONS_CSV = FRAMES_DIRECTORY / "photos.csv"
"""The frames' locations, in GCJ-02."""
FRAME_PATHS = sorted(FRAMES_DIRECTORY.glob("*.jpg"))
CROP_BOXES = [(0, 0, 480, 410), (0, 68, 400, 410), (120, 102, 480, 410)]
RIDE_PHOTO_COUNT = len(FRAME_PATHS) * len(CROP_BOXES) * 2


def write_ride_photos(directory):
    """Write `RIDE_PHOTO_COUNT` cropped and mirrored frames, and a photos.csv interpolated along the route."""
    names = []
    for frame_path in FRAME_PATHS:
        image = Image.open(frame_path)
        crops = [image.crop(box).resize(image.size) for box in CROP_BOXES]
        for index, view in enumerate([*crops, *map(ImageOps.mirror, crops)]):
            names.append(f"{frame_path.stem}_{index}.jpg")
            view.save(directory / names[-1], quality=90)
    route = pd.read_csv(LOCATIONS_CSV)
    steps = np.linspace(0, len(route) - 1, len(names))
    positions = {axis: np.interp(steps, route.index, route[axis]) for axis in ("lat", "lon")}
    pd.DataFrame({"photo": names, **positions}).to_csv(directory / "photos.csv", index=False)
    return directory
