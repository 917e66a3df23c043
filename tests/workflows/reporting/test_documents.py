import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from streetsafe import api
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.reports.document import ImageRowBlock
from streetsafe.reports.report_builder import build_report
from streetsafe.reports.sections.map_figures import compute_overview_frame
from streetsafe.scoring.study_findings import format_main_finding
from streetsafe.storage import complaint_records, layers, photos, registry
from streetsafe.workflows.ingestion.walk_import import save_drawn_walk
from streetsafe.workflows.planning import problem_edits
from streetsafe.workflows.reporting.documents import render_report_file
from streetsafe.workflows.reporting.report_data import load_report_data
from streetsafe.workflows.results import photo_images
from tests.support import synthetic_streets
from tests.support.documents import extract_docx_texts, extract_html_texts
from tests.support.injection_strings import INJECTION_NAMES

pytestmark = pytest.mark.slow


def extract_report_texts(report_data, language="en", **options):
    return extract_html_texts(render_report_file(report_data, ".html", language, **options))


def extract_body_text(report_data):
    report_texts = extract_report_texts(report_data, sites=2)
    return " ".join(report_texts[: report_texts.index("Technical annex")])


def test_findings_state_coverage_and_priority_streets(ranked_report_data):
    text = extract_body_text(ranked_report_data)
    assert "Street photos: 120." in text
    assert "Of the 3.6 km of street that was photographed, 360 m (10%) feels unsafe" in text
    assert "These most need attention: Street 0 and Street 1." in text


def test_single_photo_covers_only_part_of_stretch(study):
    results = synthetic_streets.create_street_grid(study, [0.2] * 5, spacing_metres=180)
    report_data = load_report_data(study, results)
    assert "Of the 250 m of street that was photographed" in extract_body_text(report_data)
    assert format_main_finding(report_data.stretches) == "250 m of these 250 m feel unsafe"


def test_method_and_intervals_are_only_in_annex(ranked_report_data):
    body, annex = " ".join(extract_report_texts(ranked_report_data)).split("Technical annex")
    for expected_text in ("Quick model", "56 cities", "AUC", "Score (likely range)"):
        assert expected_text in annex
        assert expected_text not in body
    assert "do not measure crime" in body
    assert "associations" in body


def test_unrankable_study_lists_sites_without_priorities(study):
    report_data = load_report_data(study, synthetic_streets.create_street_grid(study, [0.2, 0.3, 0.8]))
    text = extract_body_text(report_data)
    assert "too few to rank" in text
    assert "most need attention" not in text
    assert "Visit these sites before you choose where to act: Street 0 and Street 1." in text
    assert "To make a ranking possible" in text


def test_docx_and_html_text_match(update_problems):
    report_data = update_problems(decision="confirmed", note="Two\nlines", edition="internal")
    docx_texts = extract_docx_texts(render_report_file(report_data, ".docx", "en"))
    html_texts = extract_report_texts(report_data)
    # The layouts of covers and legends differ between the formats.
    assert [text for text in docx_texts[docx_texts.index("Decision sheet") :] if "■" not in text] == [
        text for text in html_texts[html_texts.index("Decision sheet") :] if not re.search("fifth|^Funded", text)
    ]


def test_report_omits_dismissed_problem():
    wuhan = load_report_data(registry.open_study("Wuhan"))
    study = registry.open_study("Decisions on Wuhan", create=True)
    writable_data = load_report_data(study, wuhan.results, wuhan.stretches)
    assert "run-down buildings" in extract_body_text(writable_data).lower()
    keys = writable_data.problems.query("condition == 'run_down'")["problem"].tolist()
    problem_edits.update_problems(study, wuhan.results, wuhan.stretches, keys, {"decision": "dismissed"})
    assert "run-down buildings" not in extract_body_text(replace(writable_data)).lower()


def test_report_counts_rejected_photos_by_reason(ride_study):
    photos.reject_photos(ride_study, {1: RejectionReason.BLURRED, 2: RejectionReason.BLURRED, 3: RejectionReason.NIGHT})
    report_texts = extract_report_texts(load_report_data(ride_study), sites=1)
    assert report_texts[report_texts.index(RejectionReason.BLURRED.message) + 1] == "2"
    assert report_texts[report_texts.index(RejectionReason.NIGHT.message) + 1] == "1"


def test_chinese_report_has_no_english_before_annex():
    report_texts = extract_report_texts(load_report_data(registry.open_study("Wuhan")), "zh", sites=2, level="hexagons")
    body = " ".join(report_texts[: report_texts.index("技术附录")])
    assert set(re.findall("[A-Za-z]{3,}", body)) <= {"Excel", "OpenStreetMap", "ODbL"}


def test_report_contains_no_hashes(ranked_report_data):
    assert not re.search("[0-9a-f]{12}", " ".join(extract_report_texts(ranked_report_data)))


def test_map_extent_ignores_outlier_photo_and_distant_roads(study):
    synthetic_streets.store_roads(
        study,
        ("High Street", synthetic_streets.create_line((0, 0), (900, 0))),
        ("Far", synthetic_streets.create_line((0, 9e3), (2e4, 9e3))),
    )
    synthetic_streets.add_photos_at(study, [*range(0, 900, 30), 4000], 5)
    report_data = load_report_data(study, synthetic_streets.build_results_with_scores(study, 0.3))
    frame = compute_overview_frame(report_data)
    assert 900 < frame.width * frame.metres_per_mm < 1100
    assert "outside this map: 1." in " ".join(extract_report_texts(report_data, sites=1))


def test_report_includes_district_table(study, ranked_report_data):
    district_polygon = shapely.box(103, 30, 104, 32)
    layers.store_layer(study, "districts", pd.DataFrame({"name": ["Old Town"], "shape": [district_polygon]}))
    assert "Old Town" in extract_report_texts(ranked_report_data)


def test_report_without_locations_lists_photo_basenames(ride_study):
    with ride_study.open_transaction("photos") as connection:
        connection.execute("UPDATE photos SET lat = NULL, lon = NULL, name = 'private/' || id || '.jpg'")
    report_data = load_report_data(ride_study, synthetic_streets.build_results_with_scores(ride_study, 0.2))
    text = " ".join(extract_report_texts(report_data, sites=1))
    assert "this report has no map" in text
    assert " 1.jpg" in text
    assert "private/" not in text


def test_report_uses_blurred_images(ride_study, monkeypatch):
    monkeypatch.setattr(photo_images, "load_blurred_image", lambda *_: Image.new("RGB", (400, 300), "black"))
    blocks = build_report(
        load_report_data(ride_study, synthetic_streets.build_results_with_scores(ride_study, 0.2)), 2, None
    ).blocks
    images = [image for block in blocks if isinstance(block, ImageRowBlock) for image in block.images]
    image_blocks = [Image.open(io.BytesIO(image.content)) for image in images if image.description != "Map"]
    assert image_blocks
    assert max(np.max(image) for image in image_blocks) == 0


def test_html_report_is_self_contained_and_escapes_text(ride_with_streets, page, tmp_path):
    with ride_with_streets.edit_settings() as settings:
        settings.name = INJECTION_NAMES[3]
    report_data = load_report_data(
        ride_with_streets, synthetic_streets.build_results_with_scores(ride_with_streets, 0.2)
    )
    (tmp_path / "report.html").write_bytes(render_report_file(report_data, ".html", "en", sites=2))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.inner_text("h1").endswith(INJECTION_NAMES[3])
    assert set(page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth > 0)")) == {True}
    assert not page.blocked


def test_report_command_writes_chinese_docx(study, ranked_report_data, cli, tmp_path):
    output_path = tmp_path / "报告.DOCX"
    assert cli("report", study.name, "--out", output_path, "--language", "zh", "--sites", 1).status == 0
    assert "决策摘要" in extract_docx_texts(output_path.read_bytes())


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("r.pdf", {}),
        ("r.docx", {"language": "fr"}),
        ("r.docx", {"sites": 0}),
        ("r.docx", {"level": "districts"}),
        ("r.docx", {"edition": "secret"}),
    ],
)
def test_api_report_rejects_invalid_options_without_writing(study, ranked_report_data, tmp_path, name, options):
    with pytest.raises(api.InputError):
        api.report(study.name, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


def test_report_includes_saved_walk(study, ranked_report_data):
    save_drawn_walk(study, "To <school>", synthetic_streets.create_locations([0, 1180], 0).to_numpy().tolist())
    (walk,) = ranked_report_data.loaders.load_walks()
    assert f"To <school> {walk.format_summary(ranked_report_data.stretches)}" in extract_body_text(ranked_report_data)


def test_report_includes_only_aggregate_complaints(study, ranked_report_data):
    complaint_rows = synthetic_streets.create_locations([4590] * 40 + [90], 510).assign(
        day="2026-03-17", category="Prowler"
    )
    complaint_records.add_complaints(study, complaint_rows)
    report_text = " ".join(extract_report_texts(ranked_report_data))
    assert "Visit Street 19, where the score is good" in report_text
    assert "There is too little data" in report_text
    assert not re.search("Prowler|2026-03-17", report_text)
