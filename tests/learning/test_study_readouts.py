"""Recovery of planted rules by a study's readouts."""

import numpy as np
import pandas as pd

from streetsafe.learning.study_readouts import TAUGHT_BASE_LOGIT, fit_correction, fit_taught_readout

IS_IN_CLUSTER = pd.Series(np.arange(400) % 10 == 0)
EMBEDDINGS = pd.DataFrame(5 + np.random.default_rng(0).normal(size=(400, 16)) + 2.0 * IS_IN_CLUSTER.to_numpy()[:, None])


def test_taught_readout_generalises_from_thirty_labels():
    readout = fit_taught_readout(EMBEDDINGS, IS_IN_CLUSTER[:30])
    is_detected = TAUGHT_BASE_LOGIT + readout.compute_logits(EMBEDDINGS.to_numpy()) >= 0
    assert (is_detected == IS_IN_CLUSTER).mean() > 0.98


def test_correction_lowers_only_photos_like_the_dismissed():
    readout = fit_correction(EMBEDDINGS, ~IS_IN_CLUSTER[:150], 1.0)
    is_detected = 1.0 + readout.compute_logits(EMBEDDINGS.to_numpy()) >= 0
    assert (is_detected != IS_IN_CLUSTER).mean() > 0.98


def test_dismissals_raise_no_logit():
    dismissals = ~IS_IN_CLUSTER[IS_IN_CLUSTER]
    assert fit_correction(EMBEDDINGS, dismissals, 2.0).compute_logits(EMBEDDINGS.to_numpy()).max() < 0


def test_correction_is_negligible_where_labels_agree_with_model():
    labels = IS_IN_CLUSTER[:60]
    readout = fit_correction(EMBEDDINGS, labels, np.where(labels, 8.0, -8.0))
    assert np.abs(readout.compute_logits(EMBEDDINGS.to_numpy())).max() < 0.1


def test_fit_is_invariant_to_embedding_scale():
    logits = [
        fit_taught_readout(table, IS_IN_CLUSTER[:30]).compute_logits(table.to_numpy())
        for table in (EMBEDDINGS, 100 * EMBEDDINGS - 7)
    ]
    np.testing.assert_allclose(*logits, atol=1e-3)
