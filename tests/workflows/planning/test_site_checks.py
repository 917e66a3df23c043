import io

import pandas as pd
import pyogrio
import pytest

from streetsafe.errors import InputError
from streetsafe.i18n import use_language
from streetsafe.reports.xlsx_writer import encode_workbook
from streetsafe.storage import problem_records
from streetsafe.workflows.planning import site_checks
from tests.support.audited_streets import create_street, diagnose_street, store_street

pytestmark = pytest.mark.slow

CONDITIONS = {"cables": range(1, 28), "sideways": range(1, 28)}
ANSWER, METRES, QUANTITY, SEVERITY, NOTE, LAT, _, REFERENCE = range(6, 14)


@pytest.fixture
def context(study):
    return diagnose_street(create_street(study), **CONDITIONS)


def render_file(context, suffix, count=10):
    visits = site_checks.list_site_visits(
        context.study, context.list_problems().reset_index(), context.stretches, count
    )
    return site_checks.render_site_check_file(context.study, context.results, visits, suffix)


def read_checklist(context):
    """Return the exported checklist, from west to east."""
    table = pd.read_excel(io.BytesIO(render_file(context, ".xlsx")), engine="calamine").astype(object)
    return table.sort_values(table.columns[LAT + 1])


def import_checklist(context, table, directory):
    (directory / "filled.xlsx").write_bytes(encode_workbook({"list": table}, ""))
    return site_checks.import_checklist(context.study, context.results, context.stretches, directory / "filled.xlsx")


@pytest.mark.parametrize(("language", "answers"), [("en", ["Yes", "no", "?"]), ("zh", ["是", "无", "不确定"])])
def test_filled_checklist_imports_idempotently(context, tmp_path, language, answers):
    context.update_problems((1, "cables"), note="Ask Li")
    with use_language(language):
        table = read_checklist(context)
    table.iloc[:, ANSWER] = answers
    table.iloc[0, [METRES, QUANTITY, SEVERITY, NOTE]] = [35, 2.5, 3, "=sagging"]
    for _ in range(2):
        summary = import_checklist(context, table, tmp_path)
    problems = context.list_problems().sort_index()
    assert str(summary.format_message()) == "Confirmed: 1. Dismissed: 1. Still to check: 1."
    assert problems["decision"].tolist() == ["confirmed", "dismissed", "open"]
    assert problems["site_check"].tolist() == ["", "", "unsure"]
    assert problems.iloc[0][["metres", "quantity", "severity", "note"]].tolist() == [35, 2.5, 3, "Ask Li\n=sagging"]


def test_checklist_applies_to_its_own_photos_after_roads_change(context, tmp_path):
    table = read_checklist(context)
    table.iloc[1, [ANSWER, METRES]] = ["yes", 100]
    store_street(context.study, start=-100)
    recut_context = diagnose_street(context.study, **CONDITIONS)
    import_checklist(recut_context, table, tmp_path)
    confirmed = recut_context.list_problems().query("decision == 'confirmed'")
    assert sorted(confirmed["photos"].sum()) == list(range(10, 19))
    assert confirmed["metres"].sum() == pytest.approx(100)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (ANSWER, "perhaps so", "not an answer"),
        (METRES, -4, "out of range"),
        (SEVERITY, 7, "not a severity"),
        (REFERENCE, "rubble-1", "has no problem"),
        (LAT, 40.1, "at this position"),
    ],
)
def test_invalid_row_is_named_and_nothing_is_stored(context, tmp_path, column, cell, message):
    table = read_checklist(context)
    table.iloc[:, ANSWER] = "yes"
    table.iloc[2, column] = cell
    with pytest.raises(InputError, match=f"row 4.*{message}"):
        import_checklist(context, table, tmp_path)
    assert problem_records.read_problem_records(context.study).empty


def test_unfilled_checklist_is_rejected(context, tmp_path):
    with pytest.raises(InputError, match="Nothing is filled in"):
        import_checklist(context, read_checklist(context), tmp_path)


def test_route_and_sheets_list_the_same_numbered_visits(context):
    waypoints = pyogrio.read_dataframe(render_file(context, ".gpx"), "waypoints")
    sheets = render_file(context, ".html").decode()
    assert waypoints.geometry.x.is_monotonic_increasing or waypoints.geometry.x.is_monotonic_decreasing
    assert [name in sheets for name in waypoints["name"]] == [True] * 3
    assert len(pyogrio.read_dataframe(render_file(context, ".gpx", count=2), "route_points")) == 2


@pytest.mark.parametrize("suffix", site_checks.SITE_CHECK_SUFFIXES)
def test_empty_list_exports(study, suffix):
    assert render_file(diagnose_street(create_street(study)), suffix)
