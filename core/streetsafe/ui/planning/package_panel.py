"""Map and table of a programme's packages, and the projects and photos of the selected one."""

from functools import partial

import pandas as pd
import streamlit as st

from streetsafe.i18n import join_sentences, tr
from streetsafe.planning.costs import format_cost
from streetsafe.planning.programme import Programme
from streetsafe.planning.programme_tables import describe_packages
from streetsafe.planning.projects import SELECTION_REASONS
from streetsafe.plotting import maps, palette
from streetsafe.spatial import lines
from streetsafe.spatial.projections import create_points
from streetsafe.ui import map_panel, selection_table, session, text
from streetsafe.ui.planning import project_panel
from streetsafe.ui.planning.problem_table import MAX_UNSCROLLED_ROWS
from streetsafe.workflows.planning.planning_tables import translate_codes
from streetsafe.workflows.studies import Study

MAX_UNFUNDED_PACKAGES = 50
"""The number of packages next in rank that are shown after the funded ones."""
CLICK_RADIUS_METRES = 300
PANEL_HEIGHT_PIXELS = 460
_TABLE_NAME = "packages"
_COLUMNS = ["package", "package_name", "cost", "reason", "year"]


def _select_nearest_package(packages: pd.DataFrame, lat: float, lon: float) -> None:
    point = lines.project_to_mercator(create_points(pd.DataFrame({"lat": [lat], "lon": [lon]})))
    (index,) = lines.find_nearest(point, lines.project_to_mercator(packages["shape"].to_numpy()), CLICK_RADIUS_METRES)
    if index >= 0:
        selection_table.set_selection(_TABLE_NAME, packages.index[[index]])


def _render_package_map(study: Study, packages: pd.DataFrame, selected: pd.Series) -> None:
    colours = [palette.SAFE, palette.HIGHLIGHT]
    shapes = packages["shape"].to_numpy()
    package_layer = maps.build_shape_layer(
        shapes, (~packages["chosen"]).to_numpy(int), colours, tooltips=packages["package_name"].tolist()
    )
    numbered = packages[packages["chosen"] & (packages["package"] < 100)]
    markers = maps.build_marker_layer(numbered, numbered["package"].astype(str).tolist(), colours[:1] * len(numbered))
    highlight = maps.build_highlight_layer(
        packages.loc[[selected.name], "shape"].to_numpy(), colours[0 if selected["chosen"] else 1]
    )
    map_panel.render_map(
        study,
        "package-map",
        maps.compute_shape_bounds(shapes),
        [package_layer, highlight, markers],
        partial(_select_nearest_package, packages),
        PANEL_HEIGHT_PIXELS,
        legend=maps.MapLegend(tr("Packages"), list(zip(colours, [tr("Funded"), tr("Not funded")], strict=True))),
    )


def _render_package_card(study: Study, programme: Programme, package: pd.Series) -> None:
    projects = programme.project_table[programme.project_table["package"].isin([package["package"]])]
    text.render_bold(f"{package['package']}. {package['package_name']}")
    labels = translate_codes(package[["measures", "department"]].to_frame().T).iloc[0]
    st.caption(text.escape_markdown(" · ".join(filter(None, labels))))
    amounts = {name: format_cost(package[name], programme.currency, False) for name in ("works", "fees", "contingency")}
    cost_sentence = tr(
        "{reason}: {cost}. Works {works}, fees {fees}, contingency {contingency}.",
        reason=tr(SELECTION_REASONS[package["reason"]]),
        cost=format_cost(package["cost"], programme.currency, package["placeholder"]),
        **amounts,
    )
    count_sentence = tr("Projects: {count:,}. All are listed under “Projects”.", count=len(projects))
    st.write(text.escape_markdown(join_sentences(cost_sentence, count_sentence)))
    with st.container(horizontal=True):
        project_panel.render_override_buttons(study, projects)
    project_panel.render_project_cards(study, programme, projects)


def render_package_panel(study: Study, programme: Programme) -> None:
    """Render the funded packages and those next in rank. `programme` must have a package."""
    table = programme.package_table
    rows = pd.concat([programme.funded_packages, table[~table["chosen"]].head(MAX_UNFUNDED_PACKAGES)])
    packages = describe_packages(programme, session.get_stretches(study), rows)
    # Numbers change when a project is forced in or out, so the selection is keyed by a package's first problem.
    first_problems = programme.project_table.drop_duplicates("package").set_index("package")["problem"]
    packages = packages.set_axis(first_problems.loc[packages["package"]].to_numpy())
    table_column, map_column = st.columns([3, 2])
    with table_column:
        selected_index = selection_table.render_selection_table(
            translate_codes(packages[_COLUMNS]),
            _TABLE_NAME,
            column_config=project_panel.build_column_config(_COLUMNS, programme.currency),
            hide_index=True,
            height=PANEL_HEIGHT_PIXELS if len(packages) > MAX_UNSCROLLED_ROWS else "content",
            placeholder="",
            selection_mode=["single-row", "single-cell"],
        )
    selected = packages.loc[selected_index[0]] if len(selected_index) else packages.iloc[0]
    with map_column:
        _render_package_map(study, packages, selected)
    _render_package_card(study, programme, selected)
