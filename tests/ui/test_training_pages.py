"""Model comparisons and staleness warnings on the Train and Rewards pages."""

from dataclasses import replace

import numpy as np
import pytest

from streetsafe.learning.expert import DEFAULT_EXPERT_TABLE
from streetsafe.learning.training_config import TrainingConfig
from streetsafe.storage import models, photos, registry, votes
from streetsafe.survey.simulation import simulate_votes
from streetsafe.workflows.results.study_scores import compute_study_results
from streetsafe.workflows.training.expert_tables import save_expert_table
from streetsafe.workflows.training.runs import train_model
from streetsafe.workflows.training.staleness import compute_input_fingerprint
from tests.support import synthetic_photos
from tests.support.pages import assert_no_errors, find_by_label, run_page

pytestmark = pytest.mark.slow


def get_metric_values(app, label):
    return [metric.value for metric in app.metric if metric.label == label]


def test_train_page_reports_low_model_voter_agreement(study):
    scores = compute_study_results(synthetic_photos.populate_study(study, 30, labels=None)).scored_photos["score"]
    names = photos.read_photo_table(study)["name"].to_numpy()
    simulated_votes = simulate_votes(-6 * scores.rank(pct=True).to_numpy(), 300, False, 0)
    simulated_votes = simulated_votes.assign(
        left=names[simulated_votes["left"]], right=names[simulated_votes["right"]], id=simulated_votes.index.astype(str)
    )
    empty_columns = dict.fromkeys(["gender", "age", "residence", "seconds"])
    votes.add_votes(
        study, simulated_votes.assign(voter=(simulated_votes.index % 8).astype(str), left_out=False, **empty_columns)
    )
    app = run_page(study, "training/train")
    assert int(find_by_label(app.metric, "The model picks the same photo").value[:-1]) < 30
    assert int(find_by_label(app.metric, "The other residents pick the same photo").value[:-1]) > 70


def test_expert_table_changes_only_expert_accuracy(study):
    initial_accuracy = get_metric_values(
        run_page(synthetic_photos.populate_study(study, 100), "training/rewards"), "Accuracy"
    )
    save_expert_table(study, DEFAULT_EXPERT_TABLE * [1, -1])
    app = run_page(study, "training/rewards")
    assert get_metric_values(app, "Accuracy")[0] == initial_accuracy[0]
    assert get_metric_values(app, "Accuracy")[1] != initial_accuracy[1]
    assert any("your own table" in element.value for element in app.markdown)


def test_model_switch_updates_score_and_preserves_photo_selection():
    app = run_page(registry.open_study("Wuhan"), "training/rewards")
    find_by_label(app.main.button_group, "Show rewards for").set_value("photo").run()
    photo = find_by_label(app.main.selectbox, "Photo").select_index(5).run().main.selectbox[0].value
    assert_no_errors(find_by_label(app.main.button_group, "Model").set_value("paper").run())
    photo_selectbox = find_by_label(app.main.selectbox, "Photo")
    assert photo_selectbox.value == photo
    assert photo_selectbox.options[photo_selectbox.index].startswith(find_by_label(app.metric, "Score").value)
    assert app.main.get("image")


def test_rewards_page_shows_prior_share_of_each_reward(study):
    train_result = train_model(synthetic_photos.populate_study(study, 60), TrainingConfig(["greenery"], steps=10))
    model = models.load_study_model(study, train_result.key)
    models.activate_model(study, model)
    app = run_page(study, "training/rewards")
    app.session_state["reward-tabs-4"] = "Where the rewards come from"
    table = next(frame.value for frame in app.run().dataframe if "prior_share" in frame.value)
    assert table["prior_share"].tolist() == list(model.reward.prior_shares.values())
    assert len(table) == 1 + len(model.condition_names)


def test_group_button_disables_all_conditions_in_group():
    app = run_page(registry.open_study("Wuhan"), "training/rewards")
    group = find_by_label(app.expander, "Works and upkeep")
    assert_no_errors(group.button[0].click().run())
    assert not np.any([toggle.value for toggle in find_by_label(app.expander, "Works and upkeep").toggle])
    assert get_metric_values(app, "Verdicts changed")[0] != "0"


def test_evaluation_is_flagged_stale_after_model_change(study):
    basis = compute_input_fingerprint(synthetic_photos.populate_study(study, 40))
    with study.edit_settings() as settings:
        settings.evaluation = replace(registry.open_study("Place Pulse").settings.evaluation, basis=basis)
    assert not run_page(study, "training/train?tab=evaluation").main.warning
    models.activate_model(study, models.load_bundled_model("paper"))
    assert "The model in use has changed." in run_page(study, "training/train?tab=evaluation").main.warning[0].value
