"""Selection of the safety question in a multi-question survey table, such as Place Pulse."""

import re

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.headers import split_aliases

QUESTION_HEADERS = {
    "question": split_aliases(
        "question, study question, category, dimension, attribute, perception, indicator, criterion, study, 问题, "
        "题目, 维度, 感知维度, 评价维度, 指标, 类别, 問題, frage, pregunta, study id"
    )
}
_PLACE_PULSE_SAFETY_ID = "50a68a51fdc9f05596000002"
_PLACE_PULSE_OTHER_IDS_PATTERN = "50f62c[0-9a-f]{18}|5217c351ad93a7d3e7b07a64"
_SAFETY_QUESTION_PATTERN = re.compile(
    f"safe|secur|sécur|segur|sicher|sicur|veilig|安全|안전|безопас|{_PLACE_PULSE_SAFETY_ID}"
)
_OTHER_QUESTION_PATTERN = re.compile(
    "unsafe|less safe|danger|insecur|insegur|unsicher|不安全|危险|livel|beaut|wealth|boring|depress|clean|walkab|"
    f"comfort|attractive|活力|热闹|美丽|美观|富裕|富有|无聊|压抑|整洁|舒适|{_PLACE_PULSE_OTHER_IDS_PATTERN}"
)
_VERDICTS = {"safe", "unsafe", "borderline", "安全", "不安全"}


def ensure_question_column(sheet: InputTable) -> InputTable:
    """Return `sheet` with a `question` column, using the sheet name if it names a non-safety question."""
    if "question" in sheet.cells:
        return sheet
    title = sheet.sheet_name.casefold()
    return sheet.assign_column(
        "question", sheet.sheet_name if _OTHER_QUESTION_PATTERN.search(title) and title not in _VERDICTS else ""
    )


def filter_safety_rows(table: InputTable) -> tuple[InputTable, list[Message]]:
    """Return the rows of `table` that answer the safety question, and a note that counts the excluded rows.

    If the column holds no recognised question (street types, for example), all rows are retained.
    """
    row_questions = table.normalise_text("question").fillna("")
    questions = set(row_questions.unique()) - {""}
    other_questions = {question for question in questions if _OTHER_QUESTION_PATTERN.search(question)}
    safety_questions = {
        question for question in questions - other_questions if _SAFETY_QUESTION_PATTERN.search(question)
    }
    if safety_questions:
        other_questions = questions - safety_questions
    if not other_questions or other_questions | safety_questions != questions or questions <= _VERDICTS:
        return table, []
    is_excluded = row_questions.isin(other_questions)
    question_list = ", ".join(question[:40] for question in sorted(other_questions)[:10])
    if is_excluded.all():
        raise InputError(
            Message(
                "{table} has no answers about which place looks safer. Its questions are: {questions}.",
                table=table.name,
                questions=question_list,
            )
        )
    note = Message(
        "Rows that were left out because they answer another question than safety: {count:,} ({questions}).",
        count=int(is_excluded.sum()),
        questions=question_list,
    )
    return table.filter_rows(~is_excluded), [note]
