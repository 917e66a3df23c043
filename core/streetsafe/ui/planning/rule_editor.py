"""Editor for the rules and their unit costs, with download and import. Unsaved edits last for the session."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from streetsafe.errors import Answers
from streetsafe.i18n import current_language, join_sentences, tr
from streetsafe.planning import rules
from streetsafe.planning.default_rules import resolve_label, translate_label
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.planning.rules import MeasureRule
from streetsafe.planning.street_types import STREET_TYPES
from streetsafe.study_titles import format_study_title
from streetsafe.tabular import tables
from streetsafe.tabular.previews import TablePreview
from streetsafe.tabular.price_columns import PRICE_LAYOUT
from streetsafe.tabular.price_lists import read_price_list
from streetsafe.ui import confirmation, download_trigger, inputs, session, table_preview, text
from streetsafe.workflows.planning.catalogue_import import import_catalogue
from streetsafe.workflows.planning.planning_tables import format_header
from streetsafe.workflows.planning.problem_list import get_problem_types
from streetsafe.workflows.planning.programme_documents import build_rule_document
from streetsafe.workflows.planning.rules import get_rules, save_rules, validate_rule
from streetsafe.workflows.studies import Study

EDITOR_HEIGHT_PIXELS = 480
_COLUMN_WIDTHS = {
    "condition": 120, "street_types": 130, "name": 170, "unit_cost": 105, "unit": 60, "per_metre": 95, "action": 85,
    "department": 100, "placeholder": 75,
}  # fmt: skip
"""In pixels and in display order. With the row selector they fill `table_layout.PAGE_WIDTH_PIXELS`."""


@dataclass
class _RuleDraft:
    """Streamlit discards the edits of a `data_editor` that is not rendered, so they are copied here on each run."""

    saved_rules: list[MeasureRule]
    edited_rules: list[MeasureRule]
    editor_rules: list[MeasureRule]
    """The data that the current editor widget was created with."""
    editor_key: str = ""


def _get_draft(study: Study) -> _RuleDraft:
    saved_rules = get_rules(study)
    draft: _RuleDraft | None = st.session_state.get(session.make_key("rule-draft"))
    if draft is None or draft.saved_rules != saved_rules:
        draft = st.session_state[session.make_key("rule-draft")] = _RuleDraft(saved_rules, saved_rules, saved_rules)
    return draft


def has_unsaved_edits(study: Study) -> bool:
    """Return whether this session has edited the study's rules without saving them."""
    draft = _get_draft(study)
    return draft.edited_rules != draft.saved_rules


def _build_select_column(column: str, titles: dict[Any, str], **options: Any) -> Any:
    return st.column_config.SelectboxColumn(
        format_header(column), options=titles, format_func=titles.__getitem__, **options
    )


def _build_column_config(study: Study, conditions: list[str]) -> dict[str, Any]:
    problem_titles = {name: get_problem_title(name) for name in [*get_problem_types(study), *conditions] if name}
    street_titles: dict[Any, str] = {name: tr(STREET_TYPES[name]) for name in rules.RULE_STREET_TYPES}
    configs: dict[str, Any] = {
        "condition": _build_select_column("condition", problem_titles),
        "street_types": st.column_config.MultiselectColumn(
            format_header("street_types"),
            options=street_titles,
            format_func=street_titles.__getitem__,
            default=list(street_titles),
        ),
        "name": st.column_config.TextColumn(format_header("name")),
        "department": st.column_config.TextColumn(format_header("department")),
        "action": _build_select_column(
            "action", {name: tr(title) for name, title in rules.ACTIONS.items()}, default=rules.CAPITAL
        ),
        "unit": _build_select_column("unit", {name: rules.get_unit_title(name) for name in rules.UNITS}),
        "per_metre": st.column_config.NumberColumn(
            format_header("per_metre"),
            help=tr("The units that are needed for each metre over which the problem is seen. A site counts once."),
        ),
        "unit_cost": st.column_config.NumberColumn(
            format_header("unit_cost", study.settings.currency), format="localized"
        ),
        "placeholder": st.column_config.CheckboxColumn(
            tr(rules.PLACEHOLDER_LABEL), default=False, help=tr("This mark is removed when you save another cost.")
        ),
    }
    return {
        column: {**config, "width": _COLUMN_WIDTHS[column], "help": config["help"] or config["label"]}
        for column, config in configs.items()
    }


def _convert_to_rules(edited_table: pd.DataFrame) -> list[MeasureRule]:
    defaults = dict.fromkeys(["name", "condition", "unit", "department"], "") | {"action": rules.CAPITAL}
    rows = edited_table.dropna(how="all", subset=["name", "condition", "unit_cost"]).fillna(defaults)
    rows = rows.astype({"per_metre": float, "unit_cost": float}).assign(
        name=rows["name"].map(resolve_label),
        department=rows["department"].map(resolve_label),
        placeholder=rows["placeholder"].eq(True),
        street_types=rows["street_types"].map(lambda names: tuple(names) if pd.api.types.is_list_like(names) else ()),
    )
    return [MeasureRule(**row) for row in rows.to_dict("records")]


def _render_table(study: Study, draft: _RuleDraft) -> None:
    language_suffix = f"-{current_language.get()}"
    if not draft.editor_key.endswith(language_suffix) or draft.editor_key not in st.session_state:
        # Streamlit stores edits by row index, so new data needs a new widget key.
        st.session_state["rule-editor-count"] = st.session_state.get("rule-editor-count", 0) + 1
        draft.editor_key = f"rule-editor-{st.session_state['rule-editor-count']}{language_suffix}"
        draft.editor_rules = draft.edited_rules
    table = rules.build_rule_table(draft.editor_rules)
    edited_table = st.data_editor(
        table.assign(
            name=table["name"].map(translate_label).astype("str"),
            department=table["department"].map(translate_label).astype("str"),
            street_types=table["street_types"].map(list),
        ),
        column_config=_build_column_config(study, table["condition"].unique().tolist()),
        column_order=list(_COLUMN_WIDTHS),
        hide_index=True,
        num_rows="dynamic",
        height=EDITOR_HEIGHT_PIXELS,
        key=draft.editor_key,
    )
    draft.edited_rules = _convert_to_rules(edited_table)


def _discard_draft() -> None:
    st.session_state.pop(session.make_key("rule-draft"), None)


def _save_rules(study: Study, new_rules: list[MeasureRule] | None, currency: str | None = None) -> None:
    save_rules(study, new_rules, currency)
    _discard_draft()


def _render_price_import(study: Study) -> None:
    file = st.file_uploader(
        tr("Your own rules or price list, from Excel or CSV (columns: measure, problem, unit, unit cost)"),
        tables.TABLE_SUFFIXES,
        key=session.make_key("price-list"),
    )
    encoding = inputs.select_encoding(file)
    currency = study.settings.currency

    def read_preview(path: Path, answers: Answers) -> TablePreview:
        return read_price_list(path, currency, encoding.name, answers).preview

    columns = PRICE_LAYOUT.headers
    answers = table_preview.select_columns("prices", file, encoding, columns, read_preview, currency) if file else None
    with st.container(horizontal=True, vertical_alignment="center"):
        is_submitted = st.button(
            tr("Import"), session.make_key("import-prices"), disabled=answers is None or has_unsaved_edits(study)
        )
        remove_unlisted = st.checkbox(
            tr("Remove the measures that are not in the file"), key=session.make_key("prices-alone")
        )
    if file and answers is not None and is_submitted:
        with text.catch_input_errors(), inputs.save_temporary_copy(file) as path:
            import_result = import_catalogue(study, path, encoding.name, replace_all=remove_unlisted, answers=answers)
            st.session_state[session.make_key("prices-imported")] = join_sentences(*import_result.format_messages())
            st.rerun()
    success_message = st.session_state.pop(session.make_key("prices-imported"), None)
    if success_message:
        st.success(text.escape_markdown(success_message))


def render_rule_editor(study: Study) -> None:
    draft = _get_draft(study)
    currency = study.settings.currency
    st.caption(tr("Each rule gives the measure for one problem on some types of street. Enforcement costs no capital."))
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    message_container = st.container()
    _render_table(study, draft)
    entered_currency = st.text_input(
        tr("Currency"),
        currency,
        key=session.make_key(f"currency-{currency}"),
        help=tr("The sign or code that is shown with amounts. Changing it converts nothing."),
        width=120,
        persist_state="session",
    )
    if toolbar.button(tr("Save"), session.make_key("save-rules"), type="primary"):
        with message_container, text.catch_input_errors():
            _save_rules(study, draft.edited_rules, entered_currency)
            st.rerun()
    if toolbar.button(tr("Download the rules"), session.make_key("download-rules"), icon=":material/download:"):
        with message_container, text.catch_input_errors():
            document = build_rule_document(list(map(validate_rule, draft.edited_rules)), currency)
            download_trigger.start_download(document.to_bytes(".xlsx"), f"{study.file_stem}-rules.xlsx")
    with toolbar:
        confirmation.render_confirm_button(
            tr("Reset to the placeholders"),
            tr(
                'Reset the rules in "{study}"? The measures and costs that you entered will be lost.',
                study=format_study_title(study.name),
            ),
            partial(_save_rules, study, None),
            session.make_key("reset-rules"),
        )
        if draft.edited_rules != draft.saved_rules:
            st.button(tr("Discard the changes"), session.make_key("discard-rules"), on_click=_discard_draft)
        if draft.edited_rules != draft.saved_rules or entered_currency != currency:
            st.caption(tr("Your changes are not saved yet."))
    _render_price_import(study)
