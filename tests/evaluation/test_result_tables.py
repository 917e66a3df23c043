import pytest

from streetsafe import i18n
from streetsafe.evaluation.result_tables import TABLE_DEFINITIONS, build_numeric_table, build_spreadsheet_table
from streetsafe.storage import registry


@pytest.fixture
def findings():
    return registry.open_study("Place Pulse").settings.evaluation


@pytest.mark.parametrize("table", TABLE_DEFINITIONS)
def test_spreadsheet_is_localised(findings, table, chinese_locale):
    sheet = build_spreadsheet_table(findings, table)
    assert {heading for heading in sheet if heading.isascii()} <= {"AUC", "F1"}
    sentences = [*sheet[i18n.tr("Description")], *sheet[i18n.tr("What it means")]]
    assert [text for text in sentences if text and text.isascii()] == []
    assert sheet["方法"].iloc[-1] == i18n.translate_message("Majority class", "zh")


@pytest.mark.parametrize("table", TABLE_DEFINITIONS)
def test_spreadsheet_values_match_numeric_table(findings, table):
    assert build_spreadsheet_table(findings, table).to_csv(header=False) == build_numeric_table(findings, table).to_csv(
        header=False
    )


def test_numeric_table_is_not_localised(findings, chinese_locale):
    table = build_numeric_table(findings, "table3")
    assert list(table)[:4] == ["method", "accuracy", "accuracy_low", "accuracy_high"]
    assert table["reading"].iloc[-1] == "worse"
