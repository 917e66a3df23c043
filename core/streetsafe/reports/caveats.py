"""Caveats and disclaimers that every report and shared map must include."""

import pandas as pd

from streetsafe.i18n import join_sentences, tr
from streetsafe.photo_status import PhotoStatus
from streetsafe.rejection_reasons import REJECTION_MESSAGES, RejectionReason
from streetsafe.reports.report_data import ReportData
from streetsafe.scoring.score_table import VARIABLES_ONLY_WARNING
from streetsafe.scoring.stretch_scores import RELATIVE_SCORE_NOTE
from streetsafe.scoring.study_results import DISCLAIMER, StudyResults


def count_excluded_photos(results: StudyResults) -> dict[str, int]:
    """Return the number of photos excluded from averages and rankings by translated reason, largest count first."""
    rejection_codes = results.photos.loc[results.photos["status"] == PhotoStatus.REJECTED, "problem"]
    messages = REJECTION_MESSAGES | {RejectionReason.BY_USER: tr("set aside: the author of the study left it out")}
    counts = {tr(messages[code]): count for code, count in rejection_codes.value_counts().items()}
    counts[tr(RejectionReason.OUT_OF_DISTRIBUTION.message)] = len(results.scored_photos) - len(results.reliable_photos)
    counts[tr("not measured yet")] = results.pending_count
    by_reason = pd.Series(counts).sort_values(ascending=False, kind="stable")
    return by_reason[by_reason > 0].to_dict()


def _list_photo_caveats(results: StudyResults) -> list[str]:
    excluded_counts = count_excluded_photos(results)
    unlocated_count = int(results.reliable_photos["lat"].isna().sum())
    messages = list(map(str, results.get_camera_advice()))
    if excluded_counts:
        messages.append(
            tr(
                "Photos left out: {count:,}. The commonest reason is “{reason}”.",
                count=sum(excluded_counts.values()),
                reason=next(iter(excluded_counts)),
            )
        )
    if 0 < unlocated_count < len(results.reliable_photos):
        messages.append(tr("Photos that have no position, and so lie on no stretch: {count:,}.", count=unlocated_count))
    if len(results.variables_only_ids):
        messages.append(tr(VARIABLES_ONLY_WARNING))
    return messages


def list_caveats(report_data: ReportData) -> list[str]:
    """Return messages on the meaning of the scores, the model used, and the quality of the study's photos."""
    results = report_data.results
    association_note = tr(
        "The reasons and gains that are given here are associations that a model found in photos, not "
        "proven causes. Model used: {model}.",
        model=report_data.loaders.format_model_title(),
    )
    night_note = tr("All scores are for streets after dark.") if report_data.is_night_study else ""
    messages = [
        join_sentences(tr(DISCLAIMER), association_note),
        night_note,
        tr(RELATIVE_SCORE_NOTE),
        *_list_photo_caveats(results),
        report_data.loaders.format_example_note(),
    ]
    return list(filter(None, messages))
