import io
import zipfile

import pandas as pd
import pytest

from streetsafe import api
from tests.support.sheets import write_csv

FORMULA = '=HYPERLINK("http://example.org")'


def test_decide_command_updates_problem_list_and_api(planning_context, cli):
    stretch, _ = planning_context.find_first_problem("cables")
    assert (
        cli(
            "decide", planning_context.study.name, stretch, "架空线缆", "--decision", "dismissed", "--note", FORMULA
        ).status
        == 0
    )
    dismissed_rows = pd.read_csv(io.StringIO(cli("problems", planning_context.study.name).out)).query(
        "Decision == 'Dismissed'"
    )
    assert dismissed_rows[["Stretch number", "Problem", "Note"]].to_numpy().tolist() == [
        [stretch, "Overhead cables", "'" + FORMULA]
    ]
    assert api.read_problems(planning_context.study.name).query("decision == 'dismissed'")["note"].tolist() == [FORMULA]


def test_bill_flags_placeholders_escapes_formulas_and_matches_api(planning_context, cli, tmp_path):
    planning_context.confirm_all_problems()
    prices = write_csv(tmp_path, "measure,problem,unit,cost", "=1+1,cables,m,100")
    assert cli("catalogue", planning_context.study.name, "--import", prices).status == 0
    output_path = tmp_path / "bill.xlsx"
    assert cli("programme", planning_context.study.name, "--budget", "5000万", "--out", output_path).status == 0
    sheets = pd.read_excel(output_path, sheet_name=None, engine="calamine")
    bill = sheets["Bill of quantities"].set_index("Proposed measure")
    assert bill.loc[["=1+1", "Plant street trees", "Total (draft)"], "Source of the cost"].tolist() == [
        "Own cost",
        "Placeholder",
        "Includes placeholders",
    ]
    assert b"<f>" not in zipfile.ZipFile(output_path).read("xl/worksheets/sheet1.xml")
    assert "associations" in sheets["about"].columns[0]
    selected_projects = api.programme(planning_context.study.name).query("chosen")
    assert sheets["Projects"]["Cost (¥)"].tolist() == selected_projects["cost"].tolist()
    assert set(sheets["Projects"]["Status of the programme"]) == {"Draft"}
    assert bill.at["Total (draft)", "Cost (¥)"] == pytest.approx(bill["Cost (¥)"].iloc[:-1].sum())
    assert bill.at["Total (draft)", "Cost (¥)"] == pytest.approx(sheets["Packages"]["Cost (¥)"].sum())


def test_budget_below_forced_cost_is_rejected_and_not_saved(planning_context, cli):
    api.decide(planning_context.study.name, *planning_context.find_first_problem("cables"), forced="in")
    result = cli("programme", planning_context.study.name, "--budget", "10")
    assert result.status == 2
    assert "more than the budget" in result.err
    assert planning_context.study.settings.budget == 1_000_000


@pytest.mark.slow
@pytest.mark.parametrize("command", ["problems", "programme"])
def test_commands_reject_study_without_photos(study, cli, command):
    assert "no scored photos with a position" in cli(command, study.name).err
