"""Gallery page: thumbnails of the study's photos by score, condition or text search, and teaching a condition."""

from streetsafe.i18n import tr
from streetsafe.ui import notices, session, text
from streetsafe.ui.results import gallery_panel

study = session.get_study()
text.render_heading(tr("Gallery"), tr("Look through the study's photos. Click a photo to see its place on the map."))
notices.require_scores(session.get_results(study))
gallery_panel.render_gallery(study)
