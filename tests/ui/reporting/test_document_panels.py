import pytest

from streetsafe.workflows.reporting import documents, layer_export
from tests.support import synthetic_streets
from tests.support.pages import assert_no_errors, find_by_label, run_page

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("button", "writer"), [("生成报告", "render_report_file"), ("生成地图", "render_shared_map_file")]
)
def test_document_uses_ui_language(study, monkeypatch, button, writer):
    synthetic_streets.create_street_grid(study, [0.2, 0.8])
    languages = []
    original_writer = getattr(documents, writer)
    monkeypatch.setattr(
        documents, writer, lambda *arguments: languages.append(arguments[2]) or original_writer(*arguments)
    )
    app = assert_no_errors(find_by_label(run_page(study, "reporting/report", "zh").button, button).click().run())
    assert languages == ["zh"]
    assert len(app.get("download_button")) == 1


def test_stretches_layer_exports_separately(study, monkeypatch):
    synthetic_streets.create_street_grid(study, [0.2, 0.8])
    exported_layers = []
    monkeypatch.setattr(
        layer_export, "write_layers", lambda layers, out, *_, **__: exported_layers.extend(layers) or out.touch()
    )
    app = run_page(study, "reporting/report")
    next(group for group in app.main.button_group if "GeoJSON" in group.options).set_value(".geojson").run()
    find_by_label(app.main.button_group, "Layer").set_value("stretches").run()
    assert_no_errors(find_by_label(app.button, "Create the file").click().run())
    assert exported_layers == ["stretches"]


def test_created_files_keep_their_download_buttons(study):
    synthetic_streets.create_street_grid(study, [0.2, 0.8])
    app = find_by_label(run_page(study, "reporting/report").button, "Create the report").click().run()
    find_by_label(app.main.button_group, "Edition").set_value("internal").run()
    for label in ("Create the report", "Create the map", "Create the file"):
        assert_no_errors(find_by_label(app.button, label).click().run())
    labels = [button.label.replace("\\", "") for button in app.get("download_button")]
    name_endings = ["report-public-en.docx", "report-internal-en.docx", "map-internal-en.html", "wgs84.gpkg"]
    assert labels == [f"Download {study.file_stem}-{ending}" for ending in name_endings]


def test_typed_text_is_stored_in_study(study):
    synthetic_streets.create_street_grid(study, [0.2, 0.8])
    app = run_page(study, "reporting/report")
    find_by_label(app.text_input, "Prepared by").set_value("Planning Office").run()
    assert_no_errors(find_by_label(app.text_area, "Who gains").set_value("Pupils.").run())
    assert study.settings.report_texts == {"author": "Planning Office", "beneficiaries": "Pupils."}
