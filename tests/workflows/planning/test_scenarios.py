import pandas as pd
import pytest

from streetsafe.storage.study_settings import LegacyScenario
from streetsafe.workflows.planning import scenarios
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import legacy_studies, synthetic_photos

pytestmark = pytest.mark.slow


def build_scenario_table(study):
    return scenarios.build_scenario_table(study, compute_stretch_scores(study, compute_study_results(study)))


def test_legacy_scenario_is_readable(tmp_path):
    study = legacy_studies.open_fixture_study(legacy_studies.RELEASE_0_5_0, tmp_path)
    table = build_scenario_table(study)
    assert table["Scenario"].tolist() == list(study.settings.scenarios)
    assert "greenery covering" in table.at[0, "Changes"]


def test_scenario_location_derives_from_its_photos(study):
    synthetic_photos.populate_study(
        study, 3, labels=None, locations=pd.DataFrame({"lat": [31.0, 31.01, 31.02], "lon": 103.6})
    )
    with study.edit_settings() as settings:
        settings.scenarios = {
            "One": LegacyScenario("Area 164", [2], {"wire": 100}),
            "All": LegacyScenario("整个研究", [1, 2, 3], {"cars": 50}),
            "Gone": LegacyScenario("Area 3", [99], {"wall": 50}),
        }
    stretches = compute_stretch_scores(study, compute_study_results(study))
    assert build_scenario_table(study)["Where"].tolist() == [
        stretches.format_title(stretches.unit_by_photo[2]),
        "The whole study",
        "Its photos are no longer on the map.",
    ]
