"""Writes evaluation metrics into the docs, each between its `<!-- name -->` and `<!-- end -->` markers."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

from streetsafe import settings
from streetsafe.evaluation import methods, metrics
from streetsafe.evaluation.folds import make_folds
from streetsafe.evaluation.result_tables import PUBLISHED_METRICS, EvaluationResult
from streetsafe.intervals import IntervalEstimate
from streetsafe.storage import models, photos
from streetsafe.storage.database import Study
from streetsafe.vision.variables import VARIABLES
from streetsafe.workflows.training.labels import load_labelled_examples
from training import condition_tables, parity, quality, transfer
from training.segmenter import corpus

DOC_PATHS = ("README.md", "docs/accuracy.md", "docs/speed.md", "models/segmenter/README.md")
METHOD_TITLES = {
    "detailed": "`detailed`", "refined": "`refined`",
    "d3qn": "`paper` (IRL + D3QN)", "svm": "SVM", "fcn": "Fully connected network", "majority": "Majority class",
}  # fmt: skip
SOURCE_TITLES = {"kitti": "KITTI", "cityscapes": "Cityscapes", "camvid": "CamVid", "idd": "IDD", "ade": "ADE20K"}
RATED_SOURCE_TITLES = {"chicago": "Chicago", "streetpsych": "StreetPsych"}
CAMERA_SOURCE_TITLES = {"pulse": "Place Pulse, 224×224", "wuhan": "Wuhan, 480×360", "hangzhou": "Hangzhou, 2:1"}


def format_markdown_table(frame: pd.DataFrame, format_spec: str = "", index_header: str = "") -> str:
    cells = frame.map(
        lambda value: "" if pd.isna(value) else value if isinstance(value, str) else f"{value:{format_spec}}"
    )
    rows = [[index_header, *map(str, frame)], ["---"] * (frame.shape[1] + 1), *cells.itertuples()]
    return "\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows) + "\n"


def fill_placeholders(text: str, doc_values: Mapping[str, str]) -> str:
    """Replace the content of each marker pair in `text` whose name is a key of `doc_values`."""
    pattern = re.compile(r"(<!-- (?!end )([\w ]+) -->)(.*?)(<!-- end -->)", re.DOTALL)
    return pattern.sub(lambda match: match[1] + doc_values.get(match[2], match[3]) + match[4], text)


def _format_variable_table(frame: pd.DataFrame) -> str:
    return format_markdown_table(
        frame.rename(index=lambda name: VARIABLES[name].title, columns=str.capitalize), ".3f", "Variable"
    )


def _format_evaluation(findings: EvaluationResult) -> dict[str, str]:
    method_rows = {}
    for row in filter(lambda row: row.figures, findings.tables["table2"]):
        method_rows[METHOD_TITLES.get(row.key, f"`{row.method}`")] = {
            "AUC": f"{row.figures['auc']:.3f}",
            "Difference": f"{row.gap:+.3f}" if row.gap else "",
            "F1": f"{row.figures['f1'].value:.3f}",
            "Votes": f"{row.figures['votes'].value:.1%}",
            "Calibration error": f"{row.figures['calibration_error'].value:.3f}",
            "Paper's AUC": f"{PUBLISHED_METRICS['table2'][row.key][1]:.3f}"
            if row.key in PUBLISHED_METRICS["table2"]
            else "",
        }
    agent_accuracies = {row.method: f"{row.figures['accuracy']:.3f}" for row in findings.tables["table3"]}
    ablation_deltas = {
        row.method: row.gap.value for row in findings.tables["table4"] if row.key in VARIABLES and row.gap
    }
    curve = pd.DataFrame([(p.series, f"{p.x:,.0f}", p.y.value) for p in findings.learning_curve])
    curve = curve.pivot(index=0, columns=1, values=2).sort_index(axis=1, key=lambda x: x.str.zfill(9))
    return {
        "methods": format_markdown_table(pd.DataFrame(method_rows).T, index_header="Method"),
        "agents": format_markdown_table(pd.DataFrame({"Accuracy": agent_accuracies}), index_header="Reward and agent"),
        "ablation": format_markdown_table(
            pd.DataFrame({"Change in AUC": ablation_deltas}).T, "+.3f", "Variable left out"
        ),
        "learning curve": format_markdown_table(curve, ".3f", "Number of local labels"),
        **{f"{row.key} auc": f"{row.figures['auc'].value:.2f}" for row in findings.tables["table2"] if row.figures},
    }


def _format_correlations(correlations: Mapping[str, Mapping[str, IntervalEstimate]]) -> dict[str, str]:
    table = pd.DataFrame(correlations).map("{:.2f}".format).rename(columns=RATED_SOURCE_TITLES)
    return {
        "transfer": format_markdown_table(table, index_header="Model"),
        **{f"{name} chicago": f"{estimate.value:.2f}" for name, estimate in correlations["chicago"].items()},
    }


def _format_embedding_auc(study: Study, training_photo_names: set[str]) -> str:
    examples, _ = load_labelled_examples(study)
    probe = methods.make_linear_probe_method(examples.feature_set.embeddings)
    index = examples.safe_probabilities.index
    run = methods.cross_validate(probe, make_folds(examples), index, 0)
    is_held_out = ~photos.read_photo_table(study).loc[index, "name"].isin(training_photo_names).to_numpy()
    overall_auc = metrics.GroupBootstrap(examples.labels, examples.groups).estimate_metric(metrics.compute_auc, [run])
    held_out_auc = roc_auc_score(examples.labels[is_held_out], run.scores[is_held_out])
    return (
        f"{overall_auc:.3f}, and {held_out_auc:.3f} on the {is_held_out.sum():,} of those photos "
        f"that the segmenter was not trained on"
    )


def _format_parity_table(study: Study, directory: Path, other_sources: Mapping[str, Sequence[Path]]) -> str:
    examples = load_labelled_examples(study)[0]
    model = models.load_bundled_model("refined")
    rows = {}
    labels = examples.labels.iloc[::15]
    fast_results, reference_results = parity.run_fast_and_reference(
        [directory / name for name in photos.read_photo_table(study).loc[labels.index, "name"]], model
    )
    auc_delta = roc_auc_score(labels, fast_results["score"]) - roc_auc_score(labels, reference_results["score"])
    rows[f"Place Pulse, {len(labels)} photos"] = [
        *parity.compute_mean_differences(fast_results, reference_results),
        auc_delta,
    ]
    for name, paths in other_sources.items():
        rows[f"{name}, {len(paths)} photos"] = [
            *parity.compute_mean_differences(*parity.run_fast_and_reference(paths, model)),
            None,
        ]
    headings = ["Largest difference in a share", "Difference in the score", "Difference in AUC (fast minus plain)"]
    return format_markdown_table(pd.DataFrame(rows, headings).T, ".4f", "Photos")


def update_docs(doc_values: Mapping[str, str]) -> None:
    for page in (settings.BUNDLE_DIRECTORY / name for name in DOC_PATHS):
        page.write_text(fill_placeholders(page.read_text(encoding="utf-8"), doc_values), encoding="utf-8")


def _list_unlabelled_photos(photo_directory: Path, source: str) -> list[Path]:
    return sorted((photo_directory / "plain" / source).glob("*.jpg"))


def _format_robustness_table(photo_directory: Path) -> str:
    rows = {}
    for name in (settings.DETAILED_MODEL, settings.QUICK_MODEL):
        for source, title in CAMERA_SOURCE_TITLES.items():
            paths = _list_unlabelled_photos(photo_directory, source)
            changes = quality.compute_camera_sensitivity(
                paths[:: len(paths) // 40], models.load_bundled_model(name), include_aspect_change=True
            )
            rows[f"`{name}`, {title}"] = changes
    return format_markdown_table(pd.DataFrame(rows).T.rename(columns=str.capitalize), ".3f", "Model and photos")


def write_model_metrics(study: Study, photo_directory: Path, table_directory: Path) -> None:
    """Write the safety models' metrics. `study` is Place Pulse, evaluated on the bundled networks' features."""
    findings = study.settings.evaluation
    assert findings is not None
    correlations = {
        source: transfer.evaluate_ratings(photo_directory / "plain" / source, table_directory / source / "ratings.csv")
        for source in RATED_SOURCE_TITLES
    }
    doc_values = (
        _format_evaluation(findings)
        | _format_correlations(correlations)
        | {
            "conditions": format_markdown_table(condition_tables.format_condition_table(), index_header="Condition"),
            "condition summary": format_markdown_table(condition_tables.format_summary_table(), index_header="Model"),
            "reasons": format_markdown_table(transfer.compute_reason_coverage(), index_header="Model"),
            "cameras": _format_robustness_table(photo_directory),
        }
    )
    update_docs(doc_values)


def write_segmenter_metrics(study: Study, photo_directory: Path, table_directory: Path, work_directory: Path) -> None:
    """Write the segmenter's metrics. `study` is Place Pulse, with the bundled segmenter's features."""
    pulse_source = next(source for source in corpus.SOURCES if source.name == "pulse")
    other_sources = {
        "Wuhan": _list_unlabelled_photos(photo_directory, "wuhan")[::5],
        "KITTI": sorted((table_directory / "kitti" / "images").iterdir()),
    }
    training_stats = json.loads((settings.SEGMENTER_DIRECTORY / "training.json").read_bytes())
    validation = [item for item in corpus.prepare_corpus(photo_directory, work_directory / "corpus") if item.validation]
    doc_values = {
        "variables": _format_variable_table(quality.evaluate_kitti_variables(table_directory / "kitti")),
        "shares": _format_variable_table(
            quality.evaluate_source_shares([item for item in validation if item.source == "cityscapes"])
        ),
        "iou": format_markdown_table(
            quality.compute_class_iou(validation).rename(columns=SOURCE_TITLES), ".1f", "Class"
        ),
        "embedding": _format_embedding_auc(
            study, {path.name for path in corpus.list_source_photos(pulse_source, photo_directory)}
        ),
        "parity": _format_parity_table(study, photo_directory / "plain" / "pulse", other_sources),
        "effort": f"{training_stats['hours']:.1f} hours, on {training_stats['views']:,} views",
    }
    update_docs(doc_values)
