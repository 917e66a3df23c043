"""Projects and packages as they are shown and exported: with names, locations and the reason for each choice."""

from functools import cache

import pandas as pd
import shapely

from streetsafe.i18n import Message, gettext_noop, tr, wrap_text
from streetsafe.learning.verdicts import MIN_BORDERLINE_SCORE, SCORE_DECIMALS, round_score
from streetsafe.planning.priority import PEDESTRIAN_COLUMNS
from streetsafe.planning.problem_types import PROBLEM_TYPES, get_problem_title
from streetsafe.planning.programme import Programme, translate_labels
from streetsafe.planning.programme_options import DESTINATION_LAYERS
from streetsafe.planning.projects import INACTIVE_REASONS
from streetsafe.scoring.stretch_scores import StretchScores

_PEDESTRIAN_CLAUSES = {
    "schools": gettext_noop("it is within walking distance of a school"),
    "care_homes": gettext_noop("it is within walking distance of a care home"),
    "stops": gettext_noop("it is within walking distance of a stop"),
    "walk": gettext_noop("it is on a saved walk"),
}
_UNSAFE_CLAUSES = {
    "model": gettext_noop("the stretch feels unsafe (score {score:.2f})"),
    "women": gettext_noop("women rate the stretch as unsafe"),
    "older": gettext_noop("older people rate the stretch as unsafe"),
}


def explain_project(project: pd.Series, need_source: str) -> Message:
    """Return one sentence on why `project`, a row of `Programme.projects`, is chosen or proposed."""
    condition = project["condition"]
    problem = Message(PROBLEM_TYPES[condition].title) if condition in PROBLEM_TYPES else get_problem_title(condition)
    score = round_score(project["score"])
    unsafe_clause = Message(_UNSAFE_CLAUSES[need_source if project["is_rated"] else "model"], score=score)
    optional_clauses = [
        (project["forced"] == "in", Message("you included it")),
        (project["decision"] == "confirmed", Message("the problem is confirmed")),
        (project["decision"] == "example_confirmed", Message("a model-labelled example confirms the problem")),
        (project["severity"] == 3, Message("it is serious")),
        (score < MIN_BORDERLINE_SCORE, unsafe_clause),
        *((project[column], Message(_PEDESTRIAN_CLAUSES[column])) for column in PEDESTRIAN_COLUMNS),
        (project["population"] > 0.5, Message("many people are nearby")),
    ]
    reasons = (
        Message("it mends a failed basic (“{problem}”)", problem=problem)
        if project["is_basic"]
        else Message("it mends “{problem}”", problem=problem)
    )
    clauses = [clause for applies, clause in optional_clauses if applies]
    for clause in clauses[:-1]:
        reasons = Message("{clauses}, {clause}", clauses=reasons, clause=clause)
    if clauses:
        reasons = Message("{clauses}, and {clause}", clauses=reasons, clause=clauses[-1])
    if project["chosen"]:
        return Message("Chosen because {reasons}.", reasons=reasons)
    return Message("Proposed because {reasons}.", reasons=reasons)


def _format_explanations(projects: pd.DataFrame, need_source: str) -> pd.Series:
    columns = ["condition", "forced", "decision", "severity", "is_rated", "is_basic", "chosen", *PEDESTRIAN_COLUMNS]
    inputs = projects[columns].assign(
        score=projects["score"].round(SCORE_DECIMALS), population=projects["population"] > 0.5
    )

    @cache
    def format_explanation(values: tuple[object, ...]) -> str:
        return str(explain_project(pd.Series(values, inputs.columns, object), need_source))

    sentences = pd.Series(list(map(format_explanation, inputs.itertuples(index=False))), projects.index, "str")
    return sentences.mask(projects["reason"].isin(INACTIVE_REASONS), "")


def _add_position(table: pd.DataFrame) -> pd.DataFrame:
    points = shapely.point_on_surface(table["shape"].to_numpy(object))
    return table.assign(lat=shapely.get_y(points), lon=shapely.get_x(points))


def describe_projects(programme: Programme, stretches: StretchScores, rows: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return `rows` of `project_table` (by default all) translated, with `title`, `why`, `draft`, `lat` and `lon`."""
    rows = programme.project_table if rows is None else rows
    titles = stretches.format_titles(pd.Index(rows["stretch"].unique()))
    return _add_position(translate_labels(rows)).assign(
        title=rows["stretch"].map(titles),
        metres=rows["metres"].round().clip(lower=1),
        why=_format_explanations(rows, programme.options.need_source),
        draft=programme.is_draft,
    )


def _build_package_name(kind: str, street: str, junctions: list[str], stretch_count: int) -> Message:
    if len(junctions) == 2:
        return Message("{street}, from {start} to {end}", street=street, start=junctions[0], end=junctions[1])
    if junctions:
        return Message("{street}, near {junction}", street=street, junction=junctions[0])
    if kind == "corridor" or stretch_count == 1:
        return wrap_text(street)
    if kind == "area":
        return Message("Around {street}", street=street)
    return Message("Small works on {count:,} stretches, including {street}", count=stretch_count, street=street)


def _format_package_names(packages: pd.DataFrame, stretches: StretchScores) -> pd.Series:
    """Return a unique name for each of `packages`. Those at the same location get lot numbers."""
    titles = stretches.format_titles(pd.Index(packages["main_stretch"].unique()))
    # Junctions locate a corridor, so it does not need the number of a stretch.
    street_names = packages["main_stretch"].map(stretches.table["name"]).where(packages["junctions"].map(bool))
    streets = street_names.astype(object).fillna(packages["main_stretch"].map(titles))
    messages = map(
        _build_package_name, packages["kind"], streets, packages["junctions"], packages["stretches"], strict=True
    )
    names = pd.Series(list(map(str, messages)), packages.index, "str")
    duplicates = names[names.duplicated(keep=False)]
    lot_numbers = duplicates.groupby(duplicates).cumcount() + 1
    lot_names = [tr("{name}, lot {number}", name=name, number=lot_numbers[key]) for key, name in duplicates.items()]
    return names.mask(names.index.isin(duplicates.index), pd.Series(lot_names, duplicates.index, "str"))


def describe_packages(programme: Programme, stretches: StretchScores, rows: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return `rows` of `package_table` (by default all) translated, with `package`, `package_name`, `measures`,
    `draft`, `shape` (the parts of their stretches' lines, WGS 84), `lat` and `lon`.
    """
    rows = programme.package_table if rows is None else rows
    projects = programme.project_table[programme.project_table["package"].isin(rows.index)]
    measures = translate_labels(projects.sort_values("cost", ascending=False)[["package", "measure"]].drop_duplicates())
    measures_by_package: dict[int, list[str]] = {number: [] for number in rows.index}
    for number, measure in measures.itertuples(index=False):
        measures_by_package[number].append(measure)
    members = projects[["package", "stretch"]].drop_duplicates()
    members = members.assign(row=rows.index.get_indexer(members["package"])).sort_values("row")
    member_lines = members["stretch"].map(stretches.table["shape"]).to_numpy(object)
    described = translate_labels(rows.drop(columns=[*DESTINATION_LAYERS, "junctions"])).assign(
        package=rows.index,
        package_name=_format_package_names(programme.package_table, stretches)[rows.index],
        measures=pd.Series(list(map(tr("; ").join, measures_by_package.values())), rows.index, "str"),
        draft=programme.is_draft,
        shape=shapely.multilinestrings(member_lines, indices=members["row"].to_numpy()) if len(rows) else None,
    )
    return _add_position(described).rename_axis(None)
