"""Detail panel for the map selection: a photo with its stretch, a street or an area."""

from functools import partial

import pandas as pd
import streamlit as st

from streetsafe.i18n import tr
from streetsafe.planning.problem_states import select_outstanding_problems
from streetsafe.planning.problem_types import get_problem_title
from streetsafe.plotting import palette
from streetsafe.scoring import explanations, stretch_formatting
from streetsafe.scoring.photo_assessment import PhotoAssessment
from streetsafe.scoring.spatial_unit_scores import format_score_summary
from streetsafe.scoring.stretch_scores import RELATIVE_SCORE_NOTE
from streetsafe.scoring.tiers import TIERS
from streetsafe.ui import session, text
from streetsafe.ui.ingestion import example_panel, photo_actions
from streetsafe.ui.planning import planning_cache, problem_form
from streetsafe.ui.results import photo_card, photo_viewer, spatial_unit_cache, thumbnail_list
from streetsafe.ui.results.selection import MapSelection, SelectedItem
from streetsafe.workflows.edits import rename_stretch
from streetsafe.workflows.results import assessments
from streetsafe.workflows.studies import Study, is_example

MAX_LISTED_STRETCHES = 12
MAX_NAME_LENGTH = 80


def _render_rename_form(study: Study, stretch: int) -> None:
    custom_name = session.get_stretches(study).table.at[stretch, "own_name"]
    with st.form(session.make_key(f"stretch-name-{stretch}"), border=False), text.catch_input_errors():
        name = st.text_input(
            tr("Your own name for this stretch"),
            custom_name if isinstance(custom_name, str) else "",
            max_chars=MAX_NAME_LENGTH,
            key=session.make_key(f"own-name-{stretch}"),
            help=tr("It is used on every page and in every file. Leave it empty to go back to the street's name."),
        )
        if st.form_submit_button(tr("Save")):
            rename_stretch(study, stretch, name)
            st.rerun()


def _render_heading(title: str, selection: MapSelection, stretch: int | None = None) -> None:
    """Render `title` and the close button, and a rename popover if `stretch` is given."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.header(text.escape_markdown(title), anchor=False)
        if stretch is not None:
            with st.popover(tr("Rename"), type="tertiary", icon=":material/edit:", key="rename-stretch"):
                example_panel.render_if_editable(partial(_render_rename_form, stretch=stretch), session.get_study())
        st.button(tr("Close"), "close-card", on_click=selection.clear, type="tertiary", icon=":material/close:")


def _render_stretch_labels(study: Study, stretch: int) -> None:
    """Render labels for the stretch's outstanding problems, followed by its positive conditions."""
    problems = planning_cache.get_problems(study)
    problems = select_outstanding_problems(problems[problems["stretch"] == stretch])
    positive_conditions = stretch_formatting.get_positive_conditions(session.get_stretches(study), stretch)
    labels = [(palette.UNSAFE, get_problem_title(row.condition), row.metres) for row in problems.itertuples()]
    labels += [
        (palette.SAFE, explanations.get_term_title(name), metres) for name, metres in positive_conditions.items()
    ]
    text.render_labels(
        [(colour, f"{title} {stretch_formatting.format_length(metres)}") for colour, title, metres in labels]
    )


def _render_stretch_summary(study: Study, stretch: int) -> None:
    stretches = session.get_stretches(study)
    row = stretches.table.loc[stretch]
    length_text = tr("for these {metres:,.0f} m", metres=row["length_m"])
    text.render_verdict(row["verdict"], row["score"], length_text)
    _render_stretch_labels(study, stretch)
    tier = "" if row["tier"] == "fine" else f"**{tr(TIERS[row['tier']])}** · "
    rank_text = stretch_formatting.format_rank_summary(row, stretches.table["rank"].count())
    st.caption(tier + text.escape_markdown(rank_text), help=tr(RELATIVE_SCORE_NOTE))


def _render_heat_map_section(study: Study, photo: pd.Series, assessment: PhotoAssessment) -> None:
    heat_map = photo_card.select_heat_map(assessment, key=session.make_key(f"photo-{photo.name}"), optional=True)
    if heat_map:
        with text.catch_input_errors():
            assessment = assessments.add_heat_map(study, assessment, photo["file"], heat_map)
    photo_card.render_heat_map(assessment, heat_map)
    photo_card.render_segmentation(assessment)


def _render_detail_expanders(study: Study, photo: pd.Series, assessment: PhotoAssessment) -> None:
    """Render the detail expanders. The content of each is computed only while it is open."""
    expander = st.expander(tr("What the model saw"), key=session.make_choice_key("card-seen"), on_change="rerun")
    if expander.open:
        with expander:
            if assessment.views:
                _render_heat_map_section(study, photo, assessment)
            photo_card.render_reward_chart(assessment)
    photo_card.render_method_details(assessment)


def _render_scored_photo(
    study: Study, selected_item: SelectedItem, selection: MapSelection, *, photo_first: bool
) -> None:
    results = session.get_results(study)
    stretches = session.get_stretches(study)
    assessment = assessments.assess_stored_photo(study, results, selected_item.id)
    photo_viewer.render_photo_viewer(study, assessment, selected_item.position, selection.select_adjacent_photo)
    stretch = stretches.unit_by_photo.get(selected_item.id)
    if stretch is None:
        photo_card.render_headline(assessment, results)
    else:
        renderers = [
            partial(_render_stretch_summary, study, stretch),
            partial(photo_card.render_headline, assessment, results, tr("for this photo")),
        ]
        render_first, render_second = reversed(renderers) if photo_first else renderers
        render_first()
        st.subheader(tr("Its stretch") if photo_first else tr("This photo"), anchor=False)
        st.caption(
            stretch_formatting.format_score_difference(stretches.table.loc[stretch], assessment.prediction["score"])
        )
        render_second()
    _render_detail_expanders(study, results.photos.loc[selected_item.id], assessment)


def _render_photo_card(
    study: Study, selected_item: SelectedItem, selection: MapSelection, *, photo_first: bool
) -> None:
    row = session.get_results(study).photos.loc[selected_item.id]
    _render_heading(
        thumbnail_list.format_photo_title(study, selected_item.id),
        selection,
        session.get_stretches(study).unit_by_photo.get(selected_item.id),
    )
    if pd.notna(row["score"]):
        _render_scored_photo(study, selected_item, selection, photo_first=photo_first)
    else:
        st.write(tr("Not measured yet") if pd.notna(row["file"]) else tr("No photo yet"))
    photo_card.render_attribution(row)
    if pd.notna(row["digest"]) and pd.notna(row["lat"]):
        problem_form.render_photo_problem_button(study, selected_item.id)
    if not is_example(study):
        photo_actions.render_photo_actions(study, [selected_item.id])


def _render_least_safe_stretches(study: Study, table: pd.DataFrame, selection: MapSelection) -> None:
    stretch_ids = table["score"].dropna().nsmallest(MAX_LISTED_STRETCHES).index
    if stretch_ids.empty:
        st.write(tr("No photo yet"))
        return
    st.subheader(tr("Stretches that feel least safe"), anchor=False)
    thumbnail_list.render_thumbnail_list(
        study, thumbnail_list.build_unit_rows(study, session.get_stretches(study), stretch_ids), selection.select_item
    )


def _render_street_card(study: Study, name: str, selection: MapSelection) -> None:
    table = session.get_stretches(study).filter_by_name(name)
    _render_heading(name, selection)
    st.caption(
        tr(
            "Length: {metres:,.0f} m. Stretches with photos: {photographed:,} of {count:,}.",
            metres=table["length_m"].sum(),
            photographed=table["score"].count(),
            count=len(table),
        )
    )
    _render_least_safe_stretches(study, table, selection)


def _render_area_card(study: Study, selected_item: SelectedItem, selection: MapSelection) -> None:
    unit_scores = spatial_unit_cache.get_spatial_units(study, selected_item.level)
    row = unit_scores.table.loc[selected_item.id]
    _render_heading(spatial_unit_cache.format_titles(study, unit_scores, pd.Index([selected_item.id]))[0], selection)
    if row["photos"]:
        text.render_verdict(row["verdict"], row["score"], tr("for the whole area"))
        st.caption(format_score_summary(row), help=tr(RELATIVE_SCORE_NOTE))
    stretches = session.get_stretches(study)
    stretch_ids = stretches.unit_by_photo[
        stretches.unit_by_photo.index.isin(unit_scores.get_photo_ids(selected_item.id))
    ].unique()
    _render_least_safe_stretches(study, stretches.table.loc[stretch_ids], selection)


def render_selection_card(
    study: Study, selected_item: SelectedItem, selection: MapSelection, *, photo_first: bool = False
) -> None:
    """Render the card for `selected_item`.

    `photo_first` puts the photo's score before the stretch's, so that the first score matches the map's colouring.
    """
    if selected_item.level == "photos":
        _render_photo_card(study, selected_item, selection, photo_first=photo_first)
    elif selected_item.level == "street":
        _render_street_card(study, selected_item.id, selection)
    else:
        _render_area_card(study, selected_item, selection)
