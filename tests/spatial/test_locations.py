import pytest

from streetsafe.errors import InputError
from streetsafe.spatial.locations import match_locations
from tests.support.sheets import read_locations, write_csv, write_workbook

RIO = [-22.9068, -43.1729]


def read_first_position(path, datum="wgs84"):
    return read_locations(path, datum)[["lat", "lon"]].iloc[0].tolist()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef", "22.9068,S,43.1729,W"),
        ("GPSLatitude,GPSLatitudeRef,GPSLongitude,GPSLongitudeRef", "-22.9068,South,43.1729 W,West"),
        ("GPSLatitude,GPSLongitude", '"22 deg 54\' 24.48"" S","43 deg 10\' 22.44"" W"'),
        ("EXIF:GPSLatitude,Composite:GPSLatitude,Composite:GPSLongitude", "22.9068,-22.9068,-43.1729"),
        ("GPSPosition", '"22 deg 54\' 24.48"" S, 43 deg 10\' 22.44"" W"'),
        ("GPSPosition", "-22.9068 -43.1729"),
        ("lat,lon", '"22,54.408S","43,10,22.44W"'),
        ("緯度,經度", "S 22 54 24.48,43:10:22.44 West"),
        ("WKT", "POINT (-43.1729 -22.9068)"),
        ("bd_lat,bd_lng,lat_wgs84,lng_wgs84", "1,2,-22.9068,-43.1729"),
        ("纬度(百度),经度(百度),纬度,经度", "1,2,-22.9068,-43.1729"),
    ],
)
def test_position_formats_are_parsed(tmp_path, header, row):
    assert read_first_position(write_csv(tmp_path, f"SourceFile,{header}", f"./a.jpg,{row}")) == pytest.approx(RIO)


@pytest.mark.parametrize(
    ("header", "row", "crs"),
    [
        ("northing,easting", "3430377,368200", "EPSG:4544"),
        ("X,Y", "368200,3430377", "EPSG:4544"),
        ("纵坐标,横坐标", "3430377,35368200", "EPSG:4544"),
        ("X(东),Y(北)", "35368200,3430377", "EPSG:4523"),
        ("北坐标,东坐标", "3 430 377,368 200", "EPSG:4523"),
        ("northing,easting", "3430377,18368200", "EPSG:4496"),
    ],
)
def test_projected_coordinates_are_transformed(tmp_path, header, row, crs):
    path = write_csv(tmp_path, f"photo,{header}", f"a,{row}")
    assert read_first_position(path, crs) == pytest.approx([30.99, 103.62], abs=0.01)


@pytest.mark.parametrize(
    ("header", "row", "datum", "cause"),
    [
        ("X,Y", "3429000,368200", "EPSG:32648", "X and Y swapped"),
        ("X,Y", "3429000,368200", "EPSG:4543", "X and Y swapped"),
        ("X坐标,Y坐标", "3429000,35368200", "EPSG:4523", "X and Y swapped"),
        ("X,Y", "38368200,3429000", "EPSG:4543", "outside the range"),
        ("X,Y", "486000,637000", "EPSG:2180", "north or east"),
        ("经度(BD09),纬度(BD09)", "103.6,31", "wgs84", "Choose bd09"),
        ("gcj02_lng,gcj02_lat", "103.6,31", "bd09", "Choose gcj02"),
        ("WGS84经度,WGS84纬度", "103.6,31", "gcj02", "Choose wgs84"),
        ("lon,lat,坐标系", "103.6,31,高德", "wgs84", "Choose gcj02"),
        ("lat,lat ref,lon", "-31,N,103", "wgs84", "contradicts"),
    ],
)
def test_ambiguous_or_inconsistent_position_is_rejected(tmp_path, header, row, datum, cause):
    with pytest.raises(InputError, match=cause):
        read_locations(write_csv(tmp_path, f"photo,{header}", f"a,{row}"), datum)


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        ("panoid,year,month,heading", "Abc,2020.0,5,90°", {"heading": 90, "taken": "2020-05"}),
        ("id,captured_at,compass_angle", "Abc,1709604000000,234.3", {"heading": 234.3, "taken": "2024-03-05"}),
        ("id,captured_at,computed_compass_angle", "Abc,1709604000,-10", {"heading": 350, "taken": "2024-03-05"}),
        ("id,shotDate,heading", "Abc,2023-03-06 02:29:12.000,178", {"heading": 178, "taken": "2023-03-06"}),
        (
            "FileName,DateTimeOriginal,GPSImgDirection",
            "Abc,2024:03:05 10:00:30,5",
            {"heading": 5, "taken": "2024-03-05"},
        ),
    ],
)
def test_third_party_column_names_are_recognised(tmp_path, header, row, expected):
    locations = read_locations(write_csv(tmp_path, f"{header},lat,lon", f"{row},31,103"))
    assert locations.loc["Abc", ["heading", "taken"]].to_dict() == expected


@pytest.mark.parametrize(
    ("rows", "photo_names", "expected"),
    [
        (["0,Gate", "1,Market"], ["0.jpg", "1.jpg"], ["0", "1"]),
        (["0,Gate", "1,Market"], ["gate.jpg", "market.jpg"], ["Gate", "Market"]),
        (["0,幸福路", "1,建设路"], [], ["0", "1"]),
        (["1,2.jpg", "2,3.jpg"], ["1.jpg", "2.jpg"], ["2.jpg", "3.jpg"]),
    ],
)
def test_identifier_column_is_selected_by_photo_matches(tmp_path, rows, photo_names, expected):
    path = write_csv(tmp_path, "id,name,lat,lon", *(f"{row},31,103" for row in rows))
    assert read_locations(path, photo_names=photo_names).index.tolist() == expected


@pytest.mark.parametrize(
    ("photo", "heading"),
    [("1_90.jpg", 90), ("a/1-h270.png", 270), ("1_103.62_30.99_180_0.jpg", 180), ("1_2.jpg", -1), ("1_left.jpg", -1)],
)
def test_photo_matches_point_by_filename_prefix(tmp_path, photo, heading):
    path = write_csv(tmp_path, "id,lat,lon", "1,30.99,103.62", "11,31,104")
    locations = match_locations(path, "wgs84", [photo], "").locations
    assert locations.loc[photo, ["lat", "heading"]].fillna(-1).tolist() == [30.99, heading]


def test_positions_are_read_from_all_visible_photo_sheets(tmp_path):
    sheets = {
        "Day 1": ["photo,lat,lon", "a,31,103"],
        "Day 2": ["Title", "经度,纬度,照片", "104,32,b"],
        "Empty": ["photo,lat,lon"],
        "Schools": ["name,lat,lon", "First school,33,105"],
        "Old": ["photo,lat,lon", "c,1,2"],
    }
    assert read_locations(write_workbook(tmp_path, sheets, ["Old"]))["lat"].to_dict() == {"a": 31, "b": 32}


def test_error_reports_sheet_and_row(tmp_path):
    sheets = {"One": ["photo,lat,lon", "a,31,103", "b,31,103"], "Two": ["photo,lat,lon", "a,32,103"]}
    with pytest.raises(InputError, match='sheet "Two", row 2: a has a different position'):
        read_locations(write_workbook(tmp_path, sheets))


def test_exact_filename_match_disables_prefix_match(tmp_path):
    locations = match_locations(
        write_csv(tmp_path, "photo,lat,lon", "a,31,103"), "wgs84", ["a.jpg", "a_1.jpg"], ""
    ).locations
    assert locations.index.tolist() == ["a.jpg"]


def test_time_only_value_is_not_parsed_as_date(tmp_path):
    assert read_locations(write_csv(tmp_path, "photo,lat,lon,拍摄时间", "a,31,103,10:30"))["taken"].isna().all()


def test_two_row_header_selects_columns_of_chosen_datum(tmp_path):
    path = write_csv(tmp_path, "照片,百度坐标,,WGS84,", ",经度,纬度,经度,纬度", "a,1,2,-43.1729,-22.9068")
    assert read_first_position(path) == RIO


def test_two_matching_id_columns_raise_question(tmp_path):
    path = write_csv(tmp_path, "id,point,lat,lon", "1,2,31,103", "2,1,32,103")
    with pytest.raises(InputError, match=r'not clear which column .* "id", "point"'):
        read_locations(path, photo_names=["1.jpg", "2.jpg"])
    locations = read_locations(path, photo_names=["1.jpg", "2.jpg"], answers={"column:photo": "point"})
    assert locations.at["2", "lat"] == 31
