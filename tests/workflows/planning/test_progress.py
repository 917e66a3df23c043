import io
from dataclasses import replace
from datetime import date, timedelta
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from streetsafe import api, i18n
from streetsafe.errors import InputError
from streetsafe.planning.progress_messages import format_change, list_findings, list_progress_notes, summarise_effect
from streetsafe.storage import backups, baselines, complaint_records, models
from streetsafe.workflows.planning import progress_assessment
from streetsafe.workflows.planning.adoption import adopt_programme, export_spots_gpx
from streetsafe.workflows.planning.progress_assessment import assess_progress, load_adopted_packages
from streetsafe.workflows.planning.rules import save_rules
from streetsafe.workflows.reporting.progress_report import render_progress_report
from streetsafe.workflows.results import photo_images
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support import adopted_towns as towns
from tests.support.documents import extract_docx_texts, extract_html_texts
from tests.support.pages import assert_no_errors, find_by_label, run_page
from tests.support.planning import create_planning_context
from tests.support.synthetic_photos import populate_study

pytestmark = pytest.mark.slow
IS_TREATED = towns.PHOTO_STREETS < towns.TREATED_COUNT


@pytest.fixture
def town(study):
    return towns.plan_town(study)


def finish_works(town, baseline, taken="2025-05-01", effect=0.1):
    """Mark all works done, add photos from a camera that scores 0.15 higher, and return the new context."""
    town.update_problems(*baseline.works.index, status="done")
    towns.photograph_town(town.study, taken, 1)
    noise = np.random.default_rng(0).normal(0, 0.01, len(IS_TREATED))
    later_scores = towns.BASELINE_SCORES + 0.15 + effect * IS_TREATED + noise
    # The earlier photos now score 0, so only their frozen scores give the expected result.
    return towns.load_context(town.study, np.concatenate([0 * later_scores, later_scores]))


def assess_town(context):
    return assess_progress(context.study, context.results, baselines.read_baseline(context.study))


def add_complaints(study, days, streets):
    records = pd.DataFrame(map(towns.get_street_vertex, streets), columns=["lat", "lon"])
    complaint_records.add_complaints(study, records.assign(day=days, category="Lighting"))


def test_baseline_survives_a_backup_and_lists_spots_with_headings(town):
    baseline = towns.adopt_town(town)
    restored = baselines.read_baseline(backups.duplicate_study(town.study, f"{town.study.name} copy"))
    assert restored.summary == baseline.summary
    for name in ("stretches", "photos", "works", "packages"):
        pd.testing.assert_frame_equal(getattr(restored, name), getattr(baseline, name), check_dtype=False)
    names = [point.text for point in ElementTree.fromstring(export_spots_gpx(restored)).findall("{*}wpt/{*}name")]
    assert len(names) == len(towns.PHOTO_STREETS)
    assert names[0].startswith("1 · face east (90°) · Street ")


def test_adoption_refuses_a_draft_a_wrong_date_and_a_repeat(town):
    arguments = town.study, town.results, town.stretches
    with pytest.raises(InputError, match="in the future"):
        adopt_programme(*arguments, date.today() + timedelta(days=1))
    with pytest.raises(InputError, match=r"taken later \(48\)"):
        adopt_programme(*arguments, date(2024, 4, 30))
    towns.adopt_town(town)
    with pytest.raises(InputError, match="already adopted"):
        towns.adopt_town(town)
    save_rules(town.study, None)
    with pytest.raises(InputError, match="is a draft"):
        adopt_programme(*arguments)
    assert baselines.list_adoption_dates(town.study) == [towns.ADOPTED]


def test_work_is_counted_from_statuses_and_withdrawn_problems_are_not_closed(town):
    assert load_adopted_packages(town.study) is None
    keys = towns.adopt_town(town).works.index
    assert "No work is recorded" in str(summarise_effect(assess_town(town)))
    town.update_problems(*keys[:2], status="done")
    town.update_problems(keys[2], decision="dismissed")
    assessment = assess_town(town)
    table = assessment.build_target_table()
    assert table.loc[["problems", "lighting"], ["target", "achieved"]].to_numpy().tolist() == [[5, 2], [500, 200]]
    assert "not been photographed again" in str(summarise_effect(assessment))
    assert "not been measured yet" in str(summarise_effect(replace(assessment, pending_count=48)))
    assert "under_way" in set(load_adopted_packages(town.study)["status"])
    town.update_problems(*keys[3:], status="done")
    assert set(load_adopted_packages(town.study)["status"]) == {"done"}
    assert assess_town(town).build_target_table().loc[["packages", "problems"], "is_met"].tolist() == [True, False]


@pytest.mark.parametrize(("effect", "expected"), [(0, "unclear"), (0.1, "improved")])
def test_effect_uses_frozen_scores_and_excludes_the_camera(town, effect, expected):
    estimate = assess_town(finish_works(town, towns.adopt_town(town), effect=effect)).score_estimate
    assert estimate.verdict == expected
    assert estimate.effect.value == pytest.approx(effect, abs=0.01)
    assert estimate.summarise_group(is_treated=False)["change"] == pytest.approx(0.15, abs=0.01)


def test_treated_streets_photographed_in_another_season_give_no_estimate(town):
    context = finish_works(town, towns.adopt_town(town), np.where(IS_TREATED, "2025-07-01", "2025-01-15"))
    assert "within one month" in str(summarise_effect(assess_town(context)))


def test_undated_photos_and_comparison_streets_with_work_are_left_out(town):
    context = finish_works(town, towns.adopt_town(town), np.where(towns.PHOTO_STREETS == 0, None, "2025-05-01"))
    towns.add_town_problem(context, 10, status="done")
    assessment = assess_town(context)
    assert assessment.score_estimate.stretches["is_treated"].value_counts().to_dict() == {True: 4, False: 10}
    assert [str(note).rpartition(": ")[2] for note in list_progress_notes(assessment)[-3:]] == ["1.", "1.", "3."]


def test_later_photos_are_scored_by_the_baseline_model_or_both_periods_by_the_active_one(town, monkeypatch):
    baseline = towns.adopt_town(create_planning_context(town.study))
    finish_works(town, baseline)
    original = compute_study_results(town.study)
    models.activate_model(town.study, models.load_bundled_model("paper"))
    active = compute_study_results(town.study)

    def assert_scored_by(results, *, is_rescored):
        assessment = assess_progress(town.study, active, baseline)
        assert (assessment.model.card, assessment.is_rescored) == (results.model.card, is_rescored)
        assert len(assessment.pairs) > 20
        scores = results.photos.set_index("digest")["score"]
        for side in ("before", "after"):
            assert assessment.pairs[f"score_{side}"].tolist() == scores[assessment.pairs[f"digest_{side}"]].tolist()

    assert_scored_by(original, is_rescored=False)
    without_later_features = replace(original, photos=original.photos[: len(IS_TREATED)])
    monkeypatch.setattr(progress_assessment, "compute_study_results", lambda *_: without_later_features)
    assert_scored_by(active, is_rescored=True)


def test_ratings_are_frozen_and_compared(town, monkeypatch):
    ratings = pd.Series(towns.BASELINE_SCORES, town.results.photos.index)
    monkeypatch.setattr("streetsafe.workflows.planning.adoption.load_photo_ratings", lambda _: ratings)
    context = finish_works(town, towns.adopt_town(town))
    later_ratings = (ratings / 2 + 0.2 * IS_TREATED).set_axis(ratings.index + len(ratings))
    monkeypatch.setattr(progress_assessment, "load_photo_ratings", lambda _: later_ratings)
    assert "ratings, the net change is +0.20" in str(list_findings(assess_town(context))[-1])


@pytest.mark.parametrize("language", i18n.LANGUAGES)
def test_report_has_the_findings_and_blurred_pairs_but_no_private_text(town, language, monkeypatch):
    add_complaints(town.study, ["2023-01-01"] + ["2023-12-31"] * 8, [8] + [0] * 8)
    context = finish_works(town, towns.adopt_town(town))
    add_complaints(town.study, ["2024-07-01", "2025-06-30"], [0, 8])
    monkeypatch.setattr(photo_images, "load_blurred_image", lambda *_: Image.new("RGB", (80, 60)))
    assessment = assess_town(context)
    docx, html = (
        render_progress_report(context.study, context.results, context.stretches, assessment, suffix, language)
        for suffix in (".docx", ".html")
    )
    with i18n.use_language(language):
        findings = list(map(str, list_findings(assessment)))
    assert "+0.10" in findings[1]
    assert "8.9" in findings[2]
    assert "1.1" in findings[2]
    for texts in (extract_docx_texts(docx), extract_html_texts(html)):
        assert set(findings) <= set(texts)
        assert "Private" not in "".join(texts)
    assert html.count(b"data:image/jpeg") == 2 * towns.TREATED_COUNT


def test_commands_and_api_agree(town, cli, tmp_path):
    name = town.study.name
    assert "no adopted programme" in cli("progress", name).err
    assert "Stretches to treat: 5" in cli("adopt", name, "--date", towns.ADOPTED).err
    assert cli("progress", name, "--out", tmp_path / "early.docx").status == 0
    assert cli("progress", name, "--out", tmp_path / "spots.gpx").status == 0
    spots = api.where_to_photograph(name, gpx=tmp_path / "api.gpx")
    assert (tmp_path / "spots.gpx").read_bytes() == (tmp_path / "api.gpx").read_bytes()
    assert set(spots["heading"]) == {90}
    api.adopt(name)
    finish_works(town, baselines.read_baseline(town.study))
    printed = cli("progress", name, "--date", towns.ADOPTED)
    table = api.progress(name, tmp_path / "report.html", adopted=towns.ADOPTED)
    assert pd.read_csv(io.StringIO(printed.out))["achieved"].tolist() == table["achieved"].tolist()
    assert format_change(table.attrs["effect"]["low"]) in printed.err
    assert api.progress(name).attrs["effect"] is None
    assert "2024-06-01" in cli("progress", name, "--date", "2020-01-01").err
    assert cli("adopt", name, "--withdraw").status == 2
    assert cli("adopt", name, "--withdraw", "--date", towns.ADOPTED).status == 0
    assert baselines.list_adoption_dates(town.study) == [date.today()]


def test_panel_adopts_and_withdraws(town):
    app = run_page(town.study, "reporting/report")
    assert_no_errors(find_by_label(app.button, "Adopt the programme").click().run())
    assert ["Metres of street lit", "500", "0", "0% done"] in app.dataframe[0].value.to_numpy().tolist()
    for label in ("Create the progress report", "List the spots to photograph (GPX)"):
        assert_no_errors(find_by_label(app.button, label).click().run())
    assert len(app.get("download_button")) == 2
    find_by_label(app.button, "Withdraw the adoption").click().run()
    assert_no_errors(app.button(f"confirm-withdraw-{date.today()}").click().run())
    assert baselines.list_adoption_dates(town.study) == []


def test_panel_explains_that_a_study_without_positions_has_no_package(study):
    populate_study(study, 5, locations=pd.DataFrame({"lat": [np.nan] * 5, "lon": np.nan}))
    assert "has no package yet" in run_page(study, "reporting/report").info[-1].value
