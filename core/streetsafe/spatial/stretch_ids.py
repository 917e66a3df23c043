"""Transfer of ids and custom names from stored stretches to the stretches that replace them.

A stored table is indexed by id and has `shape` (WGS 84), `own_name`, `retired` and `heir`, the id of the successor.
"""

import numpy as np
import pandas as pd
import shapely

from streetsafe.spatial import lines, stretch_geometry


def _match_stretches(stored: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return the `position` in `new` that replaces each of `stored`, and their Hausdorff `distance`, by id.

    A stretch with no replacement is omitted.
    """
    stored_lines = lines.project_to_mercator(stored["shape"].to_numpy())
    new_lines = new["line"].to_numpy()
    # Identical shapes match first, because a crossing street can be equally near to a stretch's midpoint.
    position_by_wkb = {wkb: position for position, wkb in enumerate(shapely.to_wkb(new["shape"].to_numpy()))}
    positions = np.array([position_by_wkb.get(wkb, -1) for wkb in shapely.to_wkb(stored["shape"].to_numpy())], int)
    is_changed = positions < 0
    positions[is_changed] = stretch_geometry.match_replacement_stretches(stored_lines[is_changed], new_lines)
    is_replaced = is_changed & (positions >= 0)
    distances = np.zeros(len(stored))
    distances[is_replaced] = shapely.hausdorff_distance(stored_lines[is_replaced], new_lines[positions[is_replaced]])
    return pd.DataFrame({"position": positions, "distance": distances}, stored.index)[positions >= 0]


def _assign_ids(stored: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return `new`, indexed by id, and the retired rows of `stored`.

    A new stretch gets the id of the nearest stretch that it replaces, preferring an active one, or else a new id.
    """
    matches = _match_stretches(stored, new).join(stored["retired"])
    inherited = matches.sort_values(["retired", "distance"]).drop_duplicates("position")
    ids = np.zeros(len(new), int)
    ids[inherited["position"]] = inherited.index
    ids[ids == 0] = max(stored.index, default=0) + 1 + np.arange((ids == 0).sum())
    successor_ids = pd.Series(ids[matches["position"]], matches.index, float)
    retired = stored.assign(retired=True, heir=successor_ids).drop(inherited.index)
    return pd.concat([new.drop(columns="line").set_axis(ids).assign(retired=False, heir=np.nan), retired])


def _inherit_custom_names(stored: pd.DataFrame, table: pd.DataFrame) -> pd.Series:
    """Return the custom name of each row of `table`. A stretch without one inherits that of a stretch it replaces."""
    names = stored["own_name"].reindex(table.index)
    named = stored.dropna(subset="own_name")
    is_active = ~table.loc[named.index, "retired"]
    # A restored stretch takes its name back from the successor that inherited it.
    restored = named[named["retired"] & is_active].dropna(subset="heir")
    is_inherited = names.reindex(restored["heir"]).to_numpy() == restored["own_name"].to_numpy()
    names = names.mask(names.index.isin(restored.loc[is_inherited, "heir"]))
    replaced = named[~named["retired"] & ~is_active]
    inherited_names = replaced["own_name"].groupby(table.loc[replaced.index, "heir"]).first()
    return names.fillna(inherited_names.reindex(table.index))


def transfer_stretch_ids(stored: pd.DataFrame, new: pd.DataFrame, archived: pd.DataFrame) -> pd.DataFrame:
    """Return the stored table in which `new`, from `build_stretches`, replaces the active rows of `stored`.

    `archived` holds the stretches that were last active for a restored road layer, whose ids take precedence. It is
    empty otherwise.
    """
    candidates = stored
    if len(archived):
        candidates = pd.concat([archived, stored.drop(archived.index).assign(retired=True)])
    table = _assign_ids(candidates, new).sort_index()
    return table.assign(own_name=_inherit_custom_names(stored, table))
