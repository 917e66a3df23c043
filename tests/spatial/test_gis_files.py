import shutil
from pathlib import Path

import geopandas
import pyproj
import pytest
import shapely

from streetsafe.errors import AnswerRequiredError, InputError
from streetsafe.spatial import road_checks
from streetsafe.spatial.attribute_fields import detect_name_field, read_names
from streetsafe.spatial.gis_files import read_shapes

SQUARE = shapely.box(103.6, 31.0, 103.62, 31.02)
ROAD = shapely.LineString([(114.4, 30.5), (114.402, 30.503)])


def test_gbk_shapefile_is_read_without_code_page(edge_case_table_directory):
    roads = read_shapes(edge_case_table_directory / "roads-gbk.zip", ["lines"])
    metres = roads.shapes.map(pyproj.Geod(ellps="WGS84").geometry_length)
    assert dict(zip(roads.table.cells["名称"], metres, strict=True)) == pytest.approx(
        {"幸福路": 551, "建设路": 638}, rel=0.005
    )


@pytest.mark.parametrize(("suffix", "crs"), [(".geojson", 4326), (".gpkg", 32648), (".kml", 4326), (".shp.zip", 32648)])
def test_boundary_is_read_from_each_format(tmp_path, suffix, crs):
    path = tmp_path / f"区{suffix}"
    driver = {".kml": "KML", ".shp.zip": "ESRI Shapefile"}.get(suffix)
    geopandas.GeoDataFrame({"name": ["灌口"]}, geometry=[SQUARE], crs=4326).to_crs(crs).to_file(path, driver=driver)
    boundary = read_shapes(path, ["polygons"])
    assert read_names(boundary.table, detect_name_field(boundary.table)).tolist() == ["灌口"]
    assert boundary.shapes[1].bounds == pytest.approx(SQUARE.bounds)
    with pytest.raises(InputError, match="no lines"):
        read_shapes(path, ["lines"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (shapely.to_geojson(shapely.box(31, 103, 32, 104)), "swapped"),
        (shapely.to_geojson(shapely.box(368e3, 3429e3, 369e3, 3430e3)), "Enter the coordinate system"),
        ("not a map", "cannot be read"),
    ],
)
def test_invalid_boundary_reports_cause(tmp_path, content, cause):
    (tmp_path / "area.geojson").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_shapes(tmp_path / "area.geojson", ["polygons"])


def test_datum_is_applied_to_boundary(tmp_path):
    path = tmp_path / "boundary.geojson"
    path.write_text(shapely.to_geojson(SQUARE))
    unshifted, shifted = (read_shapes(path, ["polygons"], datum).shapes[1].centroid for datum in ("wgs84", "gcj02"))
    metres = pyproj.Geod(ellps="WGS84").line_length([unshifted.x, shifted.x], [unshifted.y, shifted.y])
    assert metres == pytest.approx(347, abs=40)


def write_lines(path, lines, crs=4547, **options):
    geopandas.GeoSeries(lines, crs=4326).to_crs(crs).to_file(path, **options)
    return path


@pytest.mark.slow
def test_file_geodatabase_is_read_as_directory_and_zip(tmp_path):
    directory = write_lines(tmp_path / "道路.gdb", [ROAD], driver="OpenFileGDB")
    archive = Path(shutil.make_archive(directory, "zip", tmp_path, directory.name))
    for path in (directory, archive):
        assert read_shapes(path, ["lines"]).shapes[1].bounds == pytest.approx(ROAD.bounds)


@pytest.mark.slow
def test_drawing_needs_stated_coordinate_system(tmp_path):
    block = shapely.box(114.4, 30.5, 114.41, 30.51)
    path = write_lines(tmp_path / "roads.dxf", [ROAD, shapely.LineString(block.exterior)])
    with pytest.raises(InputError, match="is a drawing"):
        read_shapes(path, ["lines"])
    assert read_shapes(path, ["lines"], "EPSG:4547").shapes[1].bounds == pytest.approx(ROAD.bounds)
    assert read_shapes(path, ["polygons"], "EPSG:4547").shapes[1].bounds == pytest.approx(block.bounds)


@pytest.mark.parametrize("crs", [4326, 4547])
def test_line_vertex_at_origin_is_removed(tmp_path, crs):
    start, end = geopandas.GeoSeries([ROAD], crs=4326).to_crs(crs)[0].coords
    geopandas.GeoSeries([shapely.LineString([start, (0, 0), end])], crs=crs).to_file(tmp_path / "roads.gpkg")
    roads = read_shapes(tmp_path / "roads.gpkg", ["lines"])
    assert roads.shapes[1].bounds == pytest.approx(ROAD.bounds)
    assert "0, 0 was removed: 1." in str(roads.notes[0])


def test_road_with_distant_vertex_raises_question():
    roads = geopandas.GeoSeries([ROAD, shapely.LineString([(114.4, 30.5), (114.4, 3.05)])], [1, 2])
    with pytest.raises(AnswerRequiredError, match=r"Feature 2 of roads\.gpkg jumps 3,0"):
        road_checks.check_roads(roads, "roads.gpkg", {})
    road_checks.check_roads(roads, "roads.gpkg", {"far": "yes"})


def test_road_limit_is_stated(monkeypatch):
    monkeypatch.setattr(road_checks, "MAX_ROAD_COUNT", 1)
    with pytest.raises(InputError, match="more than 1 lines"):
        road_checks.check_roads(geopandas.GeoSeries([ROAD, ROAD]), "roads.gpkg", {})
