"""The packages on the shared map, with their status and without their costs."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from streetsafe.i18n import gettext_noop, tr
from streetsafe.planning.default_rules import translate_label
from streetsafe.planning.progress_assessment import WITHDRAWN, WORK_STATUSES, combine_statuses
from streetsafe.plotting import maps, palette
from streetsafe.reports.report_data import ReportData
from streetsafe.reports.sections.map_figures import BACKGROUND_STRETCH_COLOUR, MAX_PIN_NUMBER

STATUS_COLOURS = {
    "not_started": palette.UNSAFE,
    "planned": palette.DISAGREEMENT_COLOURS["reported"],
    "under_way": palette.HIGHLIGHT,
    "done": palette.SAFE,
    WITHDRAWN: palette.FOREGROUND,
}
MAX_SHARED_PACKAGES = 500
_PROPOSAL_NOTES = {
    True: gettext_noop("Proposed, and not yet adopted."),
    False: gettext_noop("This programme is a draft."),
}
"""Keyed by `Programme.is_adoptable`."""


def _describe_proposed_packages(report_data: ReportData) -> pd.DataFrame:
    """Return the funded packages with the `title`, `status` and `stretches` that adopted ones have."""
    works = report_data.programme.funded_projects[["problem", "package", "stretch"]]
    groups = works.join(report_data.problems.set_index("problem")["status"], on="problem").groupby("package")
    packages = report_data.funded_packages
    return packages.assign(
        title=packages["package_name"],
        status=groups["status"].agg(combine_statuses),
        stretches=groups["stretch"].agg(list),
    )


def serialise_packages(report_data: ReportData, stretch_ids: pd.Index) -> dict[str, Any] | None:
    """Return the adopted packages or else the proposed ones, as `note`, `items`, `markers` and `colouring`.

    `stretch_ids` are the stretches on the map, into which an item's `stretchIndices` point. Return None if there is no
    package.
    """
    packages, note = report_data.loaders.load_adopted_packages(), tr("Adopted.")
    if packages is None:
        packages = _describe_proposed_packages(report_data)
        note = tr(_PROPOSAL_NOTES[report_data.programme.is_adoptable])
    if packages.empty:
        return None
    packages = packages.head(MAX_SHARED_PACKAGES)
    statuses = [status for status in STATUS_COLOURS if (packages["status"] == status).any()]
    classes = np.full(len(stretch_ids), len(statuses))
    items = []
    for row in packages.itertuples():
        current_ids = [report_data.stretches.successor_ids.get(stretch, stretch) for stretch in row.stretches]
        stretch_indices = np.flatnonzero(stretch_ids.isin(current_ids))
        # A stretch in several packages shows the least advanced status.
        classes[stretch_indices] = np.minimum(classes[stretch_indices], statuses.index(row.status))
        details = [tr(WORK_STATUSES[row.status]), row.measures, translate_label(row.department), str(row.year)]
        items.append(
            {
                "title": tr("Package {number}: {name}", number=row.Index, name=row.title),
                "details": " · ".join(filter(None, details)),
                "colour": STATUS_COLOURS[row.status],
                "stretchIndices": stretch_indices.tolist(),
                "bounds": list(maps.compute_shape_bounds(np.array([row.shape]))),
            }
        )
    numbered = packages[packages.index <= MAX_PIN_NUMBER]
    points = shapely.get_coordinates(shapely.point_on_surface(numbered["shape"].to_numpy()))
    markers = maps.build_marker_layer(
        pd.DataFrame(points, columns=["lon", "lat"]),
        list(map(str, numbered.index)),
        numbered["status"].map(STATUS_COLOURS).tolist(),
    )
    legend = [(STATUS_COLOURS[status], tr(WORK_STATUSES[status])) for status in statuses]
    legend.append((BACKGROUND_STRETCH_COLOUR, tr("In no package")))
    colouring = {"title": tr("Packages"), "entries": legend, "classes": classes.tolist()}
    return {"note": note, "items": items, "markers": markers, "colouring": colouring}
