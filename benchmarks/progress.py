"""False-positive rate, power and coverage of the progress report's estimate, on seeded simulated towns."""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from streetsafe.planning.comparison_streets import select_comparison_stretches
from streetsafe.planning.effect_estimation import estimate_effect

STREET_COUNT = 60
STRETCHES_PER_STREET = 5
PHOTOS_PER_STRETCH = 6
STREET_TYPES = np.array(["arterial", "local", "lane"])


@dataclass(frozen=True)
class TownScenario:
    """Noise and shifts are in log-odds of the score. `effect` is in score."""

    treated_count: int = 30
    pool_count: int = 30
    """The treated stretches are drawn from this many of the worst. With `treated_count`, no equal comparison exists."""
    site_check_weight: float = 0
    """The weight of the true level, as opposed to the photos, in the selection."""
    camera_shift: float = 0
    camera_contrast: float = 1
    season_shifts: tuple[float, float, float] = (0, 0, 0)
    """For each of `STREET_TYPES`."""
    effect: float = 0


NULL_SCENARIOS = {
    "30 of the worst 90 treated": TownScenario(pool_count=90),
    "worst 30 treated": TownScenario(),
    "worst 8 treated": TownScenario(8, 8),
    "worst 90 treated": TownScenario(90, 90),
    "worst 30, chosen on site": TownScenario(site_check_weight=0.5),
    "30 of the worst 90, chosen on site": TownScenario(pool_count=90, site_check_weight=0.5),
    "worst 30, camera scores higher": TownScenario(camera_shift=0.6),
    "worst 30, camera scores lower": TownScenario(camera_shift=-0.6),
    "worst 30, camera with less contrast": TownScenario(camera_contrast=0.6),
    "worst 30, season by street type": TownScenario(season_shifts=(0.1, 0.7, 0.3)),
}


def _simulate_visit(levels: np.ndarray, streets: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return log-odds, (stretches, photos), with noise per street, per stretch (heavy-tailed) and per photo."""
    visit_levels = levels + rng.normal(0, 0.15, STREET_COUNT)[streets] + 0.15 * rng.standard_t(4, len(levels))
    return visit_levels[:, None] + rng.normal(0, 0.5, (len(levels), PHOTOS_PER_STRETCH))


def simulate_town(scenario: TownScenario, seed: int) -> pd.DataFrame:
    """Return the observations of one town's treated and comparison stretches, as `estimate_effect` takes them."""
    rng = np.random.default_rng(seed)
    streets = np.arange(STREET_COUNT).repeat(STRETCHES_PER_STREET)
    type_indices = streets % len(STREET_TYPES)
    levels = 0.2 - 0.2 * type_indices + rng.normal(0, 0.4, STREET_COUNT)[streets] + rng.normal(0, 0.3, len(streets))
    before = _simulate_visit(levels, streets, rng)
    after = _simulate_visit(levels + rng.normal(0, 0.1, len(levels)), streets, rng)
    shifts = scenario.camera_shift + np.array(scenario.season_shifts)[type_indices, None]
    scores = expit(before).mean(axis=1)
    needs = scenario.site_check_weight * expit(levels) + (1 - scenario.site_check_weight) * scores
    treated_ids = rng.choice(np.argsort(needs)[: scenario.pool_count], scenario.treated_count, replace=False)
    is_treated = np.isin(np.arange(len(levels)), treated_ids)
    town = pd.DataFrame(
        {
            "street": streets,
            "street_type": STREET_TYPES[type_indices],
            "period": 0,
            "is_treated": is_treated,
            "score": scores,
            "before": scores,
            "after": expit(scenario.camera_contrast * after + shifts).mean(axis=1) + scenario.effect * is_treated,
        }
    )
    return town[is_treated | town.index.isin(select_comparison_stretches(town[is_treated], town[~is_treated]))]


def measure_scenario(scenario: TownScenario, town_count: int) -> pd.Series:
    """Return the share of towns with each verdict, and the coverage, bias and half-width of those with an estimate.

    `unadjusted_bias` is that of the plain difference in differences.
    """
    estimates = list(filter(None, (estimate_effect(simulate_town(scenario, seed)) for seed in range(town_count))))
    verdicts = [estimate.verdict for estimate in estimates]
    values, lows, highs = np.array([(item.effect.value, item.effect.low, item.effect.high) for item in estimates]).T
    differences = [
        item.summarise_group(is_treated=True)["change"] - item.summarise_group(is_treated=False)["change"]
        for item in estimates
    ]
    return pd.Series(
        {
            "improved": verdicts.count("improved") / town_count,
            "worsened": verdicts.count("worsened") / town_count,
            "no_estimate": 1 - len(estimates) / town_count,
            "coverage": np.mean((lows <= scenario.effect) & (scenario.effect <= highs)),
            "bias": values.mean() - scenario.effect,
            "unadjusted_bias": np.mean(differences) - scenario.effect,
            "half_width": np.mean(highs - lows) / 2,
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--towns", type=int, default=500, help="The number of towns per scenario.")
    town_count = parser.parse_args().towns
    planted_scenarios = {
        f"{name}, effect {effect}": replace(NULL_SCENARIOS[name], effect=effect)
        for name in list(NULL_SCENARIOS)[:3]
        for effect in (0.05, 0.1)
    }
    rows = {name: measure_scenario(item, town_count) for name, item in (NULL_SCENARIOS | planted_scenarios).items()}
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
