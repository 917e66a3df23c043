import pytest


@pytest.mark.parametrize(
    "arguments",
    [
        ["score", "no such folder"],
        ["score", ".", "--model", "nonsense"],
        ["score", ".", "--datum", "gcj02"],
        ["score", ".", "--out", "missing/scores.csv"],
        ["analyse", "no such study"],
        ["train", "Wuhan"],
        ["report", "Dujiangyan", "--out", "report.html"],
        ["export", "Wuhan", "--out", "wuhan.shp"],
        ["survey", "Wuhan"],
        ["download", "Dujiangyan", "--provider", "baidu"],
    ],
)
def test_invalid_input_exits_2_with_one_message(cli, arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli(*arguments)
    assert result.status == 2
    assert result.out == ""
    assert len(result.err.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []
