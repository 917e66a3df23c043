import pandas as pd
from playwright.sync_api import expect

from streetsafe.ui.table_layout import fit_columns, limit_widths
from tests.support.browser import wait_for_map_render, wait_for_script_run
from tests.support.processes import run_server


def test_only_the_widest_columns_are_narrowed():
    assert limit_widths({"a": 500, "b": 60, "c": 300}, 500) == {"a": 220, "b": 60, "c": 220}
    assert limit_widths({"a": 100, "b": 60}, 500) == {"a": 100, "b": 60}


def test_chinese_text_gets_wider_column_and_labels_are_kept():
    config = fit_columns(pd.DataFrame({"a": ["abcd"], "b": ["人行横道"]}), column_config={"a": "A"})
    assert config["b"]["width"] > config["a"]["width"]
    assert config["a"]["label"] == "A"


def test_tables_fit_a_laptop_and_the_map_fits_a_phone(planning_context, page):
    planning_context.confirm_all_problems()
    page.set_viewport_size({"width": 1280, "height": 720})
    study_parameter = f"study={planning_context.study.directory.name}"
    with run_server("app", "--no-browser") as (url, _):
        for path in ("audit?", "audit?tab=stretches&", "programme?", "programme?tab=projects&", "programme?tab=rules&"):
            page.goto(f"{url}/{path}{study_parameter}")
            table = page.locator(".dvn-scroller").first
            expect(table).to_be_visible()
            wait_for_script_run(page)
            assert table.evaluate("table => table.scrollWidth - table.clientWidth") <= 1, path
        page.set_viewport_size({"width": 390, "height": 844})
        page.goto(f"{url}/?{study_parameter}")
        box = wait_for_map_render(page).locator(".leaflet-container").bounding_box()
    assert box["width"] > 350
    assert box["y"] < 130
