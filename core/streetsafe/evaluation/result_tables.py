"""Stored evaluation results, and their formatting as display and export tables. Does not import torch."""

from dataclasses import dataclass

import pandas as pd

from streetsafe.i18n import gettext_noop, tr
from streetsafe.intervals import IntervalEstimate

METRIC_TITLES = {
    "auc": "AUC",
    "f1": "F1",
    "accuracy": gettext_noop("Accuracy"),
    "calibration_error": gettext_noop("Calibration error"),
    "votes": gettext_noop("Agreement with votes"),
    "majority": gettext_noop("Accuracy of always guessing the more common label"),
}
TABLE_DEFINITIONS = {
    "table2": (gettext_noop("Table 2: methods"), ("f1", "auc"), "auc"),
    "table3": (gettext_noop("Table 3: agents and rewards"), ("accuracy", "auc"), "accuracy"),
    "table4": (gettext_noop("Table 4: retrained without a variable"), ("f1", "auc", "accuracy"), "auc"),
}
"""Each table's title, its metrics, and the metric by which its rows are compared."""
PUBLISHED_METRICS: dict[str, dict[str, tuple[float, ...]]] = {
    "table2": {
        "svm": (0.619, 0.610), "fcn": (0.614, 0.628), "resnet": (0.539, 0.532), "vit": (0.667, 0.618),
        "d3qn": (0.693, 0.709),
    },
    "table3": {"ppo": (0.636,), "sac": (0.705,), "d3qn": (0.719,), "expert": (0.685,)},
    "table4": {
        "best": (0.693, 0.700, 0.719), "greenery": (0.616, 0.632, 0.633), "cars": (0.665, 0.662, 0.661),
        "wire": (0.684, 0.687, 0.691),
    },
}  # fmt: skip
"""The metrics reported in the paper, on its own unpublished dataset."""


@dataclass(frozen=True)
class MethodResult:
    """One method's row in a table."""

    key: str
    method: str
    how: str
    """A description of the method and its training, or the reason that it was skipped."""
    figures: dict[str, IntervalEstimate]
    gap: IntervalEstimate | None = None
    """This row's comparison metric minus that of the table's first row, on the same photos."""


@dataclass(frozen=True)
class CurvePoint:
    """One point, with its interval, on the curve named `series`."""

    series: str
    x: float
    y: IntervalEstimate


@dataclass(frozen=True)
class PredictionDiagnostics:
    """Details of the held-out predictions of Table 2's first row."""

    figures: dict[str, IntervalEstimate]
    roc: list[tuple[float, float]]
    calibration: list[tuple[float, float, int]]
    """The mean score, the share of safe labels and the number of photos, for each bin of scores."""
    confusion: list[list[int]]
    """Rows are the labels safe and unsafe; columns are the verdicts."""
    misses: list[tuple[int, float, bool]]
    """Photo id, score, and whether its label is safe."""


@dataclass(frozen=True)
class EvaluationInputHashes:
    """Hashes of the study's model, labels and expert reward when a result was computed."""

    model: str
    labels: str
    expert: str


@dataclass(frozen=True)
class EvaluationResult:
    """The complete result of one evaluation. It is stored with the study."""

    created: str
    photos: int
    seeds: int
    tables: dict[str, list[MethodResult]]
    diagnostics: PredictionDiagnostics
    expert_reward: list[CurvePoint]
    """The paper's Figure 5a."""
    learning_curve: list[CurvePoint]
    stand_in_start: bool
    """True if the bundled model was trained on these photos.

    The learning curve then starts from a substitute model, trained on a subset of the study that the curve does not
    use.
    """
    basis: EvaluationInputHashes | None = None
    """None in an evaluation that version 0.5.0 stored."""


def _classify_difference(difference: IntervalEstimate | None) -> str:
    """Return the untranslated message for `difference`: better, worse, or not significant."""
    if difference is None:
        return ""
    return (
        gettext_noop("better")
        if difference.low > 0
        else gettext_noop("worse")
        if difference.high < 0
        else gettext_noop("no clear difference")
    )


def build_display_table(evaluation_result: EvaluationResult, table_name: str) -> pd.DataFrame:
    """Return the table `table_name` as translated text, with cells such as "0.712 [0.690, 0.734]"."""
    _, metrics, comparison_metric = TABLE_DEFINITIONS[table_name]
    rows = []
    for row in evaluation_result.tables[table_name]:
        published_values = PUBLISHED_METRICS[table_name].get(row.key, ())
        difference_text = f"{tr(_classify_difference(row.gap))}: {row.gap:+.3f}" if row.gap else ""
        rows.append(
            {
                tr("Method"): tr(row.method),
                **{tr(METRIC_TITLES[name]): f"{row.figures[name]:.3f}" if row.figures else "" for name in metrics},
                tr(
                    "{metric}: difference from the first row", metric=tr(METRIC_TITLES[comparison_metric])
                ): difference_text,
                tr("In the paper (different data)"): " / ".join(f"{value:.3f}" for value in published_values),
                tr("Description"): tr(row.how),
            }
        )
    return pd.DataFrame(rows)


def build_numeric_table(evaluation_result: EvaluationResult, table_name: str) -> pd.DataFrame:
    """Return the table `table_name` in machine-readable form: one number per cell, and English text.

    Each metric has three columns, such as `auc`, `auc_low` and `auc_high`. The published value is in a column such as
    `paper_auc`.
    """
    _, metrics, _ = TABLE_DEFINITIONS[table_name]
    rows = []
    for row in evaluation_result.tables[table_name]:
        cells: dict[str, object] = {"method": row.method}
        for name, estimate in [*((name, row.figures.get(name)) for name in metrics), ("gap", row.gap)]:
            values = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
            cells |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
        published_values = zip(metrics, PUBLISHED_METRICS[table_name].get(row.key, ()), strict=False)
        rows.append(
            cells
            | {"reading": _classify_difference(row.gap), "how": row.how}
            | {f"paper_{metric}": value for metric, value in published_values}
        )
    return pd.DataFrame(rows)


def build_spreadsheet_table(evaluation_result: EvaluationResult, table_name: str) -> pd.DataFrame:
    """Return `build_numeric_table` with translated headings and text cells."""
    _, metrics, comparison_metric = TABLE_DEFINITIONS[table_name]
    titles = {name: tr(METRIC_TITLES[name]) for name in metrics}
    difference_title = tr("{metric}: difference from the first row", metric=titles[comparison_metric])
    text_headings = {"method": tr("Method"), "reading": tr("What it means"), "how": tr("Description")}
    headings = text_headings | {
        f"paper_{name}": tr("{metric} in the paper (different data)", metric=title) for name, title in titles.items()
    }
    for name, title in (titles | {"gap": difference_title}).items():
        headings[name] = title
        headings[f"{name}_low"] = tr("{figure} (low end of the 95% interval)", figure=title)
        headings[f"{name}_high"] = tr("{figure} (high end of the 95% interval)", figure=title)
    numeric_table = build_numeric_table(evaluation_result, table_name)
    return numeric_table.assign(**{column: numeric_table[column].map(tr) for column in text_headings}).rename(
        columns=headings
    )
