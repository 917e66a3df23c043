"""Check a photo page: verdict and reasons for uploaded photos, and the comparison of two."""

from streetsafe.i18n import gettext_noop, join_sentences, tr
from streetsafe.scoring.study_results import DISCLAIMER
from streetsafe.ui import session, tabs, text
from streetsafe.ui.results import photo_comparison_panel, upload_panel

TABS: tabs.Panels = {
    "verdict": (gettext_noop("Verdict"), upload_panel.render_upload_panel),
    "compare": (gettext_noop("Before and after"), photo_comparison_panel.render_photo_comparison),
}

text.render_heading(
    tr("Check a photo"),
    join_sentences(tr("Find out how safe a street feels, and why. Your photos stay on this computer."), tr(DISCLAIMER)),
)
tabs.render_tabs(session.get_study(), TABS)
