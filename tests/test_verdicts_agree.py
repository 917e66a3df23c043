"""Verdict counts (unsafe, borderline, safe) are consistent across pages, exports and commands."""

import re
from collections import Counter

import pandas as pd
import pyogrio
import pytest

from streetsafe import api
from streetsafe.plotting import palette
from streetsafe.storage import registry
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.pages import find_by_label, run_page

TITLES = {"unsafe": "Feels unsafe", "borderline": "Borderline", "safe": "Feels safe"}


def count_expected_verdicts(study):
    """Count verdicts from the scores and the documented thresholds, independently of the verdict implementation."""
    scores = compute_study_results(study).scored_photos["score"].round(4)
    return Counter("unsafe" if score < 0.45 else "borderline" if score < 0.55 else "safe" for score in scores)


@pytest.fixture(scope="module")
def wuhan():
    return registry.open_study("Wuhan")


@pytest.fixture(scope="module")
def expected_counts(wuhan):
    counts = count_expected_verdicts(wuhan)
    assert set(counts) == set(TITLES)
    return counts


@pytest.mark.slow
def test_map_page_counts_match(wuhan, expected_counts):
    app = run_page(wuhan, "results/map")
    assert {
        name: int(find_by_label(app.metric, title).value.split()[0]) for name, title in TITLES.items()
    } == expected_counts


@pytest.mark.slow
def test_map_filter_count_matches(wuhan, expected_counts):
    app = run_page(wuhan, "results/map?level=photos&verdicts=unsafe")
    assert any(f"The map shows {expected_counts['unsafe']} of" in element.value for element in app.markdown)


def test_legend_class_counts_match(wuhan, expected_counts):
    scale = palette.build_score_scale()
    labels = [
        scale.labels[class_index]
        for class_index in scale.classify_values(compute_study_results(wuhan).scored_photos["score"])
    ]
    assert {name: sum(label.startswith(title) for label in labels) for name, title in TITLES.items()} == expected_counts


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "gpkg", "geojson"])
def test_export_counts_match(wuhan, expected_counts, cli, tmp_path, suffix):
    path = tmp_path / f"photos.{suffix}"
    cli("export", wuhan.name, "--out", path)
    assert Counter(pyogrio.read_dataframe(path, "photos")["verdict"].dropna()) == expected_counts


@pytest.mark.slow
def test_report_counts_match(wuhan, expected_counts, cli, tmp_path):
    cli("report", wuhan.name, "--out", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    reported_counts = {
        name: int(re.search(rf"<td>{title}</td><td>(\d+) \(\d+%\)", report)[1]) for name, title in TITLES.items()
    }
    assert reported_counts == expected_counts


def test_analyse_output_counts_match(wuhan, expected_counts, cli):
    out = cli("analyse", wuhan.name).out
    assert f" {expected_counts['unsafe']} of them feel unsafe" in out
    assert f"\n{expected_counts['borderline']} are borderline" in out
    assert f" {expected_counts['safe']} feel safe" in out


def test_api_counts_match(wuhan, expected_counts):
    assert Counter(api.read_study(wuhan.name)["verdict"].dropna()) == expected_counts


def test_score_command_counts_match_study(ride_study, ride_photo_directory, cli, tmp_path):
    cli("score", ride_photo_directory, "--out", tmp_path / "scores.csv")
    table = pd.read_csv(tmp_path / "scores.csv")
    assert Counter(table["verdict"]) == count_expected_verdicts(ride_study)
    assert "borderline" in set(table["verdict"])
    assert table["policy"].isin(["safe", "unsafe"]).all()


def test_policy_has_two_values_and_follows_clear_verdicts(wuhan):
    photos = compute_study_results(wuhan).scored_photos
    assert set(photos["policy"]) == {"safe", "unsafe"}
    clear_photos = photos[(photos["score"] - 0.5).abs() > 0.15]
    assert (clear_photos["policy"] == clear_photos["verdict"]).all()
