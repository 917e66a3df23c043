"""Train page: trains a model and adopts or reverts it, and evaluates the methods."""

from streetsafe.i18n import gettext_noop, tr
from streetsafe.ui import session, tabs, text
from streetsafe.ui.training import evaluation_tab, training_tab

TABS: tabs.Panels = {
    "train": (gettext_noop("Training"), training_tab.render_training_tab),
    "evaluation": (gettext_noop("Evaluation"), evaluation_tab.render_evaluation_tab),
}

text.render_heading(
    tr("Train"),
    tr(
        "Train a model on the labels of the study that is selected in the sidebar. Your scores do not change until "
        "you choose to use the new model."
    ),
)
tabs.render_tabs(session.get_study(), TABS)
