"""Selection of the Place Pulse locations that may be used in training."""

from pathlib import Path

import pandas as pd


def read_place_pulse_ids(scores_path: Path) -> set[str]:
    """Return the ids in `scores_path`, except those known to be in Rio de Janeiro, which is never trained on."""
    table = pd.read_csv(scores_path)
    return set(table.loc[table["city"] != "RioDeJaneiro", "id"])
