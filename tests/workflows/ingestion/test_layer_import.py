import zipfile

import geopandas
import pytest
import shapely

from streetsafe.errors import InputError
from streetsafe.storage import layers
from streetsafe.workflows.ingestion.layer_import import import_layer
from tests.support.sheets import write_workbook

LINES = [shapely.LineString([(103.62, lat), (103.625, lat)]) for lat in (30.99, 30.992)]
NAMES = ["幸福路", "建设路"]


def write_roads(path, fields, **options):
    geopandas.GeoDataFrame(fields, geometry=LINES, crs=4326).to_file(path, **options)
    return path


def write_weights(directory, header, first, second):
    (directory / "w.csv").write_text(f"lat,lon,{header}\n30.99,103.62,{first}\n31,103.63,{second}\n", "utf-8")
    return directory / "w.csv"


@pytest.mark.slow
@pytest.mark.parametrize("field", ["ROADNAME", "NAME_CHN", "道路名", "Straßenname", "nombre", "DLMC"])
def test_road_import_detects_and_reports_name_field(study, tmp_path, field):
    import_result = import_layer(
        study, "roads", write_roads(tmp_path / "r.geojson", {"kind": ["a", "b"], field: NAMES})
    )
    assert layers.read_layer(study, "roads")["name"].tolist() == NAMES
    assert field in str(import_result.note)


@pytest.mark.slow
def test_import_prefers_most_distinct_name_field(study, tmp_path):
    import_layer(study, "roads", write_roads(tmp_path / "r.geojson", {"NAME_1": ["四川", "四川"], "NAME_2": NAMES}))
    assert layers.read_layer(study, "roads")["name"].tolist() == NAMES


@pytest.mark.slow
def test_name_field_is_detected_per_layer(study, tmp_path):
    write_roads(tmp_path / "r.gpkg", {"name": ["A", "B"]}, layer="main")
    import_layer(study, "roads", write_roads(tmp_path / "r.gpkg", {"路名": NAMES}, layer="minor"))
    assert layers.read_layer(study, "roads")["name"].tolist() == ["A", "B", *NAMES]


@pytest.mark.parametrize("field", ["人口数", "POP2020", "常住人口（人）", "Einwohner", "学生人数"])
def test_weight_field_is_detected_from_header_aliases(study, tmp_path, field):
    import_layer(study, "weights", write_weights(tmp_path, f"id,{field},人口密度", '1,"1,200",3.5', "2,,4"))
    assert layers.read_layer(study, "weights")["weight"].tolist() == [1200, 0]


@pytest.mark.parametrize("header", ["beds,floors", "pop2010,pop2020"])
def test_ambiguous_weight_field_requires_selection(study, tmp_path, header):
    with pytest.raises(InputError, match="--field: " + header.replace(",", ", ")):
        import_layer(study, "weights", write_weights(tmp_path, header, "5,6", "7,8"))


@pytest.mark.slow
@pytest.mark.parametrize(("field", "expected"), [("BEDS", [5, 7]), ("none", [1, 1])])
def test_import_command_accepts_field_option(study, tmp_path, cli, field, expected):
    cli("import", study.name, write_weights(tmp_path, "beds,pop", "5,6", "7,8"), "--layer", "weights", "--field", field)
    assert layers.read_layer(study, "weights")["weight"].tolist() == expected


def test_uniform_weights_are_reported(study, tmp_path):
    assert "same weight" in str(import_layer(study, "weights", write_weights(tmp_path, "id,name", "1,A", "2,B")).note)


def test_unknown_field_error_lists_available_fields(study, tmp_path):
    with pytest.raises(InputError, match="one of these: beds, none"):
        import_layer(study, "weights", write_weights(tmp_path, "beds", 1, 2), field="bed")


def test_standalone_shp_error_suggests_zip(study, tmp_path):
    shp_path = write_roads(tmp_path / "r.shp", {"name": NAMES}).rename(tmp_path / "lone.shp")
    with pytest.raises(InputError, match="in one zip file"):
        import_layer(study, "roads", shp_path)


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("has_cpg_file", [True, False])
def test_truncated_multibyte_character_does_not_corrupt_names(study, tmp_path, encoding, has_cpg_file):
    path = write_roads(tmp_path / "r.shp", {"名称": NAMES, "note": ["城市主干道", "人行道很窄"]}, encoding=encoding)
    dbf = path.with_suffix(".dbf")
    last_character = "窄".encode(encoding)
    dbf.write_bytes(dbf.read_bytes().replace(last_character, last_character[:-1] + b" "))
    if not has_cpg_file:
        path.with_suffix(".cpg").unlink()
    import_layer(study, "roads", path)
    assert layers.read_layer(study, "roads")["name"].tolist() == NAMES


@pytest.mark.slow
def test_kmz_import_reads_nested_folder_elements(study, tmp_path):
    line = "<LineString><coordinates>103.62,30.99,0 103.625,30.99,0</coordinates></LineString>"
    first, second = (f"<name>Roads</name><Placemark><name>{name}</name>{line}</Placemark>" for name in NAMES)
    folder_elements = f"<Folder>{first}<Folder>{second}</Folder></Folder>"
    with zipfile.ZipFile(tmp_path / "r.kmz", "w") as archive:
        archive.writestr(
            "doc.kml", f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{folder_elements}</Document></kml>'
        )
    import_layer(study, "roads", tmp_path / "r.kmz")
    assert sorted(layers.read_layer(study, "roads")["name"]) == sorted(NAMES)


def test_swapped_axes_are_rejected(study, tmp_path):
    (tmp_path / "a.geojson").write_text(shapely.to_geojson(shapely.box(3429e3, 368e3, 3430e3, 369e3)))
    with pytest.raises(InputError, match="X and Y are swapped"):
        import_layer(study, "area", tmp_path / "a.geojson", "EPSG:4543")


@pytest.mark.slow
def test_weight_field_is_detected_per_sheet(study, tmp_path):
    sheets = {"North": ["lat,lon,population", "31,103,5"], "South": ["纬度,经度,人口数", "30,103,7"]}
    import_layer(study, "weights", write_workbook(tmp_path, sheets))
    assert layers.read_layer(study, "weights")["weight"].tolist() == [5, 7]
