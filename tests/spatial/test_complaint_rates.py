import numpy as np
import pandas as pd
import pytest

from streetsafe.spatial import complaint_rates


def simulate_complaints(seed, ratio, population_effect=0.0, count=200):
    """Simulate `count` stretches with neighbourhood effects on scores and overdispersed complaint counts."""
    rng = np.random.default_rng(seed)
    lat, lon = rng.random((2, count))
    area = (lat * 5).astype(int) * 5 + (lon * 5).astype(int)
    score = 0.5 + rng.normal(0, 0.07, 25)[area] + rng.normal(0, 0.07, count)
    population = np.exp(5 - 5 * (score - 0.5) + rng.normal(0, 0.3, count))
    per_km = 10 * ratio ** ((0.5 - score) / 0.1) * (population / 150) ** population_effect
    clusters = rng.lognormal(0, 0.4, 25)[area] * rng.gamma(2, 0.5, count)
    table = pd.DataFrame({"lat": lat, "lon": lon, "score": score, "km": 0.15, "people": population * population_effect})
    return table.assign(records=rng.poisson(per_km * 0.15 * clusters))


@pytest.mark.slow
@pytest.mark.parametrize(("ratio", "population_effect"), [(1, 0), (1.6, 0), (1, 1)])
def test_interval_covers_true_rate_ratio(ratio, population_effect):
    estimates = [
        complaint_rates.estimate_rate_ratio(simulate_complaints(seed, ratio, population_effect)) for seed in range(40)
    ]
    assert np.mean([estimate.low <= ratio <= estimate.high for estimate in estimates]) >= 0.9
    assert np.median([estimate.value for estimate in estimates]) == pytest.approx(ratio, rel=0.08)


def test_unclustered_rate_has_poisson_interval():
    group_rates = complaint_rates.compute_group_rates(
        pd.DataFrame({"band": [0, 0, 1], "km": 1.0, "records": [5, 5, 0]}), ["band"]
    )
    assert group_rates[["per_km", "low", "high"]].to_numpy() == pytest.approx(
        np.array([[5, 2.398, 9.195], [0, 0, 3.689]]), abs=0.001
    )


def test_clustering_widens_interval():
    even, clustered = (
        complaint_rates.compute_group_rates(pd.DataFrame({"band": 0, "km": 1.0, "records": records}), ["band"]).iloc[0]
        for records in ([10] * 10, [100] + [0] * 9)
    )
    assert clustered["high"] > 3 * even["high"]


def detect_excess(table):
    return complaint_rates.detect_excess_counts(table["records"], table["km"] * table["records"].mean() / 0.15)


@pytest.mark.slow
def test_clustered_unrelated_records_keep_false_discovery_rate():
    """No stretch has a true excess, so the false discovery rate is the fraction of towns with any flag."""
    has_flag = [detect_excess(simulate_complaints(seed, 1)).any() for seed in range(150)]
    assert np.mean(has_flag) <= complaint_rates.FALSE_DISCOVERY_RATE


def test_excess_is_detected_despite_clustering():
    table = simulate_complaints(0, 1)
    table.loc[7, "records"] = 45
    assert np.flatnonzero(detect_excess(table)).tolist() == [7]
