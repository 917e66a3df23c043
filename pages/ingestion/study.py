"""Study page: the next step, photo import and review, import history, area, layers, model, basemap and backups."""

from functools import partial

from streetsafe.i18n import gettext_noop
from streetsafe.ui import session, tabs
from streetsafe.ui.ingestion import (
    area_panel,
    backup_panel,
    example_panel,
    import_list,
    layer_panel,
    photo_tabs,
    step_list,
    study_header,
)
from streetsafe.ui.results import basemap_panel
from streetsafe.ui.training import model_tab

TABS: tabs.Panels = {
    "photos": (gettext_noop("Add photos"), photo_tabs.render_add_tab),
    "review": (gettext_noop("Review photos"), photo_tabs.render_review_tab),
    "imports": (gettext_noop("Imports"), import_list.render_import_list),
    "area": (gettext_noop("Area and points"), partial(example_panel.render_if_editable, area_panel.render_area_panel)),
    "layers": (
        gettext_noop("Roads, districts, people"),
        partial(example_panel.render_if_editable, layer_panel.render_layer_panel),
    ),
    "model": (gettext_noop("Model"), model_tab.render_model_tab),
    "basemap": (gettext_noop("Basemap"), lambda _study: basemap_panel.render_basemap_panel()),
    "backups": (gettext_noop("Back up, restore, delete"), backup_panel.render_backup_panel),
}

study = session.get_study()
study_header.render_study_header(study)
step_list.render_step_list(study)
tabs.render_tabs(study, TABS)
