import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streetsafe.survey import ratings, true_skill
from streetsafe.survey.vote_tables import POINTS_BY_WINNER
from streetsafe.tabular.previews import PREVIEW_ROWS
from tests.support.edge_case_files import A, B, C, D, E, F

PREVIEW_LINE_COUNT = 2 + PREVIEW_ROWS
"""The column assignments, the header and the first rows."""


@pytest.fixture(params=ratings.RATING_METHODS)
def rank_command(request, edge_case_table_directory, cli):
    def run_rank(name):
        result = cli("rank", edge_case_table_directory / name, "--method", request.param)
        assert result.status == 0
        assert result.out.splitlines()[0] == "photo,rating,uncertainty,comparisons,label"
        return pd.read_csv(io.StringIO(result.out), index_col="photo"), result.err

    return run_rank


@pytest.mark.parametrize(
    ("name", "orders", "warning"),
    [
        ("votes.csv", [[A, B, C, D, E, F]], ""),
        ("votes-upset.csv", [[A, B, C, D]], ""),
        ("votes-two-groups.csv", [[A, B, C], [D, E, F]], "fall into 2 groups"),
        ("votes-self.csv", [[A, B, C]], "row 4"),
        ("votes-unknown-winner.csv", [[A, B, C]], 'row 4: the winner must be left, right or equal, but it is "maybe"'),
    ],
)
def test_vote_file_gives_expected_order(rank_command, name, orders, warning):
    table, err = rank_command(name)
    assert table.index.tolist() == [photo for order in orders for photo in order]
    assert all((table.loc[order, "rating"].diff().dropna() < 0).all() for order in orders)
    assert err.startswith(f"Columns read from {name}")
    assert warning in err
    if not warning:
        assert len(err.splitlines()) == PREVIEW_LINE_COUNT


@pytest.mark.parametrize("name", ["votes-cycle.csv", "votes-all-ties.csv"])
def test_cyclic_or_tied_votes_give_equal_ratings_and_no_label(rank_command, name):
    table, _ = rank_command(name)
    assert table["rating"].nunique() == 1
    assert table["label"].count() == 0


@pytest.mark.parametrize("points", [1, 0.5, 0])
def test_single_vote_matches_trueskill_package(points):
    environment = true_skill.create_environment(np.array([points]))
    ranks = [1 - points, points]
    expected = [
        team[0] for team in environment.rate([(environment.create_rating(),), (environment.create_rating(),)], ranks)
    ]
    means, sigmas = true_skill.fit_true_skill(np.array([0]), np.array([1]), np.array([points]), 2)
    np.testing.assert_allclose([means, sigmas], np.transpose([(r.mu, r.sigma) for r in expected]), atol=1e-3)


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from(list(POINTS_BY_WINNER))).filter(
            lambda v: v[0] != v[1]
        ),
        min_size=1,
    ),
    st.sampled_from(list(ratings.RATING_METHODS)),
)
def test_ratings_are_invariant_to_vote_order_and_side(rows, method):
    votes = pd.DataFrame(rows, columns=["left", "right", "winner"])
    mirrored_votes = (
        votes[::-1].set_axis(["right", "left", "winner"], axis=1).replace({"left": "right", "right": "left"})
    )
    first, second = (ratings.compute_ratings(table, method).sort_index() for table in (votes, mirrored_votes))
    assert first["rating"].between(0, 1).all()
    np.testing.assert_allclose(first["rating"], second["rating"], atol=0.01)


def test_direct_label_overrides_only_marginal_rating():
    safe = ratings.combine_labels(pd.Series({1: 0.4, 2: 0.02, 3: 0.7}), pd.Series({1: 1.0, 2: 1.0, 4: 0.0}))
    assert (safe > 0.5).to_dict() == {1: True, 2: False, 3: True, 4: False}
