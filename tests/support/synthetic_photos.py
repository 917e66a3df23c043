"""Synthetic photo features and labels with a known ground truth."""

import numpy as np
import pandas as pd
from scipy.special import expit

from streetsafe.learning.datasets import FeatureSet, LabelledDataset
from streetsafe.photo_features import FEATURE_NAMES, SEGMENTATION_CLASSES
from streetsafe.storage import feature_store, judgements, models, photos, provenance
from streetsafe.storage.sql_frames import to_sql_rows
from streetsafe.vision.variables import derive_variables


def generate_features(count, rng):
    concentrations = {
        "road": 5,
        "building": 4,
        "vegetation": 3,
        "sky": 4,
        "sidewalk": 1,
        "wall": 0.8,
        "fence": 0.6,
        "car": 1,
    }
    table = pd.DataFrame(
        rng.dirichlet([concentrations.get(name, 0.1) for name in SEGMENTATION_CLASSES], count),
        columns=SEGMENTATION_CLASSES,
    )
    image_statistics = {"entropy": rng.normal(7, 0.3, count), "saturation": rng.random(count) / 2}
    return table.assign(**image_statistics, cars=rng.poisson(2, count), people=rng.poisson(1, count))[
        list(FEATURE_NAMES)
    ]


def compute_true_log_odds(table):
    """Return the log-odds of "safe": 1.5 × greenery - 1.0 × wall, both standardised."""
    variables = derive_variables(table)
    z = (variables - variables.mean()) / variables.std()
    return 1.5 * z["greenery"] - 1.0 * z["wall"]


def generate_examples(count, seed=0, embedding_weight=0.0):
    """Return `count` labelled examples. `embedding_weight` is the coefficient of embedding dimension 0."""
    rng = np.random.default_rng(seed)
    table, embeddings = generate_features(count, rng), pd.DataFrame(rng.normal(size=(count, 16)))
    safe = pd.Series(
        rng.random(count) < expit(compute_true_log_odds(table) + embedding_weight * embeddings[0]), dtype=float
    )
    return LabelledDataset(FeatureSet(derive_variables(table), embeddings), safe, pd.Series(range(count)))


def populate_study(study, count, seed=0, *, labels="planted", locations=None):
    """Add `count` photos with features and no files to `study`. `labels` is "planted", "shuffled" or None."""
    rng, model = np.random.default_rng(seed), models.load_bundled_model("refined")
    table = generate_features(count, rng)
    if locations is None:
        locations = pd.DataFrame({"lat": 31 + rng.random(count) / 20, "lon": 103.6 + rng.random(count) / 20})
    rows = locations.assign(
        name=[f"{seed}-{n}.jpg" for n in range(count)], digest=[rng.bytes(16).hex() for _ in range(count)]
    )
    columns = ["name", "digest", *photos.LOCATION_COLUMNS]
    with study.open_transaction("photos") as connection:
        connection.executemany(
            f"INSERT INTO photos ({', '.join(columns)}, status) VALUES (?, ?, ?, ?, ?, ?, 'accepted')",
            to_sql_rows(rows, columns),
        )
        provenance.add_initial_provenance(connection)
    photo_ids = photos.read_photo_table(study).index[-count:].tolist()
    vectors = model.reward.embedding_term.centre + rng.normal(0, 0.02, (count, len(model.reward.embedding_term.centre)))
    feature_store.store_feature_arrays(
        study,
        {
            photo_id: (model.card.segmenter, values)
            for photo_id, values in zip(photo_ids, table.to_numpy(), strict=True)
        },
        {},
        [(model.card.embedding, photo_id, vector) for photo_id, vector in zip(photo_ids, vectors, strict=True)],
    )
    if models.get_model_history(study) == [models.compute_model_key(models.load_bundled_model("detailed"))]:
        models.set_initial_model(study, model)
    if labels:
        safe = (rng.random(count) < expit(compute_true_log_odds(table).to_numpy())).astype(float)
        judgements.store_judgements(
            study, pd.Series(rng.permutation(safe) if labels == "shuffled" else safe, rows["name"])
        )
    return study
