"""Formatting and deletion of the legacy scenarios saved by release 0.5.0."""

import pandas as pd

from streetsafe.i18n import LANGUAGES, gettext_noop, tr, translate_message
from streetsafe.scoring.stretch_scores import StretchScores
from streetsafe.storage.database import Study
from streetsafe.storage.study_settings import LegacyScenario

CHANGE_TEMPLATES = {
    "greenery": gettext_noop("greenery covering {amount:.0f}% more of the view"),
    "sidewalk": gettext_noop("sidewalk covering {amount:.0f}% more of the view"),
    "wall": gettext_noop("{amount:.0f}% less wall"),
    "wire": gettext_noop("{amount:.0f}% of the wires buried"),
    "cars": gettext_noop("{amount:.0f}% fewer cars"),
}
WHOLE_STUDY_LABEL = gettext_noop("The whole study")
MAX_LISTED_STRETCHES = 20
"""Stretches beyond this number are reported as a count."""


def _format_location(scenario: LegacyScenario, stretches: StretchScores) -> str:
    """Resolve the location from the photos, because a saved label such as "Area 164" may now refer to another unit."""
    if scenario.where in (translate_message(WHOLE_STUDY_LABEL, language) for language in LANGUAGES):
        return tr(WHOLE_STUDY_LABEL)
    ids = pd.Index(stretches.unit_by_photo[stretches.unit_by_photo.index.isin(scenario.photos)].unique())
    if ids.empty:
        return tr("Its photos are no longer on the map.")
    names = tr(", ").join(stretches.format_titles(ids[:MAX_LISTED_STRETCHES]))
    return (
        tr("{names} and {count:,} more", names=names, count=len(ids) - MAX_LISTED_STRETCHES)
        if len(ids) > MAX_LISTED_STRETCHES
        else names
    )


def build_scenario_table(study: Study, stretches: StretchScores) -> pd.DataFrame:
    """Return each saved scenario's name, location and changes as translated text."""
    rows = [
        (
            name,
            _format_location(scenario, stretches),
            tr(", ").join(tr(CHANGE_TEMPLATES[change], amount=amount) for change, amount in scenario.amounts.items()),
        )
        for name, scenario in study.settings.scenarios.items()
    ]
    return pd.DataFrame(rows, columns=[tr("Scenario"), tr("Where"), tr("Changes")])


def delete_scenario(study: Study, name: str) -> None:
    with study.edit_settings() as settings:
        settings.scenarios.pop(name, None)
