"""The technical annex: method and limits, intervals, photo counts, survey, saved scenarios, model and credits."""

from streetsafe.i18n import tr
from streetsafe.reports.anonymised_photos import format_credits
from streetsafe.reports.caveats import count_excluded_photos, list_caveats
from streetsafe.reports.document import (
    BulletListBlock,
    DocumentBlock,
    HeadingBlock,
    ParagraphBlock,
    TableBlock,
    TableColumn,
    build_key_value_table,
)
from streetsafe.reports.sections.context import ReportContext

MAX_CREDITS = 50


def _build_method_blocks(context: ReportContext) -> list[DocumentBlock]:
    score_text = tr(
        "A network divides each photo into road, greenery, sky and other parts. Inverse reinforcement learning uses "
        "people's judgements to learn how much each thing in a photo affects the feeling of safety. A photo's score "
        "is the probability that people judge it to be safer than average."
    )
    stretch_text = tr(
        "Streets are cut into stretches of 100 to 200 m. Several photos of the same spot count as one. If a stretch "
        "has few photos, its score is adjusted toward the scores around it, so it can differ from the scores of its "
        "photos. A likely range is a 95% interval."
    )
    limits = [
        *list_caveats(context),
        tr("Scores rest on other people's impressions of photos. Residents may feel differently."),
        tr("A photo shows one moment. Daytime photos say nothing about a street after dark."),
        tr(
            "The range for a stretch shows the uncertainty that comes from where its photos were taken. It does not "
            "include errors of the model itself."
        ),
        tr("Lengths and quantities are estimated from the spacing of the photos. They are not a site survey."),
        tr("Visit a street before you make a decision about it."),
    ]
    if not context.results.diagnosis.condition_names:
        limits.append(
            tr("The model in use cannot name conditions such as hoardings or rubbish, so it lists few problems.")
        )
    method_blocks: list[DocumentBlock] = [
        HeadingBlock(tr("Method"), 2),
        ParagraphBlock(score_text),
        ParagraphBlock(stretch_text),
    ]
    return [*method_blocks, HeadingBlock(tr("Limits"), 2), BulletListBlock(limits)]


def _build_photos_blocks(context: ReportContext) -> list[DocumentBlock]:
    results = context.results
    blocks: list[DocumentBlock] = [
        HeadingBlock(tr("The photos"), 2),
        build_key_value_table(
            {tr("Scored photos"): f"{len(results.scored_photos):,}", **results.format_verdict_counts()}
        ),
    ]
    excluded_counts = count_excluded_photos(results)
    if excluded_counts:
        columns = [TableColumn(tr("Why photos were left out"), 6), TableColumn(tr("Photos"), numeric=True)]
        blocks.append(TableBlock(columns, [[reason, f"{count:,}"] for reason, count in excluded_counts.items()]))
    blurring_note = tr("Faces and number plates are blurred automatically, and a few may be missed.")
    return [*blocks, ParagraphBlock(blurring_note, "note")]


def _build_survey_blocks(context: ReportContext) -> list[DocumentBlock]:
    overview = context.loaders.compute_survey_overview()
    heading = HeadingBlock(tr("Residents' survey"), 2)
    if not overview.vote_count:
        no_votes_text = tr(
            "No residents have voted in this study. The scores reflect the opinions of the raters who are named above."
        )
        return [heading, ParagraphBlock(no_votes_text)]
    uncounted_blocks = (
        [ParagraphBlock(overview.format_uncounted_note(), "note")] if overview.format_uncounted_note() else []
    )
    return [heading, build_key_value_table(overview.format_metrics()), *uncounted_blocks]


def _build_scenarios_blocks(context: ReportContext) -> list[DocumentBlock]:
    table = context.loaders.build_scenario_table()
    if table.empty:
        return []
    table_block = TableBlock([TableColumn(title) for title in table], table.to_numpy().tolist())
    return [HeadingBlock(tr("Saved scenarios"), 2), table_block]


def _build_model_blocks(context: ReportContext) -> list[DocumentBlock]:
    rows = context.loaders.format_model_card()
    # These values are internal ids or directory paths, which are of no use to the reader.
    for title in (tr("Segmenter"), tr("Network that reads the scene")):
        rows.pop(title, None)
    accuracy = tr(
        "Accuracy was measured in the study that the model was trained on, using photos that were kept out of "
        "training. An AUC of 0.5 is no better than guessing, and an AUC of 1 is perfect. The numbers in brackets are "
        "95% intervals."
    )
    return [
        HeadingBlock(tr("The model and its accuracy"), 2),
        build_key_value_table(rows),
        ParagraphBlock(accuracy, "note"),
    ]


def _build_credits_blocks(context: ReportContext) -> list[DocumentBlock]:
    product_credit = tr(
        "This report was made with Streetsafe, which is based on the paper “Evaluating the Perceived Safety of Urban "
        "City via Maximum Entropy Deep Inverse Reinforcement Learning”. The bundled segmenter was trained on "
        "Cityscapes, KITTI, CamVid, IDD and ADE20K."
    )
    authors = list(filter(None, format_credits(context.results.scored_photos).value_counts().index))
    if len(authors) > MAX_CREDITS:
        authors[MAX_CREDITS:] = [tr("{count:,} others", count=len(authors) - MAX_CREDITS)]
    roads_credit = context.roads_credit
    lines = [
        product_credit,
        tr("Photos: {credits}", credits="; ".join(authors)) if authors else "",
        tr("Roads: {credit}", credit=roads_credit) if roads_credit else "",
    ]
    return [HeadingBlock(tr("Credits"), 2), *(ParagraphBlock(line) for line in lines if line)]


def build_annex_blocks(context: ReportContext, interval_blocks: list[DocumentBlock]) -> list[DocumentBlock]:
    """Return the annex, with the `interval_blocks` of the other sections. It has no data on individual voters."""
    return [
        *_build_method_blocks(context),
        *_build_model_blocks(context),
        *interval_blocks,
        *_build_photos_blocks(context),
        *_build_survey_blocks(context),
        *_build_scenarios_blocks(context),
        *_build_credits_blocks(context),
    ]
