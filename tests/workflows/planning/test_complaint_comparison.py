from datetime import date

import numpy as np
import pandas as pd
import pytest

from streetsafe import api
from streetsafe.errors import InputError
from streetsafe.evaluation.complaint_rate_comparison import compare_complaints
from streetsafe.spatial.datums import convert_from_wgs84
from streetsafe.storage import complaint_records, imports, layers
from streetsafe.workflows.ingestion import import_history
from streetsafe.workflows.ingestion.complaint_import import import_complaints
from streetsafe.workflows.planning.complaint_comparison import locate_complaints
from streetsafe.workflows.results.stretch_scores import compute_stretch_scores
from tests.support.synthetic_streets import create_line, create_locations, create_street_grid

TRUE_SCORES = np.random.default_rng(1).permutation(np.linspace(0.2, 0.8, 60))


@pytest.fixture
def stretches(study):
    return compute_stretch_scores(study, create_street_grid(study, TRUE_SCORES, spacing_metres=60))


def build_complaints(counts):
    street_indices = np.repeat(np.arange(len(counts)), counts)
    return create_locations(street_indices % 10 * 500 + 90, street_indices // 10 * 500 + 20).assign(
        day="2026-03-01", category="Lighting"
    )


def import_and_compare_complaints(study, stretches, records):
    complaint_records.add_complaints(study, records)
    return compare_complaints(locate_complaints(study, stretches))


@pytest.mark.slow
@pytest.mark.parametrize(("ratio", "relation"), [(1.5, "more"), (1, "none"), (1 / 1.5, "fewer")])
def test_comparison_recovers_synthetic_relation(study, stretches, ratio, relation):
    counts = np.random.default_rng(0).poisson(4 * ratio ** ((0.5 - TRUE_SCORES) / 0.1))
    assert import_and_compare_complaints(study, stretches, build_complaints(counts)).relation == relation


@pytest.mark.slow
@pytest.mark.parametrize("counts", [[1] * 20, [100, 100]])
def test_comparison_reports_insufficient_data(study, stretches, counts):
    assert (
        import_and_compare_complaints(study, stretches, build_complaints(counts))
        .format_finding()
        .startswith("There is too little data")
    )


@pytest.mark.slow
def test_comparison_reports_rates_and_disagreements(study, stretches):
    counts = np.full(60, 2)
    counts[[TRUE_SCORES.argmax(), TRUE_SCORES.argmin()]] = [30, 0]
    comparison = import_and_compare_complaints(
        study, stretches, pd.concat([build_complaints(counts), create_locations([250], 250)])
    )
    assert comparison.unmatched_count == 1
    assert comparison.bands.set_index("band").at[2, "per_km"] == pytest.approx(2 / 0.18, rel=0.01)
    assert comparison.get_disagreements("reported")["name"].tolist() == [f"Street {TRUE_SCORES.argmax()}"]
    assert comparison.get_disagreements("quiet")["name"].tolist() == [f"Street {TRUE_SCORES.argmin()}"]


@pytest.mark.slow
def test_rates_are_stratified_by_population(study, stretches):
    layers.store_layer(
        study, "weights", pd.DataFrame({"weight": [500.0], "shape": [create_line((90, 0), (91, 0)).centroid]})
    )
    bands = import_and_compare_complaints(study, stretches, build_complaints([9] + [1] * 59)).bands
    assert bands.groupby("people")["records"].sum().to_dict() == {"all": 68, "fewer": 59, "more": 9}


@pytest.mark.slow
def test_comparison_filters_by_category_and_date(study, stretches):
    complaint_records.add_complaints(
        study, pd.concat([build_complaints([2]), build_complaints([3]).assign(day="2026-05-02", category="Noise")])
    )
    located_complaints = locate_complaints(study, stretches)
    assert compare_complaints(located_complaints, ["Noise"]).table["records"].sum() == 3
    assert compare_complaints(located_complaints, end_date=date(2026, 3, 1)).table["records"].sum() == 2


@pytest.fixture
def hotline_csv(tmp_path):
    """A GBK-encoded CSV in GCJ-02 with two identical complaints, a distinct third, and one without a location."""
    (lon,), (lat,) = convert_from_wgs84(*create_locations([90], 10)[["lon", "lat"]].to_numpy().T, "gcj02")
    rows = [
        f"张三,13912345678,{day},{kind},{lon},{lat},三楼王阿姨说路灯坏了"
        for day, kind in [("2026年3月1日", "路灯")] * 2 + [("2026/3/9 8:00", "噪音")]
    ]
    text = "\n".join(
        ["12345热线工单", "来电人,电话,受理时间,问题类别,经度,纬度,内容", *rows, "李四,13912345678,2026-03-02,路灯,,,"]
    )
    (tmp_path / "热线.csv").write_text(text, encoding="gbk")
    return tmp_path / "热线.csv"


@pytest.mark.slow
def test_import_stores_only_location_date_and_category(study, stretches, hotline_csv, cli):
    result = cli("import", study.name, hotline_csv, "--layer", "records", "--datum", "gcj02")
    assert "no position: 1." in result.err
    stored_complaints = complaint_records.read_complaints(study)
    assert stored_complaints[["day", "category"]].to_numpy().tolist() == [["2026-03-01", "路灯"]] * 2 + [
        ["2026-03-09", "噪音"]
    ]
    content = b"".join(file.read_bytes() for file in study.directory.glob("study.sqlite*"))
    assert [
        private_value for private_value in ("张三", "13912345678", "王阿姨") if private_value.encode() in content
    ] == []
    assert api.read_study(study.name, "stretches")["records"].sum() == 3
    assert api.compare_records(study.name, ["噪音"])["records"].sum() == 1
    assert api.compare_records(study.name, "路灯")["records"].sum() == 2
    assert "Records compared: 2." in cli("records", study.name, "--until", "2026-03-05").err


@pytest.mark.slow
def test_import_is_idempotent_correctable_and_undoable(study, stretches, hotline_csv):
    import_complaints(study, hotline_csv)
    assert str(import_complaints(study, hotline_csv).headline) == "Records added: 0. Already in the study: 3."
    second, first = imports.list_imports(study)[:2]
    imports.undo_import(study, second.id)
    assert (locate_complaints(study, stretches).records["stretch"] >= 0).sum() == 0
    import_history.correct_import(study, first.id, "gcj02")
    assert (locate_complaints(study, stretches).records["stretch"] >= 0).sum() == 3


@pytest.mark.parametrize("category", ["call 139 1234 5678", "李先生87654321", "li@example.com", "x" * 61])
def test_category_with_personal_data_is_rejected(study, tmp_path, category):
    (tmp_path / "r.csv").write_text(f"lat,lon,date,type\n31,103.6,2026-01-01,{category}\n", encoding="utf-8")
    with pytest.raises(InputError, match="row 2: the category looks like"):
        import_complaints(study, tmp_path / "r.csv")
    assert complaint_records.count_complaint_rows(study) == 0


@pytest.mark.parametrize("header", ["来电人", "联系人姓名", "事发地址", "诉求内容", "Caller", "Name", "Contact name"])
def test_personal_data_column_is_rejected_as_category(study, tmp_path, header):
    (tmp_path / "r.csv").write_text(f"lat,lon,date,{header}\n31,103.6,2026-01-01,张三\n", encoding="utf-8")
    with pytest.raises(InputError, match="callers' details"):
        import_complaints(study, tmp_path / "r.csv", answers={"column:category": header})
    assert complaint_records.count_complaint_rows(study) == 0


@pytest.mark.slow
def test_reimport_with_different_category_column_is_rejected(study, tmp_path):
    rows = "lat,lon,date,一级分类,二级分类\n31,103.6,2026-01-01,市政,路灯\n31,103.601,,市政,井盖\n"
    (tmp_path / "r.csv").write_text(rows, encoding="utf-8")
    import_complaints(study, tmp_path / "r.csv")
    with pytest.raises(InputError, match="undo the earlier import"):
        import_complaints(study, tmp_path / "r.csv", answers={"column:category": "二级分类"})
    assert len(complaint_records.read_complaints(study)) == 2
