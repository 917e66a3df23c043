"""Imports a vote table with deduplication. An extended or corrected copy of a table replaces the earlier one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from streetsafe.errors import NO_ANSWERS, AnswerRequiredError, Answers, UserQuestion
from streetsafe.files import format_source_name
from streetsafe.i18n import Message, gettext_noop
from streetsafe.storage import imports, votes
from streetsafe.storage.database import Study
from streetsafe.survey.vote_tables import VOTER_TRAITS, read_votes
from streetsafe.workflows.ingestion import name_conflicts
from streetsafe.workflows.ingestion.import_summary import ImportSummary, format_missing_photo_notes

COPY_OVERLAP_THRESHOLD = 0.9
"""A table that contains at least this fraction of an earlier table's votes is a copy of it."""
AMBIGUOUS_OVERLAP_THRESHOLD = 0.5
"""Minimum overlap of a possible copy. Two voters who answer the same pairs can overlap this much."""
_VOTE_ID_PATTERN = r"^(?P<table>[0-9a-f]{8}):(?P<fingerprint>\w+)$"
_TABLE_CODE_PATTERN = r"@([0-9a-f]{8})$"
_UNIQUE_VOTER_PATTERN = r"[0-9a-fA-F-]{12,}|.*@[0-9a-f]{8}"
"""Matches a random voter code issued by the survey, or a name that already has a table code suffix."""


@dataclass(frozen=True)
class _VoteTableIdentity:
    code: str
    """Identifier shared by all copies of the table."""
    replaces_earlier: bool = True


def _is_in(values: pd.Series, candidates: pd.Series) -> pd.Series:
    """`Series.isin` on object dtype. The pandas string dtype converts `candidates` one by one, 20 times slower."""
    return values.astype(object).isin(candidates.astype(object))


def _is_corrected_copy(path: Path, shared_count: int, answers: Answers) -> bool:
    if "votes" in answers:
        return answers["votes"] == "corrected"
    text = Message(
        "{shared:,} of the votes in {table} are also in a table that was imported earlier. Is it a corrected copy of "
        "that table, or a separate set of votes?",
        shared=shared_count,
        table=path.name,
    )
    options = {
        "corrected": Message("It is a corrected copy: replace the earlier votes"),
        "separate": Message("It is a separate set: keep both"),
    }
    raise AnswerRequiredError(UserQuestion("votes", text, options))


def _identify_vote_table(
    study: Study, table: pd.DataFrame, stored_votes: pd.DataFrame, path: Path, answers: Answers
) -> _VoteTableIdentity:
    """Match `table` to an earlier table, or return a new identity.

    Every vote of a new table counts as new, even if an identical vote is already stored.
    """
    new_identity = _VoteTableIdentity(hashlib.sha256("".join(table["fingerprint"].tolist()).encode()).hexdigest()[:8])
    if table["id"].notna().all():
        # The table supplies vote ids. Reuse the table code that an earlier copy appended to its voter ids.
        codes = (
            stored_votes.loc[_is_in(stored_votes["id"], table["id"]), "voter"]
            .str.extract(_TABLE_CODE_PATTERN)[0]
            .dropna()
        )
        return _VoteTableIdentity(codes.iloc[0] if len(codes) else new_identity.code, replaces_earlier=False)
    parsed_ids = stored_votes["id"].str.extract(_VOTE_ID_PATTERN).dropna()
    overlaps = _is_in(parsed_ids["fingerprint"], table["fingerprint"]).groupby(parsed_ids["table"]).agg(["mean", "sum"])
    for code, overlap_fraction, shared_count in overlaps.sort_values(["sum", "mean"], ascending=False).itertuples():
        is_same_file = votes.get_vote_table_source(study, code) == str(path.absolute())
        if overlap_fraction < 1 and answers.get("votes") == "separate":
            continue
        if overlap_fraction == 1 or (is_same_file and overlap_fraction >= AMBIGUOUS_OVERLAP_THRESHOLD):
            return _VoteTableIdentity(code)
        if shared_count == len(table):
            # A subset of the earlier table is more often an older copy than a correction, so by default it deletes
            # nothing.
            return _VoteTableIdentity(code, replaces_earlier=answers.get("votes") == "corrected")
        is_similar = (
            overlap_fraction >= AMBIGUOUS_OVERLAP_THRESHOLD and shared_count >= AMBIGUOUS_OVERLAP_THRESHOLD * len(table)
        )
        if overlap_fraction >= COPY_OVERLAP_THRESHOLD or (
            is_similar and _is_corrected_copy(path, shared_count, answers)
        ):
            return _VoteTableIdentity(code)
    return new_identity


def _assign_vote_ids(table: pd.DataFrame, code: str) -> pd.DataFrame:
    """Return `table` with vote ids, and voter ids qualified by `code` so that they are unique across tables."""
    ids = table["id"].fillna(code + ":" + table["fingerprint"]).astype("str")
    voters = table["voter"].astype("str")
    supplied_codes = table["id"].dropna().str.extract(_VOTE_ID_PATTERN)["table"]
    qualified_voters = voters + "@" + supplied_codes.reindex(table.index).fillna(code)
    return table.assign(id=ids, voter=voters.where(voters.str.fullmatch(_UNIQUE_VOTER_PATTERN), qualified_voters))


def _summarise_vote_import(study: Study, table: pd.DataFrame, old_votes: pd.DataFrame) -> ImportSummary:
    """Return the counts for `table`, which `study` has imported. `old_votes` are its votes before the import."""
    compared_columns = ["left", "right", "winner"]
    old_rows = old_votes.set_index("id")[compared_columns]
    retained_rows = votes.read_vote_table(study, old_rows.index.tolist()).set_index("id")[compared_columns]
    added_count = votes.count_votes(study) - len(retained_rows)
    changed_count = int((old_rows.loc[retained_rows.index] != retained_rows).any(axis=1).sum())
    summary = ImportSummary(added_count, len(table) - added_count - changed_count, changed=changed_count)
    summary.notes.append(Message("The table was imported as votes."))
    if len(retained_rows) < len(old_rows):
        summary.notes.append(
            Message(
                "It is a corrected copy of an earlier table, so {count:,} of the earlier votes no longer count.",
                count=len(old_rows) - len(retained_rows),
            )
        )
    if (table["voter"].isna() & table[list(VOTER_TRAITS)].notna().any(axis=1)).any():
        summary.notes.append(
            Message('Gender, age and residence were not imported, because the table has no "voter" column.')
        )
    return summary


def import_votes(study: Study, path: Path, encoding: str | None = None, answers: Answers = NO_ANSWERS) -> ImportSummary:
    """Import the vote table at `path`, and return the summary, including the skipped rows."""
    vote_table = read_votes(path, encoding, answers)
    table = vote_table.votes
    skipped_rows = dict(vote_table.skip_reasons)
    old_votes = votes.read_vote_table(study)
    if not _is_in(table["id"], old_votes["id"]).any():
        names = pd.concat([table["left"], table["right"]]).unique().tolist()
        resolved_names = name_conflicts.resolve_name_conflicts(study, names, path, answers)
        table = table.assign(
            **{side: table[side].map(resolved_names).astype("str").fillna(table[side]) for side in ("left", "right")}
        )
    identity = _identify_vote_table(study, table, old_votes, path, answers)
    is_replaced = table["id"].isin(votes.read_superseded_vote_ids(study))
    table = _assign_vote_ids(table, identity.code)
    is_erased = votes.are_erased(study, table["voter"])
    reasons = {
        gettext_noop("a corrected table has replaced this vote."): is_replaced,
        gettext_noop("this voter was erased from the study."): is_erased,
    }
    for reason, rows in reasons.items():
        skipped_rows |= {vote_table.format_row_location(row): Message(reason) for row in table.index[rows]}
    table = table[~(is_replaced | is_erased)]
    with imports.record_import(study, "votes", format_source_name(path)) as importing:
        votes.add_votes(importing, table, identity.code if identity.replaces_earlier else None)
    summary = _summarise_vote_import(study, table, old_votes)
    summary.previews.append(vote_table.preview)
    summary.skipped_rows = list(skipped_rows.items())
    summary.notes += format_missing_photo_notes(study, votes.list_voted_photo_ids(study)) + vote_table.notes
    return summary
