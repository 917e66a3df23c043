"""The input (`ReportContext`) and output (`ReportSection`) of a report section builder."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PureWindowsPath

import pandas as pd

from streetsafe.planning.beneficiaries import Beneficiaries, count_beneficiaries
from streetsafe.planning.programme_options import DESTINATION_LAYERS
from streetsafe.planning.shortlist import Shortlist
from streetsafe.reports.document import DocumentBlock
from streetsafe.reports.report_data import ReportData


@dataclass(frozen=True)
class ReportContext(ReportData):
    max_site_count: int
    """The maximum number of the least safe sites that are listed."""
    level: str | None
    """The level of the additional area overview: "hexagons", "districts" or None."""

    @cached_property
    def beneficiaries(self) -> Beneficiaries:
        layers = {name: self.loaders.read_layer(name) for name in [*DESTINATION_LAYERS, "weights"]}
        return count_beneficiaries(self.programme, self.stretches.table, layers)

    @cached_property
    def shortlist(self) -> Shortlist:
        return self.loaders.build_shortlist(self.max_site_count)

    @property
    def lists_stretches(self) -> bool:
        """Whether the sites are whole stretches. Otherwise they are the worst single photos."""
        return self.stretches.can_rank and not self.shortlist.table.empty

    @cached_property
    def sites(self) -> pd.DataFrame:
        """The least safe sites, numbered from 1.

        The columns are `title`, `score`, `reasons`, `lat`, `lon`, `photo` and `stretch`. A site with no position has
        neither `lat`, `lon` nor `stretch`.
        """
        if self.lists_stretches:
            table = self.shortlist.table.reset_index(names="stretch")
        else:
            table = self.shortlist.sites.reset_index(names="photo")
            # Omit the directory, which is private to the planner.
            file_names = table["name"].map(lambda name: PureWindowsPath(name).name)
            table["title"] = table["title"].where(table["stretch"].notna(), file_names)
        columns = ["title", "score", "reasons", "lat", "lon", "photo", "stretch"]
        return table[columns].astype({"stretch": "Int64"}).set_axis(range(1, len(table) + 1))


@dataclass(frozen=True)
class ReportSection:
    body: list[DocumentBlock] = field(default_factory=list)
    """The blocks that follow the section's heading and the planner's text."""
    annex: list[DocumentBlock] = field(default_factory=list)
    """Intervals for the technical annex. They must begin with a level 2 heading."""
