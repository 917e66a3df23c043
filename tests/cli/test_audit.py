import io

import pandas as pd
import pytest

from streetsafe import api
from tests.support.audited_streets import create_street, get_vertex


@pytest.mark.slow
def test_audit_commands_match_api_and_export(study, cli, tmp_path):
    create_street(study)
    assert cli("add-problem-type", study.name, "Vendors", "--item", "obstruction").status == 0
    assert cli("add-problem", study.name, "vendors", *get_vertex(50), "--metres", "30", "--severity", "3").status == 0
    assert cli("street-type", study.name, "lane", 1, 2).status == 0
    api.add_problem(study.name, "poor_lighting", *get_vertex(60), note="Dark")
    row = api.read_audit(study.name).set_index("stretch").loc[1]
    assert row[["street_type", "obstruction", "lighting", "lighting_source"]].tolist() == [
        "lane",
        "problem",
        "problem",
        "planner",
    ]
    printed = pd.read_csv(io.StringIO(cli("audit", study.name).out), index_col="Stretch number")
    assert printed.loc[1, ["Street type", "Lighting", "Lighting: source"]].tolist() == ["Lane", "Problem", "Planner"]
    added = api.read_study(study.name, "problems").query("source == 'planner'")
    assert added[["title", "metres", "severity"]].to_numpy().tolist() == [["Vendors", 30, 3], ["Poor lighting", 20, 3]]
    assert set(added.geom_type) == {"LineString"}
    assert cli("site-check", study.name, "--out", tmp_path / "route.gpx").status == 0
    assert "not within" in cli("add-problem", study.name, "cables", "-33.4", "-70.6").err
