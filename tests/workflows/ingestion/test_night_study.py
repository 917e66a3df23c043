import numpy as np
import pytest

from streetsafe.errors import InputError
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.storage import models, photos, registry
from streetsafe.vision.variables import PAPER_VARIABLES
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from streetsafe.workflows.ingestion.night_study import copy_night_photos
from streetsafe.workflows.results.photo_images import load_display_image
from streetsafe.workflows.results.photo_scores import score_photos
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.survey.voting import select_survey_photos
from streetsafe.workflows.training.activation import activate_model
from streetsafe.workflows.training.runs import train_model
from tests.support import synthetic_photos
from tests.support.image_defects import darken_image, load_street_image
from tests.support.pages import run_page

pytestmark = pytest.mark.slow


@pytest.fixture
def mixed_photo_directory(tmp_path):
    load_street_image(0).save(tmp_path / "day.jpg")
    for frame_index in (4, 9):
        darken_image(load_street_image(frame_index)).save(tmp_path / f"night-{frame_index}.jpg")
    return tmp_path


@pytest.fixture
def day_study(study, mixed_photo_directory):
    import_and_analyse(study, [mixed_photo_directory])
    return study


@pytest.fixture
def night_study(day_study):
    return registry.open_study(copy_night_photos(day_study).name)


def test_day_study_excludes_night_photos_from_scores_and_survey(day_study):
    assert compute_study_results(day_study).scored_photos["name"].tolist() == ["day.jpg"]
    assert select_survey_photos(day_study)["name"].tolist() == ["day.jpg"]


def test_night_study_supports_survey_without_scores(night_study):
    results = compute_study_results(night_study)
    assert len(select_survey_photos(night_study)) == 2
    assert results.scored_photos.empty
    assert results.pending_count == 0


def test_night_image_is_not_brightened(night_study):
    photo, row = next(photos.read_photo_table(night_study).iterrows())
    assert np.mean(load_display_image(night_study, photo, row["file"])) < 50


@pytest.mark.parametrize("path", ["results/map", "ingestion/study", "survey/residents", "training/train"])
def test_night_study_pages_render(night_study, path):
    assert run_page(night_study, path).title


def test_after_dark_command_reuses_night_study(day_study, night_study, cli):
    assert f"“{night_study.name}”. Number of photos: 2." in cli("after-dark", day_study.name).out


def test_night_study_rejects_daytime_photos(night_study, mixed_photo_directory):
    assert import_and_analyse(night_study, [mixed_photo_directory]).set_aside == {
        "day.jpg": RejectionReason.DAYLIGHT.message
    }


def test_night_study_rejects_daytime_model(night_study):
    with pytest.raises(InputError, match="daytime photos"):
        activate_model(night_study, models.load_bundled_model("paper"))


def test_night_model_scores_only_night_photos(day_study, night_study, mixed_photo_directory):
    synthetic_photos.populate_study(night_study, 80)
    model = models.load_study_model(
        night_study, train_model(night_study, TrainingConfig(list(PAPER_VARIABLES), "paper")).key
    )
    activate_model(night_study, model)
    assert model.card.started_from is None
    assert len(compute_study_results(night_study).scored_photos) == 82
    assert score_photos(mixed_photo_directory, model).table.dropna(subset="score")["photo"].tolist() == [
        "night-4.jpg",
        "night-9.jpg",
    ]
    with pytest.raises(InputError, match="only in a night study"):
        activate_model(day_study, model)
