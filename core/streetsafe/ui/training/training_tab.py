"""The Training tab: trains a model, compares it with the active model, and adopts or reverts it."""

from streetsafe.evaluation.training_results import TrainingResult
from streetsafe.ui import jobs
from streetsafe.ui.training import comparison_panel, local_fit_panel, model_manager, train_form
from streetsafe.workflows.studies import Study


def render_training_tab(study: Study) -> None:
    local_fit_panel.render_local_fit_panel(study)
    train_form.render_train_form(study)
    training_result = jobs.render_job_panel(study, "train", TrainingResult, train_form.render_training_curves)
    if training_result:
        comparison_panel.render_model_comparison(study, training_result)
    model_manager.render_model_manager(study)
