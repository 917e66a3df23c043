"""Programme page: budget, packages, projects, bill of quantities, rules, options and scenarios."""

from streetsafe.i18n import tr
from streetsafe.ui import notices, session, text
from streetsafe.ui.planning import programme_panel

study = session.get_study()
text.render_heading(
    tr("Programme"), tr("Set a budget, and see which packages it buys. Lighting, footways and crossings come first.")
)
notices.require_locations(session.get_results(study))
programme_panel.render_budget_panel(study)
programme_panel.render_programme_tabs(study)
