import numpy as np

from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import models, photos
from streetsafe.survey.simulation import simulate_winner
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.ingestion import photo_edits
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.survey import progress
from streetsafe.workflows.survey.voting import SurveySession
from streetsafe.workflows.training.runs import train_model


def test_group_model_recovers_simulated_preference(ride_study):
    sky, rng, poll = (
        compute_study_results(ride_study).scored_photos["sky"],
        np.random.default_rng(0),
        SurveySession(ride_study),
    )
    latent_safety = 2 * (sky - sky.mean()) / sky.std()
    with ride_study.keep_connection_open():
        for voter_index in range(40):
            gender, sign = (("female", -1), ("male", 1))[voter_index % 2]
            token = poll.register_voter({"gender": gender})
            photo_pair = poll.submit_answer(token, None)
            for _ in range(30):
                ((left, right),) = ride_study.query_rows(
                    'SELECT "left", "right" FROM offers WHERE id = ?', photo_pair.offer_id
                )
                photo_pair = poll.submit_answer(
                    token,
                    (photo_pair.offer_id, simulate_winner(sign * (latent_safety[left] - latent_safety[right]), rng)),
                )
    sky_preferences = (
        progress.compute_group_preferences(ride_study, "gender").query("variable == 'sky'").set_index("group")
    )
    assert sky_preferences.at["female", "high"] < 0.5 < sky_preferences.at["male", "low"]
    for gender, sign in (("female", -1), ("male", 1)):
        model = models.load_study_model(
            ride_study, train_model(ride_study, TrainingConfig(list(PAPER_VARIABLES), group=f"gender={gender}")).key
        )
        assert sign * compute_study_results(ride_study, model).scored_photos["score"].corr(sky) > 0.7
        assert model.card.thresholds.higher_is_safer[1] == (sign > 0)


def test_refresh_excludes_rejected_and_removed_photos(ride_study):
    poll = SurveySession(ride_study)
    token = poll.register_voter({})
    poll.submit_answer(token, None)
    photo_ids = photos.read_photo_table(ride_study).index.tolist()
    photo_edits.reject_photos_manually(ride_study, photo_ids[2:10])
    photos.delete_photos(ride_study, photo_ids[10:])
    poll.refresh_state()
    poll.submit_answer(token, None)
    assert set(ride_study.query_rows('SELECT "left", "right" FROM offers')[0]) == set(photo_ids[:2])
