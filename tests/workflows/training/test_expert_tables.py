import pytest

from streetsafe.errors import InputError
from streetsafe.learning.expert import DEFAULT_EXPERT_TABLE, SIGN_SOURCES
from streetsafe.workflows.training.expert_tables import (
    is_expert_table_edited,
    read_expert_table,
    save_expert_table,
    validate_expert_table,
)


def build_table_with_cell(name, column, value):
    table = DEFAULT_EXPERT_TABLE.copy()
    table.loc[name, column] = value
    return table


def test_save_persists_valid_table_and_rejects_invalid(study):
    save_expert_table(study, build_table_with_cell("wall", "reward", -2))
    with pytest.raises(InputError, match="the reward for “Sky”"):
        save_expert_table(study, build_table_with_cell("sky", "reward", None))
    assert read_expert_table(study).at["wall", "reward"] == -2


@pytest.mark.parametrize(
    ("name", "threshold", "message"),
    [
        ("greenery", 15, "“Greenery” must be a number from 0 to 1. For 15%, enter 0.15."),
        ("wire", 2, "from 0 to 1"),
        ("entropy", 15, "from 0 to 8"),
        ("cars", -1, "from 0 to 1,000"),
        ("sky", None, "“Sky”"),
    ],
)
def test_out_of_range_threshold_is_rejected(name, threshold, message):
    with pytest.raises(InputError, match=message):
        validate_expert_table(build_table_with_cell(name, "threshold", threshold))


def test_count_variable_accepts_threshold_above_one(study):
    save_expert_table(study, build_table_with_cell("cars", "threshold", 15))
    assert read_expert_table(study).at["cars", "threshold"] == 15


def test_table_is_edited_only_if_active_row_changes(study):
    save_expert_table(study, build_table_with_cell("people", "reward", 1))
    assert not is_expert_table_edited(read_expert_table(study), ["greenery", "wall"])
    assert is_expert_table_edited(read_expert_table(study), ["greenery", "people"])


def test_only_wire_sign_cites_source():
    assert [name for name, source in SIGN_SOURCES.items() if not source.startswith("None.")] == ["wire"]
