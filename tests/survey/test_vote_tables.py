import pytest

from streetsafe.errors import InputError
from streetsafe.survey.ratings import compute_ratings
from streetsafe.survey.vote_tables import read_labels, read_votes
from tests.support.sheets import write_csv, write_workbook

HEADER = "left,right,winner"


@pytest.mark.parametrize(
    ("column", "safety", "other"),
    [
        ("category", "safety", "boring"),
        ("study_question", "Which place looks safer?", "Which place looks older?"),
        ("study_id", "50a68a51fdc9f05596000002", "50f62c41a84ea7c5fdd2e454"),
        ("问题", "哪里更安全", "哪里更不安全"),
    ],
)
def test_only_safety_question_votes_are_read(tmp_path, column, safety, other):
    result = read_votes(write_csv(tmp_path, f"{HEADER},{column}", f"a,b,left,{safety}", *[f"a,b,right,{other}"] * 2))
    assert result.votes["winner"].tolist() == ["left"]
    assert "safety: 2 (" in str(result.notes[0])


def test_non_question_category_does_not_filter_votes(tmp_path):
    path = write_csv(tmp_path, f"{HEADER},category", "a,b,left,housing", "a,c,left,beauty spot")
    assert len(read_votes(path).votes) == 2


def test_table_without_safety_question_is_rejected(tmp_path):
    with pytest.raises(InputError, match="Its questions are: lively"):
        read_votes(write_csv(tmp_path, f"{HEADER},category", "a,b,left,lively"))


def test_votes_are_read_from_all_sheets_except_other_questions(tmp_path):
    sheets = {"Monday": [HEADER, "a,b,left"], "周二": ["右,左,胜者", "c,b,左"], "Lively": [HEADER, "a,c,right"]}
    assert read_votes(write_workbook(tmp_path, sheets)).votes["left"].tolist() == ["a", "b"]


def test_labels_are_read_from_all_sheets(tmp_path):
    sheets = {"Places": ["photo,lat,lon", "z,1,2"], "One": ["photo,label", "a,safe"], "Two": ["照片,标签", "b,不安全"]}
    assert read_labels(write_workbook(tmp_path, sheets)).safe_probabilities.to_dict() == {"a": 1, "b": 0}


def test_only_safety_scores_become_labels(tmp_path):
    path = write_csv(tmp_path, "photo,score,question", "a,9,safer", "b,1,safer", "b,90,wealthier")
    assert (read_labels(path).safe_probabilities > 0.5).to_dict() == {"a": True, "b": False}


@pytest.mark.parametrize(
    "remaining_rows",
    [["b,c,left,"], ['b,c,left,"fine"'], ['b,c,left,wall of 6"'], ["b,c,left,"] * 20_000],
    ids=["never closed", "another opens", "closed by chance", "long"],
)
def test_unterminated_quote_reports_row(tmp_path, remaining_rows):
    with pytest.raises(InputError, match="row 3: a quotation mark"):
        read_votes(write_csv(tmp_path, f"{HEADER},comment", "a,c,left,", 'a,b,left,"too dark', *remaining_rows))


def test_multiline_cell_is_accepted(tmp_path):
    path = write_csv(tmp_path, f"{HEADER},comment", 'a,b,left,"too dark,', 'and narrow"', "b,c,left,")
    assert read_votes(path).votes["left"].tolist() == ["a", "b"]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("upset", ["left", "equal"])
def test_single_upset_preserves_chain_order(tmp_path, upset):
    chain = [f"p{n},p{n + 1},left" for n in range(30)] * 100
    photo_ratings = compute_ratings(read_votes(write_csv(tmp_path, HEADER, *chain, f"p30,p0,{upset}")).votes)
    assert photo_ratings.index.tolist() == [f"p{n}" for n in range(31)]


def test_cell_text_is_normalised(tmp_path):
    rows = ["-,-,-,-", "a\xa0b,c,left\0,ｓａｆｅｔｙ", "a b,c,left,safety"]
    result = read_votes(write_csv(tmp_path, f"{HEADER},category", *rows))
    assert result.votes["left"].tolist() == ["a b", "a b"]
    assert not result.skip_reasons
