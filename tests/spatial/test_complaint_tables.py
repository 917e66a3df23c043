import pytest

from streetsafe.errors import AnswerRequiredError, InputError
from streetsafe.spatial import complaint_tables
from streetsafe.spatial.complaint_tables import filter_shared_points, read_complaints
from tests.support.sheets import write_csv, write_workbook

HEADER = "date,type,lat,lon"
VALID_ROWS = [f"2026-03-25,Lamp,30.{500 + index},114.4" for index in range(60)]


def read_first_record(path, answers=None):
    return read_complaints(path, "wgs84", answers=answers or {}).complaints.iloc[0].to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "2026年3月25日14时58分",
        "2026年03月25日 14:58:03",
        "2026年3月25日 下午2点58分",
        "2026年3月25日（星期三）",
        "2026年3月25号",
        "2026/3/25 下午 2:58:00",
        "2026-03-25 14时",
    ],
)
def test_chinese_date_with_time_is_parsed(tmp_path, text):
    assert read_first_record(write_csv(tmp_path, "受理时间,纬度,经度", f"{text},30.5,114.4"))["day"] == "2026-03-25"


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("open_dt,closed_dt", "2026-03-25 14:58:00,2026-04-03 14:58:00"),
        ("logged", "25/03/2026"),
        ("date,time", "2026-03-25,14:58"),
        ("日期,受理时间", ",2026-03-25"),
    ],
)
def test_date_column_is_found(tmp_path, header, cells):
    assert read_first_record(write_csv(tmp_path, f"{header},lat,lon", f"{cells},30.5,114.4"))["day"] == "2026-03-25"


@pytest.mark.parametrize("header", ["logged,solved", "受理时间,发生时间"])
def test_two_date_columns_raise_question(tmp_path, header):
    path = write_csv(tmp_path, f"{header},lat,lon", "2026-03-25,2026-04-03,30.5,114.4")
    with pytest.raises(AnswerRequiredError) as error:
        read_first_record(path)
    assert list(error.value.question.options) == header.split(",")
    assert read_first_record(path, {"column:date": header.split(",")[1]})["day"] == "2026-04-03"


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("location", "(30.5095,114.4007)"),
        ("坐标", "114.4007, 30.5095"),
        ("经纬度", "30.5095,114.4007"),
        ("the_geom", "POINT (114.4007 30.5095)"),
        ("Location 1", "1 Main St\nWuhan\n(30.5095, 114.4007)"),
    ],
)
def test_position_in_one_column_is_read(tmp_path, header, cell):
    path = write_csv(tmp_path, "Requests,", f"{header},type", f'"{cell}",Lamp', '"(,)",Lamp', '"(0,0)",Lamp')
    table = read_complaints(path, "wgs84")
    assert table.complaints[["lat", "lon"]].to_numpy().tolist() == [[30.5095, 114.4007]]
    assert (table.unlocated_count, table.preview.sources["coordinates"]) == (2, [header])


def test_ambiguous_coordinate_order_raises_question(tmp_path):
    path = write_csv(tmp_path, "type,location", 'Lamp,"(39.2904,-76.6122)"')
    with pytest.raises(AnswerRequiredError, match="comes first"):
        read_first_record(path)
    assert read_first_record(path, {"order": "lat-lon"})["lat"] == 39.2904


def test_merged_category_fills_rows_and_merged_record_counts_once(tmp_path):
    lines = ["类别,纬度,经度,备注", "路灯,30.5,114.4,a", ",30.6,114.4,b", ",,,c", "井盖,30.7,114.4,d"]
    path = write_workbook(tmp_path, {"A": lines}, merged_ranges=["A2:A4", "B3:B4", "C3:C4"])
    assert read_complaints(path, "wgs84").complaints["category"].tolist() == ["路灯", "路灯", "井盖"]


def test_few_invalid_rows_are_listed_and_skipped(tmp_path):
    invalid_rows = ["soon,Lamp,30.5,114.4", ",Lamp,north,114.4", ",Lamp,114.4,30.5", ",Lamp,30.5,", ",A,B,30.5,114.4"]
    table = read_complaints(write_csv(tmp_path, HEADER, *VALID_ROWS, *invalid_rows, ",a@b.cn,30,114"), "wgs84")
    assert (len(table.complaints), table.unlocated_count) == (60, 0)
    assert [str(message).split(":")[0] for message in table.skipped_rows] == [
        f"table.csv, row {row}" for row in range(62, 68)
    ]


def test_many_invalid_rows_refuse_table(tmp_path):
    with pytest.raises(InputError, match=r"row 62: latitude 114.4 .* 7 of the 67 rows"):
        read_complaints(write_csv(tmp_path, HEADER, *VALID_ROWS, *[",Lamp,114.4,30.5"] * 7), "wgs84")


def test_free_text_category_is_refused_for_one_phone_number(tmp_path):
    rows = [f",Caller {index} says it is dark,30.5,114.4" for index in range(60)]
    with pytest.raises(InputError, match="caller's own words"):
        read_complaints(write_csv(tmp_path, HEADER, *rows, ",Call 13912345678,30.5,114.4"), "wgs84")


def test_row_limit_is_stated(tmp_path, monkeypatch):
    monkeypatch.setattr(complaint_tables, "MAX_COMPLAINT_ROWS", 59)
    with pytest.raises(InputError, match="more than 59 rows"):
        read_complaints(write_csv(tmp_path, HEADER, *VALID_ROWS), "wgs84")


def test_shared_point_raises_question(tmp_path):
    path = write_csv(tmp_path, HEADER, *VALID_ROWS * 2, *[",Lamp,30.5239,114.3934"] * 34)
    complaints = read_complaints(path, "wgs84").complaints
    with pytest.raises(AnswerRequiredError, match=r"34 of the 154 .* latitude 30.5239, longitude 114.3934"):
        filter_shared_points(complaints, "a.csv", {})
    counts = [len(filter_shared_points(complaints, "a.csv", {"shared-points": option})) for option in ("omit", "keep")]
    assert counts == [120, 154]


def test_evenly_repeated_positions_raise_no_question(tmp_path):
    complaints = read_complaints(write_csv(tmp_path, HEADER, *VALID_ROWS * 10), "wgs84").complaints
    assert len(filter_shared_points(complaints, "a.csv", {})) == 600
