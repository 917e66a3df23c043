import pytest

from streetsafe import api
from streetsafe.errors import InputError
from tests.support.sheets import write_csv


@pytest.mark.parametrize(
    ("lines", "columns", "options", "expected_row"),
    [
        (["shot,N,E", "a.jpg,30.5,114.4"], ["photo=shot", "lat=n", "lon=C"], [], "a.jpg 30.5 114.4"),
        (["one,two,pick", "a,b,left"], ["left=two", "right=one", "winner=pick"], [], "b a left"),
        (["photo,score,mine", "a,3,safe"], ["label=mine"], [], "a safe 1"),
        (
            ["date,lat,lon,why", "x,30.5,114.4,Lamp"],
            ["date=none", "category=why"],
            ["--layer", "records"],
            "114.4 Lamp",
        ),
    ],
)
def test_import_reads_named_columns_and_prints_them(study, cli, tmp_path, lines, columns, options, expected_row):
    result = cli("import", study.name, write_csv(tmp_path, *lines), *options, *(f"--column={text}" for text in columns))
    assert result.status == 0, result.err
    assert "Columns read from table.csv" in result.err
    assert expected_row in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--column=label=verdcit", "Its headers are: photo, lat, lon, verdict."),
        ("--column=colour=verdict", '"colour" is not one of these'),
        ("--column=label", "needs NAME=HEADER"),
    ],
)
def test_invalid_column_option_is_refused(study, cli, tmp_path, option, message):
    result = cli("import", study.name, write_csv(tmp_path, "photo,lat,lon,verdict", "a,30,114,safe"), option)
    assert (result.status, message in result.err) == (2, True)


@pytest.mark.slow
def test_question_names_option_that_answers_it(study, cli, tmp_path):
    path = write_csv(tmp_path, "名称,问题,单位,含税单价,除税单价", "Duct,cables,m,1.96,1.8")
    assert '--column unit_cost="HEADER"' in cli("catalogue", study.name, "--import", path).err
    cli("catalogue", study.name, "--import", path, "--column", "unit_cost=除税单价", "--scale", "1000")
    assert api.read_catalogue(study.name).query("name == 'Duct'")["unit_cost"].tolist() == [1800]


@pytest.mark.slow
def test_python_names_columns_and_returns_preview(study, tmp_path):
    path = write_csv(tmp_path, "shot,where,a,b", 'a.jpg,"39.2904,-76.6122",2026-03-25,2026-04-01')
    with pytest.raises(InputError, match='"a", "b"'):
        api.import_records(study.name, path)
    preview = api.import_records(study.name, path, columns={"date": "b"}, order="lat-lon")
    assert preview.loc["date"].tolist() == ["b", ["2026-04-01"]]
    preview = api.import_table(study.name, path, columns={"photo": "shot"}, order="lat-lon")
    assert preview.at["lat", "first_values"] == ["39.2904"]
