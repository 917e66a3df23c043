import pandas as pd
import pytest
import streamlit as st
from playwright.sync_api import expect

from streetsafe.planning.rules import MeasureRule
from streetsafe.storage import backups
from streetsafe.workflows.planning.rules import get_rules
from tests.support import legacy_studies
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.processes import run_server


def show_section(app, section, label="Tab"):
    assert_no_errors(find_by_label(app.main.button_group, label).set_value(section).run())


def test_bill_uses_budget_that_is_typed_but_not_entered(planning_context, page):
    planning_context.confirm_all_problems()
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/programme?study={planning_context.study.directory.name}")
        expect(page.get_by_text("Chosen because").first).to_be_visible()
        page.get_by_label("Budget", exact=True).fill("300万")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the bill of quantities").click()
        bill = pd.read_excel(download.value.path(), engine="calamine")
    assert bill["Cost (¥)"].iloc[-1] == planning_context.build_programme(3_000_000).cost > 1_000_000


def test_budget_is_saved_and_shows_error_below_forced_cost(planning_context):
    planning_context.update_problems(planning_context.find_first_problem("cables"), forced="in")
    app = run_page(planning_context.study, "planning/programme")
    find_by_label(app.text_input, "Budget").set_value("0.1万").run()
    assert planning_context.study.settings.budget == 1000
    assert "more than the budget" in app.error[0].value


def test_options_are_stored_and_compared(planning_context):
    app = run_page(planning_context.study, "planning/programme")
    show_section(app, "options")
    find_by_label(app.number_input, "Reserved share (%)").set_value(120).run()
    assert "120 is not a number from 0 to 100" in app.error[0].value
    assert_no_errors(find_by_label(app.number_input, "Fees (%)").set_value(12).run())
    show_section(app, "compare")
    find_by_label(app.text_input, "Name of the option").set_value("Low")
    assert_no_errors(find_by_label(app.button, "Save the current option").click().run())
    assert planning_context.study.settings.saved_programmes["Low"].options.fee_percent == 12
    assert list(app.dataframe[0].value) == ["Current", "“Low”"]


@pytest.mark.slow
def test_legacy_scenarios_are_listed():
    study = backups.restore_backup(legacy_studies.RELEASE_0_5_0 / "backup.zip")
    app = run_page(study, "planning/programme")
    show_section(app, "scenarios")
    assert app.dataframe[0].value["Scenario"].tolist() == list(study.settings.scenarios)


def test_incomplete_rule_is_rejected(planning_context, monkeypatch):
    original_editor = st.data_editor
    row = {"name": "Remove railings", "condition": None, "unit": "m", "unit_cost": 80, "street_types": ["lane"]}

    def append_row(*args, **options):
        return pd.concat(
            [original_editor(*args, **options).query("name != 'Remove railings'"), pd.DataFrame([row])],
            ignore_index=True,
        )

    monkeypatch.setattr(st, "data_editor", append_row)
    app = run_page(planning_context.study, "planning/programme")
    show_section(app, "rules")
    find_by_label(app.button, "Save").click().run()
    assert app.error[0].value.startswith("Choose the problem")
    row["condition"] = "railings"
    find_by_label(app.button, "Save").click().run()
    assert get_rules(planning_context.study)[-1] == MeasureRule(
        "Remove railings", "railings", "m", 1, 80, False, ("lane",)
    )


def test_unsaved_rule_edit_survives_section_change(planning_context, monkeypatch):
    original_editor = st.data_editor
    app = run_page(planning_context.study, "planning/programme", "zh")
    with monkeypatch.context() as patch:
        # AppTest cannot edit a data_editor, so patch its return value.
        patch.setattr(
            st,
            "data_editor",
            lambda *args, **options: original_editor(*args, **options).replace({"unit_cost": {1500: 900}}),
        )
        show_section(app, "rules", "标签页")
    for section in ("projects", "bill", "rules"):
        show_section(app, section, "标签页")
    assert_no_errors(find_by_label(app.button, "保存").click().run())
    (own_rule,) = (rule for rule in get_rules(planning_context.study) if not rule.placeholder)
    assert (own_rule.name, own_rule.unit_cost) == ("Plant street trees", 900)
