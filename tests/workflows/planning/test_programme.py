from dataclasses import replace
from itertools import combinations

import pandas as pd
import pytest
from scipy.special import expit, logit

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.planning.default_rules import DEFAULT_RULES
from streetsafe.planning.gains import estimate_gains
from streetsafe.planning.programme_options import ProgrammeOptions
from streetsafe.storage import walks
from streetsafe.ui.planning import programme_cache
from streetsafe.workflows.ingestion.layer_import import import_layer
from streetsafe.workflows.planning import programme
from streetsafe.workflows.planning.budget import parse_budget
from streetsafe.workflows.planning.rules import get_rules, resolve_measure_choice, save_rules
from tests.support.sheets import write_csv


def test_single_photo_is_priced_only_after_confirmation(planning_context):
    key = planning_context.list_projects().query("reason == 'site_check' and action == 'capital'").index[0]
    assert planning_context.list_projects().loc[key, ["cost", "unit_cost", "quantity"]].isna().all()
    planning_context.update_problems(key, decision="confirmed")
    assert planning_context.list_projects(1e9).at[key, "chosen"]


@pytest.mark.parametrize("changes", [{"decision": "dismissed"}, {"status": "done"}])
def test_dismissed_or_done_problem_overrides_forced_inclusion(planning_context, changes):
    key = planning_context.find_first_problem("cables")
    planning_context.update_problems(key, forced="in", **changes)
    assert key not in planning_context.list_projects().index


def test_added_problem_is_funded_on_safe_stretch(planning_context):
    table = planning_context.stretches.table
    lat, lon = table.loc[table.query("street_type != 'expressway'")["score"].idxmax(), ["lat", "lon"]]
    api.add_problem(planning_context.study.name, "poor_lighting", lat, lon, metres=120)
    project = planning_context.build_programme().funded_projects.query("source == 'planner'")
    assert project[["condition", "unit", "metres"]].to_numpy().tolist() == [["poor_lighting", "each", 120]]


def test_problem_without_rule_cannot_be_forced_in(study):
    save_rules(study, [])
    with pytest.raises(InputError, match='no measure for "Overhead cables"'):
        resolve_measure_choice(study, "cables", {"forced": "in"})


def test_school_and_new_walk_each_raise_cached_priority(planning_context, tmp_path):
    study = planning_context.study
    stretch = planning_context.list_projects().index[0][0]
    lat, lon, shape = planning_context.stretches.table.loc[stretch, ["lat", "lon", "shape"]]

    def get_priority():
        return programme_cache.get_programme(study).project_table.query(f"stretch == {stretch}")["priority"].max()

    initial_priority = get_priority()
    walks.add_walks(study, {"To school": shape})
    assert get_priority() == pytest.approx(2 * initial_priority)
    import_layer(study, "schools", write_csv(tmp_path, "name,lat,lon", f"School,{lat + 0.002},{lon}"))
    assert get_priority() == pytest.approx(3 * initial_priority)


def test_womens_ratings_reorder_rated_stretches(planning_context):
    study, stretches = planning_context.study, planning_context.stretches
    options = ProgrammeOptions(need_source="women")
    with pytest.raises(InputError, match="fewer than 5 voters"):
        programme.set_programme_options(study, options)
    stretch_ids = stretches.table["score"].nsmallest(4).index
    photo_ids = [int(stretches.get_photo_ids(stretch)[0]) for stretch in stretch_ids]
    with study.open_transaction("labels") as connection:
        for voter in "abcde":
            connection.execute("INSERT INTO voters (id, gender) VALUES (?, 'female')", [voter])
            rows = [(f"{voter}-{left}-{right}", left, right, voter) for left, right in combinations(photo_ids, 2)]
            connection.executemany("INSERT INTO votes VALUES (?, ?, ?, 'left', ?, NULL, NULL)", rows)
    programme.set_programme_options(study, options)
    scores = programme.load_stretch_factors(study, stretches, options)["score"]
    assert scores[stretch_ids].tolist() == stretches.table.loc[stretch_ids[::-1], "score"].tolist()


def test_gain_is_change_in_score_without_the_condition(planning_context):
    results, stretches = planning_context.results, planning_context.stretches
    projects = planning_context.build_programme().projects.query("condition == 'cables'")
    project = projects[projects["stretch"].map(stretches.table["photos"]) == 1].head(1)
    photo_ids = pd.Index(project["photos"].item())
    term = results.model.reward.compute_condition_terms(results.feature_set.select_rows(photo_ids))["cables"].item()
    score = results.photos.loc[photo_ids, "score"].item()
    gain, low, high = estimate_gains(project, results, stretches).iloc[0]
    assert gain == pytest.approx(expit(logit(score) - term) - score)
    assert low < gain < high


def test_api_returns_documented_columns_and_package_layer(planning_context):
    planning_context.confirm_all_problems()
    projects = api.programme(planning_context.study.name)
    documented = {"measure", "quantity", "unit", "unit_cost", "cost", "placeholder", "gain", "low", "high", "reason"}
    assert documented <= set(projects)
    packages = api.read_study(planning_context.study.name, "packages").query("chosen")
    assert packages["works"].sum() == pytest.approx(projects.query("chosen")["cost"].sum())
    assert 0 < packages["cost"].sum() <= 1_000_000
    assert packages["draft"].all()


def test_at_most_three_options_are_saved(study):
    for budget in (1, 2, 3):
        programme.set_budget(study, budget)
        programme.save_programme(study, f"Option {budget}")
    with pytest.raises(InputError, match="At most 3"):
        programme.save_programme(study, "Fourth")
    programme.restore_programme(study, study.settings.saved_programmes["Option 1"])
    assert study.settings.budget == 1


def test_editing_cost_clears_placeholder_flag(study):
    first, second = DEFAULT_RULES[:2]
    save_rules(study, [replace(first, unit_cost=900), replace(second, name="Lamps")])
    assert [rule.placeholder for rule in get_rules(study)] == [False, True]


@pytest.mark.parametrize("text", ["1200000", "¥1,200,000", "120万", "１２０ 万元", "1.2 million", "1 200 000"])
def test_budget_parser_accepts_common_formats(text):
    assert parse_budget(text, "¥") == 1_200_000


@pytest.mark.parametrize("text", ["", "lots", "-5", "inf", "$100", "1e30"])
def test_budget_parser_rejects_invalid_amounts(text):
    with pytest.raises(InputError, match="budget"):
        parse_budget(text, "¥")
