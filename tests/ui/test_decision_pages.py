from playwright.sync_api import expect

from streetsafe.planning.problem_types import get_problem_title
from streetsafe.storage import problem_records
from tests.support.browser import click_table_row, select_option
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.processes import run_server, wait_until


def test_decision_applies_to_selected_row_after_sort_and_filter(planning_context, page):
    problems = planning_context.list_problems()
    key = min(problems.index, key=lambda key: get_problem_title(key[1]))
    with run_server("app", "--no-browser") as (url, _):
        page.goto(f"{url}/audit?study={planning_context.study.directory.name}")
        expect(page.get_by_test_id("glide-cell-2-0")).to_be_attached()
        click_table_row(page, -1)
        expect(page.get_by_test_id("glide-cell-2-0")).to_have_text(get_problem_title(key[1]))
        click_table_row(page, 0)
        expect(page.locator("strong")).to_have_text(
            f"{planning_context.stretches.format_title(key[0])} · {get_problem_title(key[1])}"
        )
        page.get_by_label("Note", exact=True).fill("Not a wall")
        page.get_by_role("button", name="Dismiss the problem").click()
        expect(page.get_by_text("Decision: Dismissed")).to_be_visible()
        select_option(page, "Problem", "Overhead cables")
        expect(page.locator("strong")).to_contain_text("Overhead cables")
        page.get_by_role("button", name="Confirm").click()
        wait_until(lambda: len(problem_records.read_problem_records(planning_context.study)) == 2)
    decided = planning_context.list_problems().query("decision != 'open'").sort_values("decision", ascending=False)
    assert decided.reset_index()[["stretch", "condition", "decision", "note"]].to_numpy().tolist() == [
        [*key, "dismissed", "Not a wall"],
        [*planning_context.find_first_problem("cables"), "confirmed", ""],
    ]


def test_form_preserves_concurrent_edits(planning_context):
    key = planning_context.list_problems().index[0]
    app = run_page(planning_context.study, "planning/audit")
    planning_context.update_problems(key, owner="Li")
    find_by_label(app.text_area, "Note").set_value("Mine")
    assert_no_errors(find_by_label(app.button, "Save").click().run())
    assert planning_context.list_problems().loc[key, ["owner", "note"]].tolist() == ["Li", "Mine"]
