"""Reads, validates and saves a study's expert table of per-variable thresholds and rewards."""

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message, join_messages
from streetsafe.learning.expert import DEFAULT_EXPERT_TABLE, MAX_REWARD, MAX_THRESHOLDS
from streetsafe.storage.database import Study
from streetsafe.storage.study_settings import ExpertRule
from streetsafe.vision.variables import VARIABLES


def read_expert_table(study: Study) -> pd.DataFrame:
    """Return the columns `threshold` and `reward`, indexed by variable, with defaults for missing values."""
    rules = {name: vars(rule) for name, rule in study.settings.expert.items()}
    stored = pd.DataFrame.from_dict(rules, orient="index", columns=["threshold", "reward"])
    return stored.reindex(DEFAULT_EXPERT_TABLE.index).astype(float).fillna(DEFAULT_EXPERT_TABLE)


def is_expert_table_edited(table: pd.DataFrame, names: list[str]) -> bool:
    """Return whether the row of any variable in `names` differs from the default table."""
    return not table.loc[names].equals(DEFAULT_EXPERT_TABLE.loc[names])


def validate_expert_table(table: pd.DataFrame) -> None:
    """Raise `InputError`, naming the variable, if a threshold or reward in `table` is missing or out of range."""
    for name, threshold, reward in table[["threshold", "reward"]].astype(float).itertuples():
        title = Message(VARIABLES[name].title)
        max_threshold = MAX_THRESHOLDS[name]
        if not 0 <= threshold <= max_threshold:
            message = Message(
                "In the expert table, the threshold for “{title}” must be a number from 0 to {highest:,}.",
                title=title,
                highest=max_threshold,
            )
            hint = Message("For 15%, enter 0.15.")
            raise InputError(join_messages(message, hint) if max_threshold == 1 else message)
        if not abs(reward) <= MAX_REWARD:
            raise InputError(
                Message(
                    "In the expert table, the reward for “{title}” must be a number from −{highest} to {highest}.",
                    title=title,
                    highest=MAX_REWARD,
                )
            )


def save_expert_table(study: Study, table: pd.DataFrame) -> None:
    validate_expert_table(table)
    with study.edit_settings() as settings:
        settings.expert = {row.Index: ExpertRule(row.threshold, row.reward) for row in table.itertuples()}
