import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streetsafe.errors import InputError
from streetsafe.spatial.locations import read_points
from streetsafe.survey.vote_tables import read_labels
from streetsafe.tabular import tables
from tests.support.edge_case_files import TABLE_LOCATIONS
from tests.support.sheets import read_locations


@pytest.fixture(scope="module")
def csv_writer(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def write_table(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return write_table


@pytest.mark.parametrize(
    ("name", "datum"),
    [
        ("photos.csv", "wgs84"),
        ("photos-gbk.csv", "wgs84"),
        ("photos-semicolons.csv", "wgs84"),
        ("photos-empty-rows.xlsx", "wgs84"),
        ("photos-metres.csv", "EPSG:32648"),
        ("photos-bd09.csv", "bd09"),
    ],
)
def test_table_variants_give_same_points(edge_case_table_directory, name, datum):
    locations = read_locations(edge_case_table_directory / name, datum)
    assert locations.index.tolist() == TABLE_LOCATIONS.index.tolist()
    np.testing.assert_allclose(locations[["lat", "lon"]], TABLE_LOCATIONS, rtol=0, atol=5e-6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("photos-swapped.csv", "row 2: .*swapped"), ("photos-metres.csv", "such as EPSG")],
)
def test_invalid_coordinates_report_cause(edge_case_table_directory, name, cause):
    with pytest.raises(InputError, match=cause):
        read_locations(edge_case_table_directory / name)


@pytest.mark.slow
@given(
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "gbk", "utf-16"]),
    st.sampled_from([["photo", "lat", "lon"], ["照片", "纬度", "经度"], [" File Name", "Latitude (°N)", "LNG "]]),
    st.sampled_from([[], [["都江堰街景调查"], []]]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(".,"),
    st.floats(1, 80),
)
def test_csv_dialects_give_same_point(csv_writer, separator, encoding, header, title, newline, decimal, lat):
    text, row = io.StringIO(), ["幸福路, 东段.jpg", f"{lat:.3f}".replace(".", decimal), f"-103{decimal}5"]
    csv.writer(text, delimiter=separator, lineterminator=newline).writerows([*title, header, ["", "", ""], row])
    locations = read_locations(csv_writer(text.getvalue(), encoding))
    assert locations[["lat", "lon"]].T.to_dict("list") == {row[0]: [round(lat, 3), -103.5]}


def test_degrees_minutes_seconds_are_parsed(csv_writer):
    locations = read_locations(csv_writer("photo;lat;lon\na;30°59′24″S;东经103度37.2分\n"))
    assert locations.loc["a", ["lat", "lon"]].tolist() == pytest.approx([-30.99, 103.62])


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (
            ["2024/3/5", "2024年3月6日", "2024:03:07 10:00:00", "20240308"],
            ["2024-03-05", "2024-03-06", "2024-03-07", "2024-03-08"],
        ),
        (["05.03.2024", "25.03.2024"], ["2024-03-05", "2024-03-25"]),
        (["03/05/2024", "03/25/2024"], ["2024-03-05", "2024-03-25"]),
        (["45376"], ["2024-03-25"]),
        (["2017-03", "201704"], ["2017-03", "2017-04"]),
    ],
)
def test_date_formats_are_parsed(csv_writer, dates, expected):
    text = "photo,lat,lon,date\n" + "".join(f"{n},1,2,{date}\n" for n, date in enumerate(dates))
    assert read_locations(csv_writer(text))["taken"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("photo,lat,lon,date\na,1,2,01/02/2024\n", "day or the month"),
        ("photo,lat,lon\na,30,99,103,62\n", "row 2: this row has more cells"),
        ("photo,lat,lon\na,north,2\n", 'row 2: "north" is not a number'),
        ("photo,lat,lon\na,1,2\na,3,4\n", "row 3: a has a different position"),
        ("photo,lat,lon\na,1,\n", "only one of latitude and longitude"),
        ("photo,lat,lat,lon\na,1,2,3\n", "not clear which column"),
        ("photo,lat,lon\n", "no data"),
        ("", "needs a header"),
    ],
)
def test_invalid_table_is_rejected_with_cause(csv_writer, text, cause):
    with pytest.raises(InputError, match=cause):
        read_locations(csv_writer(text))


def test_labels_are_parsed_from_text_or_thresholded_at_mean(csv_writer):
    assert read_labels(csv_writer("照片,标签\na,安全\nb,UNSAFE\nc,\n")).safe_probabilities.to_dict() == {"a": 1, "b": 0}
    assert (read_labels(csv_writer("id,score\na,1\nb,4\nc,10\nTotal,15\n")).safe_probabilities > 0.5).tolist() == [
        False,
        False,
        True,
    ]


def test_formula_is_escaped_and_round_trips(csv_writer):
    text = tables.format_csv(pd.DataFrame({"photo": ["=1+1", "@x"], "lat": [-1.0, 1.0], "lon": [2.0, 2.0]}))
    assert text.splitlines()[1] == "'=1+1,-1.0,2.0"
    assert read_locations(csv_writer(text)).index.tolist() == ["=1+1", "@x"]


@pytest.mark.parametrize(
    ("rows", "weights"),
    [("30.99;103.6;1,234\n31;104;2,000,500", [1234, 2_000_500]), ("30,99;103,6;1.234\n31;104;1.000,5", [1234, 1000.5])],
)
def test_thousands_separator_is_inferred_from_other_cells(csv_writer, rows, weights):
    assert (
        read_points(csv_writer("lat;lon;population\n" + rows), "wgs84").table.parse_numbers("population").tolist()
        == weights
    )
    with pytest.raises(InputError, match="thousands separator or a decimal mark"):
        read_labels(csv_writer("photo;score\na;1,234\nb;2\n"))
