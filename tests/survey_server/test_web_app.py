import base64
import io
import sqlite3

import pytest
from PIL import Image
from starlette.testclient import TestClient

from streetsafe.storage import votes
from streetsafe.survey_server.web_app import create_app
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.survey import progress
from streetsafe.workflows.survey.voting import SurveySession, hash_voter_token

pytestmark = pytest.mark.slow


@pytest.fixture
def survey_client(edge_case_photo_directory, study):
    for name in ("clean.jpg", "phone.heic", "gps-south-west.jpg"):
        import_photos(study, edge_case_photo_directory / name)
    with TestClient(create_app(SurveySession(study))) as client:
        yield client


def join_survey(client, **traits):
    token = client.post("/join", json=traits).json()["token"]
    return token, client.post("/answer", json={"token": token}).json()


def test_answer_is_idempotent_and_bound_to_offer_and_token(survey_client, study):
    (token, pair), (other_token, _) = join_survey(survey_client), join_survey(survey_client)
    answer = {"token": token, "offer": pair["offer"], "winner": "left"}
    assert survey_client.post("/answer", json={"token": token}).json()["offer"] == pair["offer"]
    for invalid_fields in ({"token": other_token}, {"offer": "made up"}):
        assert survey_client.post("/answer", json=answer | invalid_fields).json()["votes"] == 0
    assert survey_client.post("/answer", json=answer | {"token": "made up"}).status_code == 401
    first_response, repeated_response = (survey_client.post("/answer", json=answer).json() for _ in range(2))
    assert first_response == repeated_response
    assert (
        survey_client.post("/answer", json={"token": token, "offer": first_response["offer"], "winner": "skip"}).json()[
            "votes"
        ]
        == 1
    )
    assert votes.read_vote_table(study)["winner"].tolist() == ["left"]
    with pytest.raises(sqlite3.IntegrityError):
        study.query_rows("UPDATE votes SET winner = 'right'")


def test_server_exposes_only_survey_routes_and_stores_no_personal_data(survey_client, study):
    token, pair = join_survey(survey_client, gender="female", age="<script>", name="Li Na")
    assert set(pair) == {"offer", "left", "right", "votes", "code"}
    assert not Image.open(io.BytesIO(base64.b64decode(pair["left"].split(",")[1]))).getexif()
    assert {survey_client.get(path).status_code for path in ("/study.sqlite", "/survey.html", "/photos", "/train")} == {
        404
    }
    assert study.query_rows("SELECT * FROM voters") == [(hash_voter_token(token), "female", None, None, 0)]


def test_page_escapes_consent_text_and_honours_accept_language(survey_client, study):
    with study.edit_settings() as study_settings:
        study_settings.consent = {"en": "<img src=x onerror=alert(1)> {{7*7}}"}
    assert "&lt;img src=x onerror=alert(1)&gt; {{7*7}}" in survey_client.get("/").text
    assert "哪个地方" in survey_client.get("/", headers={"Accept-Language": "zh-CN,zh;q=0.9"}).text


def test_request_limits_are_per_voter_and_reject_invalid_bodies(survey_client):
    tokens = [join_survey(survey_client)[0] for _ in range(120)]
    assert 429 in {survey_client.post("/answer", json={"token": tokens[0]}).status_code for _ in range(90)}
    assert survey_client.post("/answer", json={"token": tokens[1]}).is_success
    assert survey_client.post("/join", json={"gender": "x" * 5000}).status_code == 413
    assert survey_client.post("/answer", json={"token": 1}).status_code == 400
    assert survey_client.post("/join", content="{}").status_code == 415


def test_voter_exclusion_is_reversible_and_erasure_is_permanent(survey_client, study):
    token, pair = join_survey(survey_client)
    survey_client.post("/answer", json={"token": token, "offer": pair["offer"], "winner": "equal"})
    for is_excluded in (True, False):
        votes.set_voters_excluded(study, [pair["code"]], is_excluded)
        assert progress.compute_survey_overview(study).vote_count == (not is_excluded)
    survey_client.post("/erase", json={"token": token})
    assert votes.read_vote_table(study).empty
    assert not any(pair["code"].encode() in path.read_bytes() for path in study.directory.glob("study.sqlite*"))
