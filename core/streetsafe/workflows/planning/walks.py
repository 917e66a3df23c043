"""Loading of a study's walks with their score profiles."""

from streetsafe.planning.walk_profiles import Walk, compute_walk_profile
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.storage import walks
from streetsafe.storage.database import Study


def load_walks(study: Study, stretches: StretchScores) -> list[Walk]:
    """Return the study's walks, in the order in which they were saved."""
    stored = walks.read_walk_table(study)
    return [
        Walk(name, row["shape"], row["weighted"], compute_walk_profile(row["shape"], stretches))
        for name, row in stored.iterrows()
    ]
