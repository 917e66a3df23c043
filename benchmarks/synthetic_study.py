"""Synthetic study of any size for benchmarks: Place Pulse's real features, repeated along a generated road grid."""

import numpy as np
import pandas as pd
import shapely

from streetsafe.photo_features import FEATURE_NAMES
from streetsafe.storage import feature_store, judgements, layers, provenance, registry
from streetsafe.storage.database import Study
from streetsafe.storage.sql_frames import to_sql_rows
from streetsafe.vision.detailed_network import compute_network_id

BLOCK_SIZE_DEGREES = 0.002


def generate_road_grid(grid_size: int) -> pd.DataFrame:
    """Return the 2 × `grid_size`² road segments of a square grid, with columns `name` and `shape`."""
    east, north = (
        axis.ravel() * BLOCK_SIZE_DEGREES for axis in np.meshgrid(np.arange(grid_size), np.arange(grid_size))
    )
    starts = np.column_stack([103.5 + east, 30.9 + north])
    lines = [np.stack([starts, starts + step], axis=1) for step in ([BLOCK_SIZE_DEGREES, 0], [0, BLOCK_SIZE_DEGREES])]
    names = [
        f"{prefix} {number}"
        for prefix, axis in (("Street", north), ("Avenue", east))
        for number in (axis / BLOCK_SIZE_DEGREES).round()
    ]
    return pd.DataFrame({"name": names, "shape": shapely.linestrings(np.concatenate(lines))})


def create_synthetic_study(photo_count: int) -> Study:
    """Create a study of `photo_count` photos with features and no files. The first 9,000 photos have labels."""
    source_study = registry.open_study("Place Pulse")
    study = registry.open_study(f"City {photo_count}", create=True)
    rng = np.random.default_rng(0)
    source_features = feature_store.read_features(source_study)
    segmenter_id = source_features["segmenter"].iloc[0]
    source_ids = np.resize(source_features.index, photo_count)
    roads = generate_road_grid(min(71, max(5, int(photo_count**0.5 / 3))))
    layers.store_layer(study, "roads", roads)
    points = shapely.line_interpolate_point(
        rng.choice(roads["shape"], photo_count), rng.random(photo_count), normalized=True
    )
    table = pd.DataFrame(shapely.get_coordinates(points), columns=["lon", "lat"])
    table = table.assign(
        name=[f"{n}.jpg" for n in range(photo_count)], digest=[rng.bytes(16).hex() for _ in range(photo_count)]
    )
    with study.open_transaction("photos") as connection:
        connection.executemany(
            "INSERT INTO photos (lon, lat, name, digest, status) VALUES (?, ?, ?, ?, 'accepted')",
            to_sql_rows(table, list(table)),
        )
        provenance.add_initial_provenance(connection)
    values = source_features.loc[source_ids, list(FEATURE_NAMES)].to_numpy()
    vectors = {
        name: feature_store.read_embeddings(source_study, name).loc[source_ids].to_numpy()
        for name in (segmenter_id, compute_network_id())
    }
    feature_store.store_feature_arrays(
        study,
        {photo_id: (segmenter_id, row) for photo_id, row in enumerate(values, 1)},
        {},
        [(name, photo_id, row) for name, matrix in vectors.items() for photo_id, row in enumerate(matrix, 1)],
    )
    labelled_count = min(photo_count, 9000)
    judgements.store_judgements(
        study,
        judgements.read_judgements(source_study)
        .loc[source_ids[:labelled_count]]
        .set_axis(table["name"][:labelled_count]),
    )
    return study
