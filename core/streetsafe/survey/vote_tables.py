"""The vote schema, and parsing of users' vote tables and label tables."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from streetsafe.errors import NO_ANSWERS, Answers, InputError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.survey import questions
from streetsafe.tabular.cells import InputTable, concatenate_sheets, prefix_location
from streetsafe.tabular.column_mapping import TableLayout, get_column_choices, select_all_matches
from streetsafe.tabular.header_rows import SourceColumn
from streetsafe.tabular.headers import split_aliases
from streetsafe.tabular.name_matching import normalise_name
from streetsafe.tabular.photo_columns import PHOTO_COLUMNS, resolve_photo_column
from streetsafe.tabular.previews import TablePreview, build_preview
from streetsafe.tabular.tables import MissingColumnsError, read_sheets

POINTS_BY_WINNER = {"left": 1.0, "equal": 0.5, "right": 0.0}
"""The left photo's points for each value of `winner`. A vote has `left`, `right` and `winner`."""
VOTER_TRAITS = {
    "gender": {"female": gettext_noop("Female"), "male": gettext_noop("Male"), "other": gettext_noop("Other")},
    "age": {"under 18": gettext_noop("Under 18"), "18-29": "18–29", "30-44": "30–44", "45-59": "45–59", "60+": "60+"},
    "residence": {
        "neighbourhood": gettext_noop("In this neighbourhood"),
        "city": gettext_noop("Elsewhere in this city"),
        "visitor": gettext_noop("Somewhere else"),
    },
}
TRAIT_LABELS = {
    "gender": gettext_noop("Gender"),
    "age": gettext_noop("Age group"),
    "residence": gettext_noop("Where you live"),
}
SCORE_NOISE = 1.0
"""The assumed uncertainty of an imported score, in standard deviations of the table's scores."""

_VOTE_HEADERS = {
    **{
        side: split_aliases(
            f"{side}, {side} photo, {side} id, {side} image, photo {side}, image {side}, {side} image id, "
            f"{word}, {word}图, {word}边, {word}侧, {word}侧图片, {word}侧照片, {word}圖"
        )
        for side, word in (("left", "左"), ("right", "右"))
    },
    "winner": split_aliases("winner, choice, safer, vote, 胜者, 选择, 结果, 更安全, 选择结果, 获胜者"),
    **questions.QUESTION_HEADERS,
    "id": ("vote id",),
    "voter": ("voter", "voter id", "投票人"),
    "seconds": ("seconds",),
    "left_out": ("left out",),
    "gender": ("gender", "性别"),
    "age": ("age", "age group", "年龄"),
    "residence": ("residence", "居住地"),
}
_WINNER_ALIASES = {
    **dict.fromkeys(["left", "l", "左", "左图", "左边", "左侧"], "left"),
    **dict.fromkeys(["right", "r", "右", "右图", "右边", "右侧"], "right"),
    **dict.fromkeys(["equal", "tie", "draw", "same", "=", "相同", "一样", "差不多", "平局"], "equal"),
}
_LABEL_HEADERS = {
    **PHOTO_COLUMNS,
    **questions.QUESTION_HEADERS,
    "probability": ("probability",),
    "verdict": ("verdict",),
    "label": ("label", "safe", "标签", "是否安全"),
    "score": split_aliases(
        "score, rating, 分数, 得分, 评分, safety score, trueskill score, q score, 安全感评分, 安全得分"
    ),
}
_JUDGEMENT_COLUMNS = {"probability", "label", "score"}
_LABEL_LAYOUT = TableLayout(
    _LABEL_HEADERS,
    [list(PHOTO_COLUMNS), ["label", "score", "probability"]],
    finders={"score": select_all_matches},
    alternatives={"photo": PHOTO_COLUMNS} | dict.fromkeys(_JUDGEMENT_COLUMNS, (*_JUDGEMENT_COLUMNS, "verdict")),
)
_LABEL_VALUES = {
    **dict.fromkeys(["safe", "1", "1.0", "true", "yes", "安全", "是"], 1.0),
    **dict.fromkeys(["unsafe", "0", "0.0", "false", "no", "不安全", "否"], 0.0),
}
_TRAIT_ALIASES = {"f": "female", "女": "female", "woman": "female", "m": "male", "男": "male", "man": "male"}


@dataclass(frozen=True)
class VoteTable:
    votes: pd.DataFrame
    skip_reasons: dict[Message, Message]
    """The error message of each invalid row, keyed by file name and row number."""
    notes: list[Message]
    format_row_location: Callable[[int], Message]
    """Returns the file name and row number for an index of `votes`."""
    preview: TablePreview


@dataclass(frozen=True)
class LabelTable:
    safe_probabilities: pd.Series
    """The probability that each photo is safe, indexed by photo name."""
    notes: list[Message]
    preview: TablePreview


def _merge_safety_rows(sheets: list[InputTable]) -> tuple[InputTable, list[Message]]:
    """Return the safety question's rows from all `sheets`, and notes on what was read and excluded."""
    table, notes = questions.filter_safety_rows(
        concatenate_sheets([questions.ensure_question_column(sheet) for sheet in sheets])
    )
    if len(sheets) > 1:
        notes.insert(0, Message("These sheets were read: {sheets}.", sheets=[sheet.sheet_name for sheet in sheets]))
    return table, notes


def _unify_name_case(cells: pd.DataFrame) -> pd.DataFrame:
    """Return `cells` with names that differ only in case replaced by their first occurrence."""
    names = pd.unique(cells.to_numpy().ravel())
    canonical_names = {normalise_name(name): name for name in reversed(names)}
    return (
        cells.copy()
        if len(canonical_names) == len(names)
        else cells.map(lambda name: canonical_names[normalise_name(name)])
    )


def _find_winner_columns(matches: list[SourceColumn], _columns: list[SourceColumn]) -> list[SourceColumn]:
    """A `ColumnFinder` that prefers the columns whose values name a side."""
    return [column for column in matches if column.has_mostly(f"^(?:{'|'.join(_WINNER_ALIASES)})$")] or matches


def _compute_fingerprints(cells: pd.DataFrame, source_ids: pd.Series) -> list[str]:
    """Return a hash of each row's source id and `cells`, and of the number of identical rows before it."""
    columns = [source_ids.tolist(), *(cells[name].fillna("").tolist() for name in cells)]
    row_counts: dict[str, int] = {}
    fingerprints = []
    for row in zip(*columns, strict=True):
        row_key = normalise_name("\t".join(row))
        earlier_count = row_counts.get(row_key, 0)
        row_counts[row_key] = earlier_count + 1
        fingerprints.append(hashlib.sha256(f"{row_key}\t{earlier_count}".encode()).hexdigest()[:16])
    return fingerprints


def read_votes(path: Path, encoding: str | None = None, answers: Answers = NO_ANSWERS) -> VoteTable:
    """Return the valid votes in the table `path`, and the reason why each other row was skipped.

    The votes have `left`, `right`, `winner`, `voter`, `seconds`, `left_out`, each of `VOTER_TRAITS`, the file's `id` if
    it has at least 16 characters, and a content hash, `fingerprint`.
    """
    layout = TableLayout(_VOTE_HEADERS, ["left", "right", "winner"], finders={"winner": _find_winner_columns})
    sheets = read_sheets(path, layout, encoding, answers)
    table, notes = _merge_safety_rows(sheets)
    table = replace(table, cells=table.cells.reindex(columns=list(_VOTE_HEADERS), fill_value="").astype("str"))
    votes = _unify_name_case(table.cells[["left", "right"]])
    winner_text = table.normalise_text("winner")
    votes["winner"] = winner_text.map(_WINNER_ALIASES)
    for side in ("left", "right"):
        votes.loc[votes["winner"].isna() & (winner_text == table.normalise_text(side)), "winner"] = side
    error_masks = {
        gettext_noop("the name of a photo is missing."): (votes["left"] == "") | (votes["right"] == ""),
        gettext_noop("{left} is compared with itself. A vote needs two different photos."): votes["left"]
        == votes["right"],
        gettext_noop('the winner must be left, right or equal, but it is "{winner}".'): votes["winner"].isna(),
    }
    row_errors = pd.Series("", votes.index).case_when([(mask, text) for text, mask in error_masks.items()])
    skip_reasons = {
        table.format_row_location(row): Message(text, **table.cells.loc[row])
        for row, text in row_errors[row_errors != ""].items()
    }
    if (row_errors != "").all():
        location, reason = next(iter(skip_reasons.items()))
        raise InputError(
            join_messages(prefix_location(location, reason), Message("None of the votes in this table can be used."))
        )
    votes["voter"] = table.cells["voter"].replace("", np.nan)
    votes["seconds"] = table.parse_numbers("seconds")
    votes["left_out"] = table.normalise_text("left_out").map(_LABEL_VALUES) == 1
    for trait in VOTER_TRAITS:
        votes[trait] = table.normalise_text(trait).replace(_TRAIT_ALIASES)
    votes = votes[row_errors == ""]
    # A short id, such as a row number, is ignored because it may collide with an id in another file.
    source_ids = table.cells.loc[votes.index, "id"]
    votes["id"] = source_ids.where(source_ids.str.len() >= 16)
    votes["fingerprint"] = _compute_fingerprints(votes[["left", "right", "winner", "voter"]], source_ids)
    return VoteTable(votes, skip_reasons, notes, table.format_row_location, build_preview(sheets, votes))


def _select_judgement_column(sheet: InputTable, chosen_columns: Collection[str]) -> InputTable | None:
    """Return `sheet` with only its preferred judgement column, or None if it has none.

    The values of `chosen_columns`, which the user named, are not checked for plausibility.
    """
    if "probability" in sheet.cells:
        column = "probability"
    elif "label" in sheet.cells and (
        "label" in chosen_columns or sheet.normalise_text("label").isin(_LABEL_VALUES).any()
    ):
        column = "label"
    # A table that also has verdicts was exported from a model, so its scores must not become labels.
    elif "score" in sheet.cells and "verdict" not in sheet.cells:
        column = "score"
    else:
        return None
    unused_columns = _JUDGEMENT_COLUMNS - {column}
    headers = {name: header for name, header in sheet.headers.items() if name not in unused_columns}
    return replace(sheet, cells=sheet.cells.drop(columns=list(unused_columns), errors="ignore"), headers=headers)


def _parse_probabilities(table: InputTable) -> pd.Series:
    """Return each row's probability of "safe", from its `probability`, `label` or `score` column."""
    safe_probabilities = pd.Series(np.nan, table.cells.index)
    if "probability" in table.cells:
        safe_probabilities = table.parse_numbers("probability")
        table.reject_invalid_rows(
            (safe_probabilities < 0) | (safe_probabilities > 1),
            "probability",
            gettext_noop("the probability {cell} is not between 0 and 1."),
        )
    if "label" in table.cells:
        label_text = table.normalise_text("label")
        is_unknown = label_text.notna() & ~label_text.isin(_LABEL_VALUES)
        table.reject_invalid_rows(
            is_unknown, "label", gettext_noop('the label "{cell}" is not recognised. Write safe or unsafe (or 1 or 0).')
        )
        safe_probabilities = safe_probabilities.fillna(label_text.map(_LABEL_VALUES).astype(float))
    if "score" in table.cells:
        scores = table.parse_numbers("score")
        safe_probabilities = safe_probabilities.fillna(
            ndtr((scores - scores.mean()) / (SCORE_NOISE * scores.std() + 1e-12))
        )
    return safe_probabilities


def read_labels(
    path: Path, encoding: str | None = None, known_names: Collection[str] = (), answers: Answers = NO_ANSWERS
) -> LabelTable:
    """Return the labels in the table `path`. `known_names` is used to detect the photo name column.

    The table may have a column of probabilities, labels or scores. A score above the mean gives a probability above
    0.5.
    """
    chosen_columns = get_column_choices(answers, _JUDGEMENT_COLUMNS)
    all_sheets = read_sheets(path, _LABEL_LAYOUT, encoding, answers)
    sheets = list(filter(None, (_select_judgement_column(sheet, chosen_columns) for sheet in all_sheets)))
    if not sheets:
        raise MissingColumnsError(
            Message(
                '{path} needs a header row with the columns "photo" and "label", or "photo" and "score".',
                path=path.name,
            )
        )
    sheets = resolve_photo_column(sheets, known_names)
    table, notes = _merge_safety_rows(sheets)
    safe_probabilities = _parse_probabilities(table)
    table.reject_invalid_rows(
        (table.cells["photo"] == "") & safe_probabilities.notna(),
        "photo",
        gettext_noop("the name of a photo is missing."),
    )
    if safe_probabilities.isna().all():
        raise InputError(
            Message("{path} contains no labels. Fill in a label or a score for at least one photo.", path=path.name)
        )
    # Multiple rows for one photo are different people's judgements, so they are averaged.
    means = safe_probabilities.groupby(_unify_name_case(table.cells[["photo"]])["photo"], sort=False).mean()
    preview = build_preview(sheets, table.cells.assign(probability=safe_probabilities.round(2)))
    return LabelTable(means.dropna(), notes, preview)
