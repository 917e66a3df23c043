"""Map of a study that has planned points and no photos, beside the three ways to get photos."""

import numpy as np
import streamlit as st

from streetsafe.i18n import gettext_noop, tr
from streetsafe.plotting import maps, palette
from streetsafe.ui import map_panel, session
from streetsafe.ui.results import map_layout
from streetsafe.workflows.results.study_scores import get_example_note
from streetsafe.workflows.studies import Study

_PHOTO_SOURCES = {
    "own": (gettext_noop("Import a folder"), gettext_noop("Use photos or video clips that your office already has.")),
    "ride": (gettext_noop("Ride the streets"), gettext_noop("Film them with a phone or a dashcam. You need no key.")),
    "download": (
        gettext_noop("Download from Baidu"),
        gettext_noop("You need a paid key, and permission to store the images."),
    ),
}
"""Title and requirements of each source, by the section of the "Add photos" tab that it opens."""


def render_planned_points(study: Study) -> None:
    results = session.get_results(study)
    points = results.mappable_photos
    map_pane, side_panel = map_layout.create_panes("sources")
    with map_pane:
        map_panel.render_map(
            study,
            "planned-points",
            map_panel.get_photo_bounds(study),
            [maps.build_point_layer(points, np.zeros(len(points), int), [palette.FOREGROUND])],
            height="stretch",
            legend=maps.MapLegend(tr("Points"), [(palette.FOREGROUND, tr("No photo yet"))]),
        )
    with side_panel:
        st.header(tr("Points that need a photo: {count:,}", count=len(points)), anchor=False)
        if note := get_example_note(study, results):
            st.caption(note)
        st.subheader(tr("Three ways to get photos"), anchor=False)
        for section, (title, requirements) in _PHOTO_SOURCES.items():
            with st.container(border=True, gap="xsmall"):
                if st.button(tr(title), f"source-{section}", type="primary", width="stretch"):
                    session.navigate_to(f"ingestion/study?tab=photos&section={section}")
                st.caption(tr(requirements))
