import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from streetsafe.spatial import aggregation


def simulate_streets(rng, street_count, mean_sample_count, spread=0.08, autocorrelation=0.0, trend=0.0):
    """Return sampled locations and each street's true score. Samples are 10 m apart, with lag-1 `autocorrelation`."""
    centres = rng.random((street_count, 2)) / 20
    true_scores = 0.5 + trend * np.sin(centres[:, 0] * 150) + rng.normal(0, spread, street_count)
    innovations = rng.normal(0, 0.1, (street_count, 20))
    innovations[:, 1:] *= np.sqrt(1 - autocorrelation**2)
    errors = lfilter([1], [1, -autocorrelation], innovations)
    street, step = np.nonzero(np.arange(20) <= rng.poisson(mean_sample_count - 1, (street_count, 1)))
    samples = pd.DataFrame(centres[street] + [31, 103.6], columns=["lat", "lon"])
    return samples.assign(unit=street, along=10.0 * step, score=true_scores[street] + errors[street, step]), true_scores


def compute_coverage(street_count, **settings):
    covered = []
    for seed in range(max(3, 500 // street_count)):
        samples, true_scores = simulate_streets(np.random.default_rng(seed), street_count, **settings)
        table = aggregation.estimate_unit_scores(samples)
        covered.append(((table["low"] <= true_scores) & (true_scores <= table["high"])).mean())
    return np.mean(covered)


@pytest.mark.slow
@pytest.mark.parametrize("street_count", [5, 20, 500])
@pytest.mark.parametrize(("mean_sample_count", "autocorrelation"), [(2, 0), (10, 0), (10, 0.8)])
def test_interval_coverage_is_90_to_98_percent(street_count, mean_sample_count, autocorrelation):
    assert (
        0.90
        <= compute_coverage(street_count, mean_sample_count=mean_sample_count, autocorrelation=autocorrelation)
        <= 0.98
    )


def test_interval_coverage_holds_under_spatial_correlation():
    assert 0.90 <= compute_coverage(500, mean_sample_count=3, spread=0.05, trend=0.1) <= 0.98


def test_estimates_have_lower_error_than_sample_means():
    samples, true_scores = simulate_streets(np.random.default_rng(0), 400, 2, trend=0.1)
    sample_means = samples.groupby("unit")["score"].mean()
    assert (aggregation.estimate_unit_scores(samples)["score"] - true_scores).std() < 0.9 * (
        sample_means - true_scores
    ).std()


@pytest.mark.parametrize("street_count", [1, 2, 5, 10])
def test_small_high_variance_sample_gives_wide_interval(street_count):
    scores = [0.43, 0.88, 0.5, 0.81, 0.55, 0.76, 0.6, 0.71, 0.64, 0.67]
    samples = pd.DataFrame({"unit": np.arange(10) * street_count // 10, "lat": 31.0, "lon": 103.6, "score": scores})
    table = aggregation.estimate_unit_scores(samples.assign(along=np.arange(10) * 20.0))
    assert (table["high"] - table["low"]).min() > 0.14


def test_single_outlier_does_not_rank_lowest():
    samples, _ = simulate_streets(np.random.default_rng(0), 200, 6, 0.06)
    unsafe_unit = samples["unit"].mode()[0]
    samples.loc[samples["unit"] == unsafe_unit, "score"] = 0.27
    samples.loc[len(samples)] = pd.Series({"lat": 31.02, "lon": 103.62, "unit": 200, "along": 0, "score": 0.12})
    table = aggregation.estimate_unit_scores(samples)
    assert table.at[unsafe_unit, "score"] < table.at[200, "score"]


@pytest.mark.slow
def test_lowest_rank_probability_is_calibrated():
    probabilities, is_lowest = [], []
    for seed in range(8):
        samples, true_scores = simulate_streets(np.random.default_rng(seed), 300, 6, autocorrelation=0.6)
        probabilities.extend(aggregation.compute_posterior(samples).estimate_bottom_k_probability(30))
        is_lowest.extend(true_scores <= np.sort(true_scores)[29])
    bands = (
        pd.DataFrame({"chance": probabilities, "worst": is_lowest})
        .groupby(np.digitize(probabilities, [0.1, 0.5]))
        .mean()
    )
    assert bands["chance"].to_numpy() == pytest.approx(bands["worst"].to_numpy(), abs=0.07)
