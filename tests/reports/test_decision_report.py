import io
import zipfile
from datetime import date

import pandas as pd
import pytest
import shapely

from streetsafe import api
from streetsafe.planning.costs import format_money
from streetsafe.planning.programme_options import ProgrammeOptions
from streetsafe.reports.document import HeadingBlock, TableBlock
from streetsafe.reports.html_writer import render_html
from streetsafe.reports.report_builder import build_report
from streetsafe.storage import layers
from streetsafe.workflows.planning.adoption import adopt_programme
from streetsafe.workflows.planning.programme import set_budget, set_programme_options
from streetsafe.workflows.reporting.documents import render_report_file
from tests.support import synthetic_streets
from tests.support.documents import extract_html_texts


def extract_text(report_data, language="en"):
    return " ".join(extract_html_texts(render_report_file(report_data, ".html", language, sites=1)))


def read_ledger(report_data):
    return pd.read_excel(io.BytesIO(render_report_file(report_data, ".xlsx", "en")), engine="calamine")


@pytest.mark.slow
def test_confirmed_programme_within_budget_is_recommended(update_problems, own_prices):
    report_data = update_problems(decision="confirmed")
    document = build_report(report_data, 1, None)
    assert document.watermark == ""
    text = " ".join(extract_html_texts(render_html(document)))
    assert f"Adopt the programme, approve {format_money(report_data.programme.cost, '¥')} for" in text
    assert f"Metres of street planted {report_data.problems['metres'].round().sum():.0f}" in text
    assert "draft" not in text.lower()
    assert "placeholder" not in text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("changes", "budget", "expected_task"),
    [
        ({"forced": "in"}, 1e6, "Not yet confirmed: 2 of 2."),
        ({"forced": "in", "decision": "confirmed"}, 777, "or drop some of the required projects"),
        ({"decision": "confirmed"}, 777, "Raise the budget of ¥777. The cheapest package costs"),
    ],
)
def test_unready_programme_is_draft_with_task(study, update_problems, own_prices, changes, budget, expected_task):
    set_budget(study, budget)
    report_data = update_problems(**changes)
    document = build_report(report_data, 1, None)
    text = " ".join(extract_html_texts(render_html(document)))
    assert expected_task in text
    assert "Adopt" not in text
    assert document.watermark == "Draft"


@pytest.mark.slow
def test_chinese_draft_gives_wan_and_does_not_repeat_placeholder_warning(update_problems):
    report_data = update_problems(decision="confirmed")
    text = extract_text(report_data, "zh")
    assert f"{report_data.programme.cost / 10_000:.2f} 万元" in text
    assert "¥" not in text
    assert text.count("占位价") == 2
    assert "建议暂不批复资金" in text


@pytest.mark.slow
def test_each_package_has_sheet_whose_total_is_its_cost(study, update_problems):
    update_problems(decision="confirmed")
    report_data = update_problems(1, forced="in")
    blocks = build_report(report_data, 1, None).blocks
    sheet_titles = [block.text for block in blocks if isinstance(block, HeadingBlock) and ": Street" in block.text]
    assert sheet_titles == ["Package 1: Street 0", "Package 2: Street 1"]
    totals = [block.rows[-1][-1] for block in blocks if isinstance(block, TableBlock) and block.has_total]
    programme = report_data.programme
    expected_amounts = [programme.cost, programme.cost, *programme.funded_packages["cost"]]
    assert totals == [format_money(amount, "¥") for amount in expected_amounts]


@pytest.mark.slow
def test_report_counts_schools_near_funded_work(study, update_problems):
    points = shapely.points(synthetic_streets.create_locations([90, 4590], 0)[["lon", "lat"]].to_numpy())
    layers.store_layer(study, "schools", pd.DataFrame({"name": ["Near", "Far"], "weight": 1.0, "shape": points}))
    layers.store_layer(study, "weights", pd.DataFrame({"name": "", "weight": [700.0, 50.0], "shape": points}))
    text = extract_text(update_problems(decision="confirmed"))
    assert "Schools with work on their approaches: 1 of 2." in text
    assert "Population within 300 m of the work: 700." in text


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".docx", ".xlsx"])
@pytest.mark.parametrize("edition", ["public", "internal"])
def test_only_internal_edition_has_owners_and_notes(update_problems, suffix, edition):
    report_data = update_problems(edition=edition, decision="confirmed", note="Call 138", owner="Ms Wang")
    with zipfile.ZipFile(io.BytesIO(render_report_file(report_data, suffix, "en", sites=1))) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert [text in content for text in (b"Call 138", b"Ms Wang")] == [edition == "internal"] * 2


@pytest.mark.slow
def test_ledger_has_department_deadline_and_status_of_finished_problem(update_problems):
    update_problems(decision="confirmed")
    ledger = read_ledger(update_problems(1, status="done", revisit="2031-05-01"))
    assert ledger[["Stretch", "Lead department", "Deadline", "Status"]].to_numpy().tolist() == [
        ["Street 1", "Parks and greening", f"{date.today().year}-12-31", "Not started"],
        ["Street 0", "Parks and greening", "2031-05-01", "Done"],
    ]


@pytest.mark.slow
def test_ledger_keeps_adopted_package_and_year(study, update_problems, own_prices):
    set_programme_options(study, ProgrammeOptions(first_year=2040))
    report_data = update_problems(decision="confirmed")
    adopt_programme(study, report_data.results, report_data.stretches, date.today())
    set_programme_options(study, ProgrammeOptions(first_year=2041))
    ledger = read_ledger(update_problems(1, status="done"))
    assert ledger[["Package as adopted", "Deadline"]].to_numpy().tolist() == [[1, "2040-12-31"]] * 2


@pytest.mark.slow
def test_own_texts_survive_and_can_be_deleted(study, ranked_report_data, cli, tmp_path):
    assert cli("report-text", study.name, "commissioner", "住建局").status == 0
    api.set_report_text(study.name, "decision", "First <b>\n\nSecond")
    api.set_report_text(study.name, "title", "Deleted title")
    api.set_report_text(study.name, "title", " ")
    api.report(study.name, tmp_path / "report.html", sites=1)
    texts = extract_html_texts((tmp_path / "report.html").read_bytes())
    assert texts[0] == f"How safe the streets feel: {study.name}"
    assert texts[texts.index("Commissioned by") + 1] == "住建局"
    assert texts[texts.index("Decision sheet") + 1 :][:2] == ["First <b>", "Second"]


@pytest.mark.parametrize(("name", "text"), [("preface", "Text"), ("author", "x" * 121)])
def test_invalid_own_text_is_rejected(study, name, text):
    with pytest.raises(api.InputError):
        api.set_report_text(study.name, name, text)
    assert study.settings.report_texts == {}


@pytest.mark.slow
def test_output_directory_receives_files_named_for_edition_and_language(study, ranked_report_data, cli, tmp_path):
    assert cli("report", study.name, "--out", tmp_path, "--edition", "internal", "--language", "zh").status == 0
    expected_names = {f"{study.file_stem}-{ending}" for ending in ("报告-内部版-zh.docx", "台账-内部版-zh.xlsx")}
    assert {path.name for path in tmp_path.iterdir()} == expected_names
