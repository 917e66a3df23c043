"""The shortlist: priority stretches, the worst single sites, and the stretches that need more photos."""

import pandas as pd

from streetsafe.planning.priority import compute_exposure
from streetsafe.planning.shortlist import Shortlist
from streetsafe.scoring import explanations
from streetsafe.scoring.lowest_scoring_photos import select_least_safe_photos
from streetsafe.scoring.spatial_unit_scores import format_negative_reasons
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.scoring.study_results import StudyResults
from streetsafe.scoring.tiers import SHORTLISTED_TIERS, TIERS
from streetsafe.storage.database import Study
from streetsafe.storage.layers import read_layer
from streetsafe.workflows.planning.problem_list import get_dismissed_terms, map_dismissed_terms_to_photos

TARGET_SPOT_SPACING_METRES = 25
"""A stretch with at least one spot per this distance benefits little from more photos."""


def _select_priority_stretches(
    study: Study, results: StudyResults, stretches: StretchScores, count: int
) -> pd.DataFrame:
    table = stretches.table[stretches.table["tier"].isin(SHORTLISTED_TIERS)]
    order = pd.DataFrame({"tier": pd.Index(list(TIERS)).get_indexer(table["tier"]), "rank": table["rank"]})
    table = table.loc[order.sort_values(["tier", "rank"]).index[:count]]
    stretch_by_photo = stretches.unit_by_photo[stretches.unit_by_photo.isin(table.index)]
    return table.assign(
        title=stretches.format_titles(table.index),
        reasons=format_negative_reasons(results, stretches, table.index, get_dismissed_terms(study, stretches)),
        exposure=compute_exposure(table["shape"], read_layer(study, "weights")),
        photo=results.photos.loc[stretch_by_photo.index, "score"].groupby(stretch_by_photo).idxmin(),
    )


def _select_worst_sites(study: Study, results: StudyResults, stretches: StretchScores, count: int) -> pd.DataFrame:
    photos = results.reliable_photos.loc[results.reliable_photos["verdict"] == "unsafe", ["score"]].join(
        stretches.unit_by_photo
    )
    is_on_expressway = photos["stretch"].map(stretches.table["street_type"]) == "expressway"
    photos = photos[~is_on_expressway].sort_values("score", kind="stable")
    one_per_stretch = photos.index[photos["stretch"].isna() | ~photos["stretch"].duplicated()]
    sites = select_least_safe_photos(results, one_per_stretch, count).join(stretches.unit_by_photo)
    titles = stretches.format_titles(pd.Index(sites["stretch"].dropna(), int))
    excluded_terms = map_dismissed_terms_to_photos(get_dismissed_terms(study, stretches), stretches, sites.index)
    return sites.assign(
        title=sites["stretch"].map(titles).astype("str").fillna(sites["name"]),
        reasons=explanations.format_negative_reasons(results, sites.index, excluded_terms),
    )


def _select_undersampled_stretches(stretches: StretchScores, count: int) -> pd.DataFrame:
    table = stretches.table[stretches.table["tier"].isin(["first", "next"])]
    table = table[(table["spots"] < table["length_m"] / TARGET_SPOT_SPACING_METRES) | (table["spots"] == 1)]
    variance = table["worst_tenth"] * (1 - table["worst_tenth"])
    table = table.loc[variance.nlargest(count).index]
    return table.assign(title=stretches.format_titles(table.index))


def build_shortlist(study: Study, results: StudyResults, stretches: StretchScores, count: int) -> Shortlist:
    """Return the shortlist, with at most `count` rows in each table."""
    return Shortlist(
        _select_priority_stretches(study, results, stretches, count),
        _select_worst_sites(study, results, stretches, count),
        _select_undersampled_stretches(stretches, count),
    )
