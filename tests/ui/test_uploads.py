import re

import pytest

from streetsafe.storage import models
from tests.support.frames import FRAME_PATHS
from tests.support.pages import assert_no_errors, find_by_label, run_page


def upload_photo(app, path):
    return assert_no_errors(app.file_uploader[0].upload(path.name, path.read_bytes(), "image/jpeg").run())


@pytest.mark.slow
def test_uploads_persist_across_pages_until_cleared(study):
    app = upload_photo(run_page(study, "results/photo"), FRAME_PATHS[0])
    app.switch_page("pages/ingestion/study.py").run()
    app = upload_photo(app.switch_page("pages/results/photo.py").run(), FRAME_PATHS[1])
    assert app.dataframe[0].value["Name"].tolist() == [FRAME_PATHS[0].name, FRAME_PATHS[1].name]
    assert_no_errors(find_by_label(app.button, "Clear").click().run())
    assert [box for box in app.selectbox if box.label == "Show details for"] == []


def get_diagram_html(app):
    return next(
        element.proto.body for element in app.get("html") if '<div class="verdict-diagram">' in element.proto.body
    )


@pytest.mark.slow
def test_diagram_leads_from_photo_through_bits_to_verdict(study):
    html = get_diagram_html(upload_photo(run_page(study, "results/photo"), FRAME_PATHS[0]))
    bits = "".join(re.findall(r"<li><b [^>]*>([01])</b>", html))
    assert (len(bits), html.count("<img")) == (8, 2)
    assert re.findall("<header>(.*?)</header>", html) == [
        "Photo", "SegFormer outlines the parts", f"B-VCB bits: {bits}", "The policy&#x27;s action", "Verdict",
    ]  # fmt: skip


@pytest.mark.slow
@pytest.mark.usefixtures("installed_detailed_network")
def test_rewards_page_scores_upload_with_current_model(study):
    models.activate_model(study, models.load_bundled_model("refined"))
    app = upload_photo(run_page(study, "results/photo"), FRAME_PATHS[0])
    models.activate_model(study, models.load_bundled_model("detailed"))
    assert_no_errors(app.switch_page("pages/training/rewards.py").run())
    rewards_score = find_by_label(app.metric, "Score").value
    assert f"Score {rewards_score}" in get_diagram_html(app.switch_page("pages/results/photo.py").run())
