import io

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from streetsafe.storage import votes
from streetsafe.workflows.ingestion.photo_import import import_photos
from streetsafe.workflows.reporting.layer_export import build_survey_csv
from streetsafe.workflows.survey.voting import SurveySession, hash_voter_token
from tests.support.frames import FRAME_PATHS
from tests.support.pages import assert_no_errors, find_by_label, run_page

pytestmark = pytest.mark.slow


@pytest.fixture
def voter_codes(study):
    """Codes of two voters who each vote three times on the study's only pair."""
    for path in FRAME_PATHS[:2]:
        import_photos(study, path)
    poll = SurveySession(study)
    tokens = [poll.register_voter({}), poll.register_voter({})]
    for token in tokens:
        current_pair = poll.submit_answer(token, None)
        for _ in range(3):
            current_pair = poll.submit_answer(token, (current_pair.offer_id, "left"))
    return [hash_voter_token(token) for token in tokens]


def test_vote_counts_match_csv_export(study, voter_codes):
    votes.set_voters_excluded(study, voter_codes[:1], True)
    app = run_page(study, "survey/residents")
    note = next(caption.value for caption in app.caption if caption.value.startswith("Votes stored"))
    assert find_by_label(app.metric, "Votes counted").value == "1"
    assert note.startswith("Votes stored: 6. Counted: 1. Not counted: 2 on a pair")
    assert note.endswith("3 from excluded voters.")
    assert pd.read_csv(io.BytesIO(build_survey_csv(study, "votes")))["counted"].tolist() == [0, 0, 0, 1, 0, 0]


def test_voter_erasure_requires_confirmation(study, voter_codes):
    app = run_page(study, "survey/residents")
    find_by_label(app.main.button_group, "Show").set_value("voters").run()
    app.text_input[0].set_value(voter_codes[0].upper())
    find_by_label(app.button, "Find the voter").click().run()
    find_by_label(app.button, "Erase").click().run()
    assert len(votes.read_vote_table(study)) == 6
    assert_no_errors(app.button(f"confirm-erase-{voter_codes[0]}-{study.directory.name}").click().run())
    assert set(votes.read_vote_table(study)["voter"]) == {voter_codes[1]}
    assert "erased" in app.success[0].value


def test_port_defaults_to_last_used(study, voter_codes):
    with study.edit_settings() as settings:
        settings.survey_port = 8711
    assert find_by_label(run_page(study, "survey/residents").number_input, "Port").value == 8711


def render_selection_page():
    import pandas as pd
    import streamlit as st

    from streetsafe.ui import selection_table

    st.session_state["study"] = "s"
    st.session_state["found"] = selection_table.render_selection_table(
        pd.DataFrame({"n": 1}, st.session_state["rows"]), "t"
    ).tolist()


@pytest.mark.parametrize(("updated_rows", "expected_rows"), [("dacb", "abcd"), ("cb", "bc")])
def test_selection_is_stable_when_rows_change(updated_rows, expected_rows):
    app = AppTest.from_function(render_selection_page, default_timeout=120)
    app.session_state["rows"] = list("abc")
    app.run()
    app.session_state["t-ticked-s"] = pd.Index(["b"])
    app.session_state["rows"] = list(updated_rows)
    app.run()
    assert app.session_state["found"] == ["b"]
    assert app.dataframe[0].value.index.tolist() == list(expected_rows)
