"""Storage of saved walks, each identified by a unique name."""

import pandas as pd
import shapely

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.spatial.walk_routes import WalkRoute
from streetsafe.storage import imports
from streetsafe.storage.database import Study


def read_walk_table(study: Study) -> pd.DataFrame:
    """Return `shape` (WGS 84) and `weighted` (prioritised in the programme), indexed by walk name."""
    walk_table = study.query_frame(
        "SELECT name, weight NOT NULL AS weighted, shape FROM shapes WHERE layer = 'walk' ORDER BY rowid"
    )
    walk_table = walk_table.astype({"weighted": bool}).set_index("name")
    return walk_table.assign(shape=shapely.from_wkb(walk_table["shape"].to_numpy(object)))


def add_walks(study: Study, routes: dict[str, WalkRoute]) -> None:
    """Store `routes` by name, as weighted. If any name already exists, raise `InputError` and store none."""
    with study.open_transaction("walks") as connection:
        for name in read_walk_table(study).index.intersection(list(routes)):
            raise InputError(
                Message('The study already has a walk named "{name}". Delete it, or choose another name.', name=name)
            )
        rows = [(name, route.wkb, study.import_id) for name, route in routes.items()]
        connection.executemany(
            "INSERT INTO shapes (layer, name, weight, shape, import) VALUES ('walk', ?, 1, ?, ?)", rows
        )


def _require_walk_exists(row_count: int, name: str) -> None:
    if not row_count:
        raise InputError(Message('The study has no walk named "{name}".', name=name))


def set_walk_weighted(study: Study, name: str, weighted: bool) -> None:
    """Set whether the stretches of the walk `name` have extra weight in the programme."""
    with study.open_transaction("walks") as connection:
        sql = "UPDATE shapes SET weight = ? WHERE layer = 'walk' AND name = ?"
        _require_walk_exists(connection.execute(sql, [1.0 if weighted else None, name]).rowcount, name)


def delete_walk(study: Study, name: str) -> None:
    with study.open_transaction("walks") as connection:
        _require_walk_exists(
            connection.execute("DELETE FROM shapes WHERE layer = 'walk' AND name = ?", [name]).rowcount, name
        )
        imports.delete_empty_imports(connection)
