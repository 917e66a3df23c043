"""The score profile of a walk as a PNG for print."""

import numpy as np
import pandas as pd

from streetsafe.plotting import palette
from streetsafe.plotting.canvas import Canvas

LEFT_MARGIN_MM = 9
RIGHT_MARGIN_MM = 6
TOP_MARGIN_MM = 2
BOTTOM_MARGIN_MM = 6
FONT_SIZE_MM = 2.6


def render_static_profile(profile: pd.DataFrame, width: float, height: float) -> bytes:
    """Return the PNG equivalent of `street_charts.plot_walk_profile`. `width` and `height` are in millimetres."""
    canvas = Canvas(width, height, "#ffffff")
    total_metres = profile["to_m"].max()

    def project_point(metres: float, score: float) -> np.typing.NDArray[np.float64]:
        return np.array(
            [
                LEFT_MARGIN_MM + metres / total_metres * (width - LEFT_MARGIN_MM - RIGHT_MARGIN_MM),
                TOP_MARGIN_MM + (1 - score) * (height - TOP_MARGIN_MM - BOTTOM_MARGIN_MM),
            ]
        )

    scale = palette.build_score_scale()
    colours = [*scale.colours, palette.NO_PHOTO]
    for segment, class_index in zip(
        profile.fillna({"score": 1}).itertuples(), scale.classify_values(profile["score"]), strict=True
    ):
        corners = [
            project_point(segment.from_m, 0),
            project_point(segment.from_m, segment.score),
            project_point(segment.to_m, segment.score),
            project_point(segment.to_m, 0),
        ]
        canvas.draw_polygon(np.array(corners), colours[class_index])
    for score in (0, 0.5, 1):
        canvas.draw_line(np.array([project_point(0, score), project_point(total_metres, score)]), palette.NO_DATA, 0.12)
        canvas.draw_text(project_point(0, score) - [4, 0], f"{score:.1f}", FONT_SIZE_MM, palette.FOREGROUND, None)
    for metres in np.linspace(0, total_metres, 5):
        canvas.draw_text(
            project_point(metres, 0) + np.array([0, 3]), f"{metres:,.0f}", FONT_SIZE_MM, palette.FOREGROUND, None
        )
    return canvas.encode_png()
