"""Formats the test split's metrics, which `training.conditions` writes, as tables for the documentation."""

import pandas as pd

from streetsafe.settings import DETAILED_MODEL, QUICK_MODEL
from streetsafe.vision.conditions import CONDITIONS
from training.conditions.accuracy import ACCURACY_PATH, INSPECTION_MODEL, STREET_TYPE_ROW

MODEL_TITLES = {INSPECTION_MODEL: "Inspection", DETAILED_MODEL: "Whole view", QUICK_MODEL: "Quick"}
MIN_POSITIVES = 10
"""A condition with fewer positive photos in a subset is left out of that subset's means."""


def _read_metrics(model_name: str, subset: str) -> pd.DataFrame:
    table = pd.read_csv(ACCURACY_PATH, index_col="condition")
    return table[(table["model"] == model_name) & (table["subset"] == subset)]


def _format_metrics(row: pd.Series) -> str:
    names = ["average_precision", "recall_at_precision", *(["precision", "recall"] if row["shown"] else [])]
    return "/".join("–" if pd.isna(row[name]) else f"{100 * row[name]:.0f}" for name in names)


def format_condition_table() -> pd.DataFrame:
    """Return a row per condition, with its count of positive photos and each model's metrics in per cent."""
    metrics = {title: _read_metrics(name, "all").loc[list(CONDITIONS)] for name, title in MODEL_TITLES.items()}
    table = pd.DataFrame({title: rows.apply(_format_metrics, axis=1) for title, rows in metrics.items()})
    table.insert(0, "Photos", metrics[MODEL_TITLES[DETAILED_MODEL]]["present"].astype(int))
    return table.rename(index="`{}`".format)


def _summarise_metrics(metrics: pd.DataFrame) -> dict[str, str]:
    conditions = metrics.loc[list(CONDITIONS)]
    frequent_conditions = conditions[conditions["present"] >= MIN_POSITIVES]
    named_conditions = conditions[conditions["shown"]]
    street_type = metrics.loc[STREET_TYPE_ROW]
    return {
        "AP": f"{frequent_conditions['average_precision'].mean():.2f}",
        "R80": f"{frequent_conditions['recall_at_precision'].mean():.2f}",
        "Precision": f"{named_conditions['right'].sum() / named_conditions['seen'].sum():.2f}",
        "Recall": f"{named_conditions['right'].sum() / named_conditions['present'].sum():.2f}",
        "Street type": "{precision:.2f} [{low:.2f}, {high:.2f}]".format(**street_type),
    }


def format_summary_table() -> pd.DataFrame:
    """Return a row per model and subset, with the metrics over all conditions and the street type accuracy."""
    rows = {
        f"{title}, {subset}": _summarise_metrics(_read_metrics(name, subset))
        for subset in ("all", "mainland")
        for name, title in MODEL_TITLES.items()
    }
    return pd.DataFrame(rows).T
