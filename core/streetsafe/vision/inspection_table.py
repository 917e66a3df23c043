"""The inspections of many photos, as stacked arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.photo_features import Inspection


@dataclass(frozen=True)
class InspectionTable:
    """The stored fields of `Inspection`, each with a first axis that is aligned with `index`."""

    index: pd.Index
    logits: FloatArray
    peaks: FloatArray
    embeddings: FloatArray

    def select_rows(self, index: pd.Index) -> InspectionTable:
        """Return the inspections of those photos in `index` that have one."""
        is_selected = self.index.isin(index)
        if is_selected.all():
            return self
        return InspectionTable(**{name: values[is_selected] for name, values in vars(self).items()})


def stack_inspections(inspections: Mapping[Any, Inspection | None]) -> InspectionTable:
    """Return the table of `inspections`, indexed by their keys. None values are skipped."""
    present = {key: inspection for key, inspection in inspections.items() if inspection}
    return InspectionTable(
        pd.Index(list(present)),
        np.array([inspection.logits for inspection in present.values()]),
        np.array([inspection.peaks for inspection in present.values()]),
        np.array([inspection.embeddings for inspection in present.values()]),
    )


NO_INSPECTIONS = stack_inspections({})
