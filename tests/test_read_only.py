"""Exports, API reads and pages leave the content of a study unchanged."""

from dataclasses import replace

import pytest

from streetsafe import api
from streetsafe.storage import models, registry
from streetsafe.ui.shell import PAGES
from streetsafe.workflows.edits import set_rating_method
from streetsafe.workflows.ingestion.table_import import import_votes
from tests.support.databases import dump_database
from tests.support.legacy_studies import FORMAT_2, open_fixture_study
from tests.support.pages import assert_no_errors, create_app_test, find_by_label, run_page
from tests.support.synthetic_streets import create_line, store_roads

pytestmark = pytest.mark.slow


def read_content(study):
    return dump_database(study.directory), sorted(models.list_model_keys(study))


@pytest.mark.parametrize("is_stale", [False, True], ids=["stored stretches", "stale stretches"])
def test_exports_and_api_reads_do_not_write(tmp_path, cli, is_stale):
    study = open_fixture_study(FORMAT_2, tmp_path)
    store_roads(replace(study, defers_stretches=is_stale), ("Main", create_line((0, 0), (900, 0))))
    expected = read_content(study)
    assert cli("export", study.directory, "--out", tmp_path / "layers.gpkg").status == 0
    for read_table in (api.read_study, api.read_problems, api.read_catalogue, api.read_walks, api.where_to_ride):
        read_table(study.directory)
    api.programme(study.directory, budget=1000)
    api.report(study.directory, tmp_path / "report.html")
    api.share(study.directory, tmp_path / "map.html", photos=0)
    assert read_content(study) == expected


def test_pages_do_not_write(tmp_path):
    study = registry.register_study(open_fixture_study(FORMAT_2, tmp_path).directory, "Read only")
    store_roads(replace(study, defers_stretches=True), ("Main", create_line((0, 0), (900, 0))))
    expected = read_content(study)
    app = create_app_test(study).run()
    for path in (path for paths in PAGES.values() for path in paths):
        assert_no_errors(app.switch_page(f"pages/{path}.py").run())
        assert read_content(study) == expected, path


def test_open_page_does_not_revert_rating_method(study, tmp_path):
    (votes_path := tmp_path / "votes.csv").write_text("left,right,winner\na.jpg,b.jpg,left\nb.jpg,c.jpg,left\n")
    import_votes(study, votes_path)
    app = run_page(study, "survey/residents")
    find_by_label(app.main.button_group, "Show").set_value("ratings").run()
    find_by_label(app.button_group, "Method").set_value("bradley-terry").run()
    assert study.settings.rating_method == "bradley-terry"
    set_rating_method(study, "trueskill")
    assert find_by_label(app.run().button_group, "Method").value == "trueskill"
    assert study.settings.rating_method == "trueskill"
