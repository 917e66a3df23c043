import json
import re
import shutil
import subprocess
import zipfile
from xml.etree import ElementTree

import pandas as pd
import pyogrio
import pytest
from python_calamine import CalamineWorkbook

from streetsafe import api
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.scoring.tiers import TIERS
from streetsafe.storage import registry
from streetsafe.workflows.planning import problem_list
from streetsafe.workflows.planning.programme import build_programme
from streetsafe.workflows.planning.shortlist import build_shortlist
from streetsafe.workflows.reporting.layer_export import build_layer_tables
from streetsafe.workflows.results import spatial_units
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.frames import RIDE_PHOTO_COUNT
from tests.support.injection_strings import INJECTION_NAMES

pytestmark = pytest.mark.slow


@pytest.fixture
def run_export(ride_with_streets, cli, tmp_path):
    def export_file(name, *options):
        result = cli("export", ride_with_streets.name, "--out", tmp_path / name, *options)
        assert result.status == 0
        assert result.out + result.err == ""
        return tmp_path / name

    return export_file


def test_geopackage_opens_in_ogrinfo_with_layers_crs_and_counts(run_export, ride_with_streets):
    if not shutil.which("ogrinfo"):
        pytest.skip("needs GDAL's ogrinfo")
    result = subprocess.run(
        ["ogrinfo", "-so", "-al", run_export("都江堰.gpkg")], capture_output=True, encoding="utf-8", check=True
    )
    feature_counts = dict(re.findall(r"Layer name: (\w+).*?Feature Count: (\d+)", result.stdout, re.S))
    hexagon_count = str(
        len(
            spatial_units.aggregate_scores(
                ride_with_streets, compute_study_results(ride_with_streets), "hexagons"
            ).table
        )
    )
    results = compute_study_results(ride_with_streets)
    programme = build_programme(ride_with_streets, results, compute_stretch_scores(ride_with_streets, results))
    assert feature_counts == {
        "photos": str(RIDE_PHOTO_COUNT),
        "stretches": str(
            len(compute_stretch_scores(ride_with_streets, compute_study_results(ride_with_streets)).table)
        ),
        "streets": "4",
        "segments": "4",
        "hexagons": hexagon_count,
        "hot_spots": hexagon_count,
        "projects": str(len(programme.project_table)),
        "packages": str(len(programme.package_table)),
        "problems": str(len(api.read_problems(ride_with_streets.name))),
        "layer_styles": "9",
    }
    assert result.stdout.count('ID["EPSG",4326]') == 9
    assert result.stderr == ""


def test_geopackage_preserves_names_and_styles_each_layer(run_export):
    path = run_export("city.gpkg")
    assert pyogrio.read_dataframe(path, "streets")["name"].tolist() == INJECTION_NAMES
    styles = pyogrio.read_dataframe(path, "layer_styles").set_index("f_table_name")["styleQML"]
    symbol_types = {layer: ElementTree.fromstring(qml).find(".//symbol").get("type") for layer, qml in styles.items()}
    assert symbol_types == {
        "projects": "line",
        "packages": "line",
        "photos": "marker",
        "stretches": "line",
        "streets": "line",
        "segments": "line",
        "hexagons": "fill",
        "hot_spots": "fill",
        "problems": "line",
    }


def test_spreadsheet_export_escapes_formula_names(run_export):
    workbook_path = run_export("city.xlsx")
    assert [
        row[0]
        for row in CalamineWorkbook.from_path(workbook_path)
        .get_sheet_by_name("streets", load_merged_cells=False)
        .to_python()[1:]
    ] == INJECTION_NAMES
    with zipfile.ZipFile(workbook_path) as archive:
        assert not any(re.search(rb"<f[ >]", archive.read(name)) for name in archive.namelist())
    content = run_export("streets.csv", "--layer", "streets").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert "\n幸福路," in content.decode()
    assert b"\n'=1+1," in content


def test_gcj02_export_round_trips_coordinates(run_export, ride_photo_directory):
    source = pd.read_csv(ride_photo_directory / "photos.csv").iloc[0]
    first_feature = json.loads(run_export("city.geojson", "--datum", "GCJ-02").read_bytes())["features"][0]
    assert first_feature["properties"]["photo"] == source["photo"]
    assert first_feature["geometry"]["coordinates"] == pytest.approx([source["lon"], source["lat"]], abs=1e-6)


def test_stretch_export_translates_tiers_to_chinese(cli, tmp_path):
    cli("export", "Guanggu", "--layer", "stretches", "--language", "zh", "--out", tmp_path / "stretches.csv")
    assert pd.read_csv(tmp_path / "stretches.csv")["tier"][0] == "优先整治"


def test_stretch_layer_matches_shortlist_and_problem_list():
    study = registry.open_study("Guanggu")
    results = compute_study_results(study)
    stretches = compute_stretch_scores(study, results)
    shortlist_table = build_shortlist(study, results, stretches, 50).table
    problems = problem_list.build_problem_list(study, results, stretches)
    layer = (
        build_layer_tables(study, results, layer_name="stretches")["stretches"]
        .set_index("id")
        .loc[shortlist_table.index]
    )
    assert layer["name"].tolist() == shortlist_table["title"].tolist() != []
    assert layer["rank"].tolist() == shortlist_table["rank"].tolist()
    assert layer["tier"].tolist() == shortlist_table["tier"].map(TIERS).tolist()
    assert layer["score"].tolist() == shortlist_table["score"].round(4).tolist()
    assert layer["length_m"].tolist() == shortlist_table["length_m"].round().tolist()
    exported_problems = (
        build_layer_tables(study, results, layer_name="stretches")["stretches"]["problems"].str.split("; ").explode()
    )
    assert (
        exported_problems[exported_problems != ""].tolist()
        == problems.query("decision != 'example_dismissed'")["condition"].map(get_problem_title).tolist()
        != []
    )


@pytest.mark.parametrize(
    ("name", "datum", "expected_code"),
    [("a.gpkg", "CGCS2000", 4526), ("a.geojson", "epsg:4547", 4547), ("a.gpkg", "4490", 4490)],
)
def test_export_in_reference_system_converts_back_to_wgs84(run_export, ride_with_streets, name, datum, expected_code):
    path = run_export(name, "--datum", datum, "--layer", "stretches")
    layer = pyogrio.read_dataframe(path, "stretches")
    assert layer.crs.to_epsg() == expected_code
    expected = api.read_study(ride_with_streets.name, "stretches")
    assert layer.to_crs(4326).geom_equals_exact(expected.geometry, 1e-7).all()


def test_cgcs2000_easting_begins_with_zone_number(run_export):
    table = pd.read_csv(run_export("photos.csv", "--datum", "cgcs2000"))
    assert (table["easting"] // 1_000_000 == 38).all()
    assert table["lon"].between(114, 115).all()


@pytest.mark.parametrize("datum", ["EPSG:27700", "EPSG:5773", "EPSG:4978", "EPSG:999999", "mars"])
def test_export_rejects_unknown_or_unsuitable_system(ride_study, cli, tmp_path, datum):
    result = cli("export", ride_study.name, "--out", tmp_path / "a.gpkg", "--datum", datum)
    assert result.status == 2
    assert datum in result.err
    assert list(tmp_path.iterdir()) == []
