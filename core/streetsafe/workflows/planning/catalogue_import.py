"""Import of a price list (Excel or CSV) into the rules."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import LANGUAGES, Message, tr, translate_message
from streetsafe.planning.default_rules import DEFAULT_RULES, FORMER_RULES
from streetsafe.planning.problem_types import PROBLEM_TYPES
from streetsafe.planning.rule_matching import RuleMatcher
from streetsafe.planning.rules import PLACEHOLDER_LABEL, MeasureRule, select_retained_rules
from streetsafe.storage.database import Study
from streetsafe.tabular.cells import prefix_location
from streetsafe.tabular.previews import TablePreview
from streetsafe.tabular.price_lists import PriceList, read_price_list
from streetsafe.workflows.planning.problem_list import get_problem_types
from streetsafe.workflows.planning.rules import get_rules, save_rules, validate_rule

_PLACEHOLDER_MARKERS = {translate_message(PLACEHOLDER_LABEL, language).casefold() for language in LANGUAGES} | {
    "yes",
    "true",
    "1",
    "是",
}
MAX_LISTED_NAMES = 8


@dataclass(frozen=True)
class CatalogueImportResult:
    measures: list[MeasureRule]
    """The measures read from the file."""
    retained_measures: list[MeasureRule]
    """The existing measures that were not replaced."""
    skipped_names: list[str]
    """The names of the priced rows that specify no problem."""
    preview: TablePreview

    def format_messages(self) -> list[str]:
        """Return translated messages that summarise the import."""
        messages = [
            tr(
                "Measures imported: {imported:,}. Earlier measures kept: {kept:,}.",
                imported=len(self.measures),
                kept=len(self.retained_measures),
            )
        ]
        if self.skipped_names:
            messages.append(
                tr(
                    "Rows that were skipped because they name no problem: {count:,} ({names}). To import them, say "
                    'in a column "Problem" what each one mends.',
                    count=len(self.skipped_names),
                    names=tr(", ").join(self.skipped_names[:MAX_LISTED_NAMES]),
                )
            )
        return messages


def _parse_rules(row: pd.Series, matcher: RuleMatcher) -> list[MeasureRule]:
    """Return the rules in `row`. There are none if it has neither a problem nor the name of a known measure."""
    is_known = matcher.is_known_measure(row["name"])
    if not (row["problem"] or is_known):
        return []
    if isinstance(row["unit_error"], Message):
        raise InputError(row["unit_error"])
    partial_rule = MeasureRule(
        **{field: row[field] for field in ("name", "unit", "unit_cost", "per_metre", "department", "action")},
        condition=row["problem"],
        placeholder=row["placeholder"] in _PLACEHOLDER_MARKERS if pd.notna(row["placeholder"]) else is_known,
    )
    return [validate_rule(rule) for rule in matcher.match_row(partial_rule, row["street_types"])]


def _match_measures(price_list: PriceList, matcher: RuleMatcher) -> tuple[list[MeasureRule], list[str]]:
    measures = []
    skipped_names = []
    for _, row in price_list.rows.iterrows():
        try:
            row_rules = _parse_rules(row, matcher)
        except InputError as error:
            raise InputError(prefix_location(row["location"], error.message)) from error
        if row_rules:
            measures += row_rules
        elif pd.notna(row["unit_cost"]):
            skipped_names.append(row["name"])
    return list(dict.fromkeys(measures)), skipped_names


def import_catalogue(
    study: Study,
    path: Path,
    encoding: str | None = None,
    *,
    replace_all: bool = False,
    currency: str | None = None,
    answers: Answers = NO_ANSWERS,
) -> CatalogueImportResult:
    """Add the measures in an Excel or CSV file to the rules or, with `replace_all`, replace the rules.

    `select_retained_rules` says which rules an imported one replaces. An invalid file leaves the rules unchanged.
    `currency`, if given, becomes the study's currency.
    """
    existing_rules = get_rules(study)
    matcher = RuleMatcher([*existing_rules, *DEFAULT_RULES, *FORMER_RULES], get_problem_types(study))
    price_list = read_price_list(path, currency or study.settings.currency, encoding, answers)
    measures, skipped_names = _match_measures(price_list, matcher)
    if not measures:
        raise InputError(
            Message(
                '{name} does not say which problem each measure mends. Add a column "Problem", with names such as '
                "these: {problems}.",
                name=path.name,
                problems=[Message(problem_type.title) for problem_type in PROBLEM_TYPES.values()][:MAX_LISTED_NAMES],
            )
        )
    retained_measures = [] if replace_all else select_retained_rules(existing_rules, measures)
    save_rules(study, [*measures, *retained_measures], currency)
    return CatalogueImportResult(measures, retained_measures, skipped_names, price_list.preview)
