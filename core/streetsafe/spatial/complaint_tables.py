"""Reads a table of complaint or incident records. Only the position, date and category columns are read."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from streetsafe.errors import NO_ANSWERS, AnswerRequiredError, Answers, InputError, UserQuestion, require_one_of
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.spatial import coordinates
from streetsafe.spatial.locations import prepare_coordinate_sheets
from streetsafe.tabular.cells import DATE_VALUE_PATTERN, InputTable, concatenate_sheets, prefix_location
from streetsafe.tabular.column_mapping import select_all_matches
from streetsafe.tabular.header_rows import SourceColumn
from streetsafe.tabular.headers import normalise_header, split_aliases
from streetsafe.tabular.previews import TablePreview, build_preview
from streetsafe.tabular.tables import read_sheets

_DATE_HEADERS = split_aliases(
    "date, day, reported, report date, date reported, reported at, created, created date, created at, received, "
    "open dt, opened, open date, date opened, opened date, "
    "date received, incident date, occurred, requested datetime, datetime, timestamp, time, 日期, 发生日期, 发生时间, "
    "受理日期, 受理时间, 来电日期, 来电时间, 投诉日期, 投诉时间, 诉求时间, 上报日期, 上报时间, "
    "登记日期, 登记时间, 报警时间, 创建时间, 时间"
)
_CATEGORY_HEADERS = split_aliases(
    "category, type, complaint type, complaint category, incident type, incident category, request type, "
    "service name, crime type, kind, class, 类别, 问题类别, 问题类型, 问题分类, 投诉类别, 投诉类型, 事件类别, "
    "事件类型, 事项分类, 案件类型, 一级分类, 大类, 分类, 类型, 诉求类型, 工单类型"
)
_PERSONAL_HEADER_PATTERN = (
    r"姓名|(?:来电|诉求|投诉|反映|举报|报警|联系|当事|上报)人(?:名称)?$|电话|手机|联系方式|邮箱|身份证|地址|住址|内容|"
    r"^(?:full|first|last|sur)?name$|(?:caller|complainant|reporter|resident|customer|contact)s?(?:name)?$|reportedby|"
    r"phone|mobile|email|address"
)
"""Matches a header, normalised by `normalise_header`, of a column with personal data. It cannot be the category."""
MAX_CATEGORY_LENGTH = 60
_PERSONAL_DATA_PATTERN = r"(?:\d[ -]?){10,}|\D\d{7,}|\d{7,}\D|\d{3,4}-\d{7}|\w@\w"
"""Matches a telephone number or an email address. A short numeric code is a valid category."""
MAX_COMPLAINT_ROWS = 1_000_000
MAX_INVALID_FRACTION = 0.1
"""Invalid rows are skipped up to this fraction of a table. More of them suggest that a column is misread."""
SHARED_POINT_TOPIC = "shared-points"
MIN_SHARED_POINT_RECORDS = 8
SHARED_POINT_MEDIAN_RATIO = 5
"""A shared point has at least this many times the median record count of a coordinate."""


@dataclass(frozen=True)
class ComplaintTable:
    complaints: pd.DataFrame
    """`lat`, `lon` (WGS 84), `day` and `category`."""
    unlocated_count: int
    """The number of valid rows that had no position."""
    skipped_rows: list[Message]
    """The location and the error of each invalid row."""
    preview: TablePreview


def _find_date_columns(matches: list[SourceColumn], columns: list[SourceColumn]) -> list[SourceColumn]:
    """A `ColumnFinder` that prefers known headers over columns that only have dates as values."""
    dated_columns = [column for column in columns if column.has_mostly(DATE_VALUE_PATTERN)]
    # A column "time" beside a column "date" holds only the time of day.
    known_columns = [column for column in matches if any(column.values) and not column.has_mostly(r"^\d\d?[:时]")]
    return [column for column in known_columns if column in dated_columns] or known_columns or dated_columns


def _parse_categories(table: InputTable) -> pd.Series:
    text = table.cells["category"].str.replace(r"\s+", " ", regex=True)
    normalised_text = table.normalise_text("category")
    # In a column of free text, the rows that pass the check are callers' words too, so none may be kept.
    is_free_text = normalised_text.nunique() > normalised_text.count() / 2
    (replace(table, row_errors=None) if is_free_text else table).reject_invalid_rows(
        (text.str.len() > MAX_CATEGORY_LENGTH) | normalised_text.str.contains(_PERSONAL_DATA_PATTERN, na=False),
        "category",
        gettext_noop(
            "the category looks like a caller's own words or number, which a study must not hold. Shorten it, or "
            "choose another column for the category."
        ),
    )
    # Categories are case-insensitive, and keep the first spelling in the table.
    return text.groupby(normalised_text).transform("first")


def _reject_personal_columns(sheet: InputTable) -> None:
    header = sheet.headers.get("category", "")
    if re.search(_PERSONAL_HEADER_PATTERN, normalise_header(header)):
        raise InputError(
            Message(
                'The column "{header}" holds callers\' details, which a study must not hold. Choose another column for '
                "the category.",
                header=header,
            )
        )


def _list_skipped_rows(table: InputTable) -> list[Message]:
    """Return a message for each of `table.row_errors`. Raise `InputError` above `MAX_INVALID_FRACTION`."""
    row_errors = table.row_errors or {}
    if len(row_errors) > MAX_INVALID_FRACTION * len(table.cells):
        most_common_id = Counter(error.id for error in row_errors.values()).most_common(1)[0][0]
        row = next(row for row, error in row_errors.items() if error.id == most_common_id)
        count_message = Message(
            "{count:,} of the {total:,} rows cannot be read, which is too many to skip.",
            count=len(row_errors),
            total=len(table.cells),
        )
        raise InputError(join_messages(prefix_location(table.format_row_location(row), row_errors[row]), count_message))
    return [prefix_location(table.format_row_location(row), row_errors[row]) for row in sorted(row_errors)]


def read_complaints(
    path: Path, datum: str, encoding: str | None = None, answers: Answers = NO_ANSWERS
) -> ComplaintTable:
    """Return the complaint records in the table at `path`. `answers` holds the user's column choices."""
    layout = coordinates.build_coordinate_layout(
        {"category": _CATEGORY_HEADERS, "date": _DATE_HEADERS},
        datum,
        finders={"date": _find_date_columns, "category": select_all_matches},
    )
    layout = replace(layout, max_rows=MAX_COMPLAINT_ROWS, collect_row_errors=True)
    sheets = prepare_coordinate_sheets(read_sheets(path, layout, encoding, answers), datum, answers)
    for sheet in sheets:
        _reject_personal_columns(sheet)
    table = concatenate_sheets(sheets)
    complaints = coordinates.parse_positions(table, datum)
    complaints["day"] = table.parse_dates("date").reindex(complaints.index) if "date" in table.cells else np.nan
    complaints["category"] = _parse_categories(table).reindex(complaints.index) if "category" in table.cells else np.nan
    skipped_rows = _list_skipped_rows(table)
    complaints = complaints.drop(index=list(table.row_errors or {}), errors="ignore")
    if complaints.empty:
        raise InputError(Message("{file} contains no points. Choose a file that has points.", file=path.name))
    unlocated_count = len(table.cells) - len(complaints) - len(skipped_rows)
    preview = build_preview(sheets, complaints.rename(columns={"day": "date"}))
    return ComplaintTable(complaints, unlocated_count, skipped_rows, preview)


def filter_shared_points(complaints: pd.DataFrame, name: str, answers: Answers) -> pd.DataFrame:
    """Return the `complaints` to import, after asking about coordinates that implausibly many records share.

    Hotline systems give records without an address one default coordinate. Raise `AnswerRequiredError` if there is
    such a coordinate in the table `name`, and `answers` does not say whether to "omit" or "keep" its records.
    """
    positions = pd.MultiIndex.from_frame(complaints[["lat", "lon"]].round(6))
    counts = positions.value_counts()
    threshold = max(
        MIN_SHARED_POINT_RECORDS,
        SHARED_POINT_MEDIAN_RATIO * counts.median(),
        # In a large table, an ordinary address collects dozens of records.
        min(len(complaints) / 100, 100),
    )
    shared_counts = counts[counts >= threshold]
    if shared_counts.empty:
        return complaints
    options = {"omit": Message("Leave these records out"), "keep": Message("Keep them: they really belong there")}
    if SHARED_POINT_TOPIC in answers:
        require_one_of(answers[SHARED_POINT_TOPIC], options)
        return complaints if answers[SHARED_POINT_TOPIC] == "keep" else complaints[~positions.isin(shared_counts.index)]
    lat, lon = shared_counts.index[0]
    text = Message(
        "{count:,} of the {total:,} records in {name} have the same position: latitude {lat:.4f}, longitude {lon:.4f}. "
        "This can be a default position for records without an address, which would distort the comparison.",
        count=shared_counts.iloc[0],
        total=len(complaints),
        name=name,
        lat=lat,
        lon=lon,
    )
    other_points = Message(
        "Other positions with very many records: {points:,}, with {count:,} records in all.",
        points=len(shared_counts) - 1,
        count=shared_counts.iloc[1:].sum(),
    )
    text = join_messages(text, other_points if len(shared_counts) > 1 else None)
    raise AnswerRequiredError(UserQuestion(SHARED_POINT_TOPIC, text, options, list(map(list, shared_counts.index))))
