"""Maps the columns of a user's table to those of a `TableLayout`, by the user's choice, header aliases or values."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from streetsafe.errors import AnswerRequiredError, Answers, InputError, UserQuestion, require_one_of
from streetsafe.i18n import Message, gettext_noop, wrap_text
from streetsafe.tabular.header_rows import SourceColumn
from streetsafe.tabular.headers import HeaderAliases, RequiredColumns, fold_text, normalise_header, rank_header
from streetsafe.tabular.sheets import format_column_letters

COLUMN_TOPIC_PREFIX = "column:"
"""A column choice is the answer to the topic "column:NAME". Its value is a header, a column letter or `NO_COLUMN`."""
NO_COLUMN = "none"
COLUMN_TITLES = {
    "photo": gettext_noop("Photo"),
    "lat": gettext_noop("Latitude"),
    "lon": gettext_noop("Longitude"),
    "coordinates": gettext_noop("Position in one column"),
    "heading": gettext_noop("Direction of view"),
    "date": gettext_noop("Date"),
    "category": gettext_noop("Category"),
    "left": gettext_noop("Left photo"),
    "right": gettext_noop("Right photo"),
    "winner": gettext_noop("Winner"),
    "voter": gettext_noop("Voter"),
    "gender": gettext_noop("Gender"),
    "age": gettext_noop("Age group"),
    "residence": gettext_noop("Residence"),
    "seconds": gettext_noop("Seconds"),
    "question": gettext_noop("Question"),
    "label": gettext_noop("Label"),
    "score": gettext_noop("Score"),
    "probability": gettext_noop("Probability"),
    "name": gettext_noop("Measure"),
    "problem": gettext_noop("Problem"),
    "unit": gettext_noop("Unit"),
    "unit_cost": gettext_noop("Unit cost"),
    "quantity": gettext_noop("Quantity"),
    "total": gettext_noop("Line total"),
    "per_metre": gettext_noop("Quantity per metre"),
    "street_types": gettext_noop("Street types"),
    "department": gettext_noop("Lead department"),
    "action": gettext_noop("Kind of action"),
}
"""The columns that a user can name, with their untranslated titles."""

type ColumnFinder = Callable[[list[SourceColumn], list[SourceColumn]], Sequence[SourceColumn | None]]
"""Takes the columns that match an alias and all unassigned columns, and returns the candidates.

The user is asked if there are several. A candidate of None means that no column may be the right choice.
"""


@dataclass(frozen=True)
class TableLayout:
    """The columns of one kind of table."""

    headers: HeaderAliases
    required: RequiredColumns
    datum: str | None = None
    """The preferred datum, for a table that has coordinate columns in several."""
    include_other_columns: bool = False
    """Whether columns that are not in `headers` are also read, under their original headers."""
    finders: Mapping[str, ColumnFinder] = field(default_factory=dict)
    """A column without a finder takes the header that matches its most preferred alias."""
    alternatives: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each column, the columns that are not detected if the user chooses it."""
    fallbacks: Collection[str] = ()
    """Columns that are detected only if the columns before them in `headers` do not satisfy `required`."""
    max_rows: int | None = None
    collect_row_errors: bool = False
    """Whether invalid rows are recorded in `InputTable.row_errors` instead of raising."""

    def has_required(self, columns: Collection[str]) -> bool:
        """Return whether `columns` satisfy `required`."""
        groups = [[group] if isinstance(group, str) else group for group in self.required]
        return all(any(column in columns for column in group) for group in groups)


def build_table_answers(headers_by_column: Mapping[str, str] | None, **options: str | float | None) -> dict[str, str]:
    """Return the answers that choose a header for each column, and those of `options` that are not None.

    Each keyword is a topic, with underscores for hyphens. Raise `InputError` for an unknown column name.
    """
    answers = {topic.replace("_", "-"): str(option) for topic, option in options.items() if option is not None}
    for column, header in (headers_by_column or {}).items():
        require_one_of(column, COLUMN_TITLES)
        answers[COLUMN_TOPIC_PREFIX + column] = header
    return answers


def get_column_choices(answers: Answers, columns: Collection[str]) -> dict[str, str]:
    """Return the header that `answers` choose for each of `columns` that has a choice."""
    return {column: answers[topic] for column in columns if (topic := COLUMN_TOPIC_PREFIX + column) in answers}


def select_all_matches(matches: list[SourceColumn], _columns: list[SourceColumn]) -> list[SourceColumn]:
    """A `ColumnFinder` for a column whose aliases are all equally likely."""
    return matches


def find_chosen_column(columns: Sequence[SourceColumn], choice: str, *, allow_letter: bool) -> SourceColumn | None:
    """Return the one column that `choice` names by its label, its lowest header cell or its letter, or None."""
    text = " ".join(fold_text(choice).split())
    predicates: list[Callable[[SourceColumn], bool]] = [
        lambda column: column.label == choice,
        lambda column: fold_text(column.label) == text,
        lambda column: normalise_header(choice) in column.keys,
        lambda column: allow_letter and format_column_letters(column.index) == text.upper(),
    ]
    for predicate in predicates:
        matches = list(filter(predicate, columns))
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def build_column_question(name: str, column: str, labels: Sequence[str]) -> AnswerRequiredError:
    """Return the error that asks which of the headers `labels` in the table `name` is `column`."""
    text = Message(
        'It is not clear which column of {name} to read as "{column}": {headers}.',
        name=name,
        column=Message(COLUMN_TITLES[column]),
        headers=[Message("none of these") if label == NO_COLUMN else f'"{label}"' for label in labels],
    )
    options = {label: Message("None of these") if label == NO_COLUMN else wrap_text(label) for label in labels}
    return AnswerRequiredError(UserQuestion(COLUMN_TOPIC_PREFIX + column, text, options))


def _find_candidates(layout: TableLayout, column: str, columns: list[SourceColumn]) -> list[SourceColumn | None]:
    aliases = list(map(normalise_header, layout.headers[column]))
    matches = [source for source in columns if not set(source.keys).isdisjoint(aliases)]
    candidates: list[SourceColumn | None]
    if column in layout.finders:
        candidates = list(layout.finders[column](matches, columns))
    else:
        ranks = [rank_header(source.label, source.keys, aliases, layout.datum) for source in matches]
        candidates = [source for source, rank in zip(matches, ranks, strict=True) if rank == min(ranks)]
    # An empty column, or a copy of another, leaves nothing to choose between.
    distinct: dict[tuple[str, ...], SourceColumn | None] = {}
    for candidate in candidates:
        if candidate is None or any(candidate.values):
            distinct.setdefault(candidate.values if candidate else (), candidate)
    return list(distinct.values()) or candidates[:1]


def find_candidate_columns(
    layout: TableLayout, columns: list[SourceColumn], choices: Mapping[str, str], *, allow_letters: bool
) -> dict[str, list[SourceColumn | None]]:
    """Return the candidates in `columns` for each column of `layout` that has any.

    A choice that `columns` lack is ignored, because it can be meant for another sheet.
    """
    candidates: dict[str, list[SourceColumn | None]] = {}
    excluded_columns = {column for column, choice in choices.items() if choice == NO_COLUMN}
    for column, choice in choices.items():
        if choice != NO_COLUMN and (source := find_chosen_column(columns, choice, allow_letter=allow_letters)):
            candidates[column] = [source]
            excluded_columns.update([column, *layout.alternatives.get(column, ())])
    for column in layout.headers:
        if column in layout.fallbacks and layout.has_required(candidates):
            continue
        assigned_indices = {source.index for sources in candidates.values() for source in sources if source}
        free_columns = [source for source in columns if source.index not in assigned_indices]
        if column not in excluded_columns and (sources := _find_candidates(layout, column, free_columns)):
            candidates[column] = sources
    return candidates


def resolve_candidates(name: str, candidates: Mapping[str, list[SourceColumn | None]]) -> dict[str, SourceColumn]:
    """Return the only candidate of each column. Raise `AnswerRequiredError` for the first that has several."""
    for column, sources in candidates.items():
        if len(sources) > 1 and column in COLUMN_TITLES:
            raise build_column_question(name, column, [source.label if source else NO_COLUMN for source in sources])
        if len(sources) > 1:
            raise InputError(
                Message('{name} has two columns for "{column}". Remove or rename one.', name=name, column=column)
            )
    return {column: source for column, (source,) in candidates.items() if source}
