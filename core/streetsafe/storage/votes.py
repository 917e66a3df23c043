"""Storage of voters, votes and pair offers. A vote is immutable, and is deleted only with its voter or import."""

import hashlib
import json
import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.storage import imports, photos
from streetsafe.storage.database import Study, bump_revisions
from streetsafe.storage.sql_frames import to_sql_rows
from streetsafe.survey.vote_tables import VOTER_TRAITS

_IS_SUPERSEDED_SQL = (
    "EXISTS (SELECT 1 FROM imports WHERE series = substr(votes.id, 1, 9) AND id > coalesce(votes.import, 0))"
)
"""An imported vote's id starts with its table's code and a colon. A later import of that table supersedes it."""
_CACHE_KB = 200_000
"""The SQLite page cache limit. Memory is allocated only as needed."""


class PairOffer(NamedTuple):
    """The photo pair currently displayed to a voter."""

    id: str
    left: int
    right: int
    vote_count: int
    """The number of votes that the voter has cast."""


PairSelector = Callable[[list[tuple[int, int]]], tuple[int, int]]
"""Returns the next pair, given the pairs on which the voter has voted."""


def read_vote_table(study: Study, vote_ids: list[str] | None = None) -> pd.DataFrame:
    """Return the non-superseded votes in insertion order, with photo ids, voter traits and `left_out`.

    If `vote_ids` is given, only those votes are read.
    """
    id_filter = "true" if vote_ids is None else "votes.id IN (SELECT value FROM json_each(?))"
    votes = study.query_frame(
        f"""SELECT votes.id, "left", "right", winner, voter, seconds, gender, age, residence,
            coalesce(left_out, 0) AS left_out
        FROM votes LEFT JOIN voters ON voters.id = voter
        WHERE {id_filter} AND NOT {_IS_SUPERSEDED_SQL} ORDER BY votes.rowid""",
        *([] if vote_ids is None else [json.dumps(vote_ids)]),
    )
    if not votes["id"].is_unique:
        # A vote present in several imports keeps its first position and takes the latest import's values.
        votes = votes.drop_duplicates("id", keep="last").set_index("id").loc[votes["id"].unique()].reset_index()
    string_dtypes = dict.fromkeys(["id", "winner", "voter", *VOTER_TRAITS], "str")
    return votes.astype({"left": int, "right": int, "seconds": float, "left_out": bool, **string_dtypes})


def count_votes(study: Study) -> int:
    """Return the number of rows that `read_vote_table` would return."""
    return study.query_rows(f"SELECT count(DISTINCT id) FROM votes WHERE NOT {_IS_SUPERSEDED_SQL}")[0][0]


def list_voted_photo_ids(study: Study) -> list[int]:
    """Return the ids of the photos that occur in a non-superseded vote."""
    sql = f"""SELECT id FROM photos
        WHERE EXISTS (SELECT 1 FROM votes WHERE "left" = photos.id AND NOT {_IS_SUPERSEDED_SQL})
        OR EXISTS (SELECT 1 FROM votes WHERE "right" = photos.id AND NOT {_IS_SUPERSEDED_SQL})"""
    return [photo_id for (photo_id,) in study.query_rows(sql)]


def read_superseded_vote_ids(study: Study) -> set[str]:
    """Return the ids of the votes that a corrected table has removed."""
    sql = f"SELECT id FROM votes WHERE {_IS_SUPERSEDED_SQL} EXCEPT SELECT id FROM votes WHERE NOT {_IS_SUPERSEDED_SQL}"
    return {vote_id for (vote_id,) in study.query_rows(sql)}


def get_vote_table_source(study: Study, table_code: str) -> str | None:
    """Return the source file of the latest import of `table_code`, or None if it is not recorded."""
    rows = study.query_rows("SELECT source FROM imports WHERE series = ? ORDER BY id DESC LIMIT 1", f"{table_code}:")
    return rows[0][0] if rows else None


def add_votes(study: Study, votes: pd.DataFrame, replaced_table_code: str | None = None) -> None:
    """Store `votes`, whose `left` and `right` are photo names, superseding the table `replaced_table_code`."""
    with study.open_transaction("labels", "photos") as connection:
        # Inserts update five indexes in random order, which would thrash SQLite's default 2 MB page cache.
        connection.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
        ids_by_name = photos.get_or_create_photo_ids(
            connection, pd.concat([votes["left"], votes["right"]]).unique().tolist()
        )
        votes = votes.assign(left=votes["left"].map(ids_by_name), right=votes["right"].map(ids_by_name)).query(
            "left != right"
        )
        voters = votes.dropna(subset="voter").drop_duplicates("voter")
        connection.executemany(
            """INSERT INTO voters VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET gender = coalesce(?2, gender),
            age = coalesce(?3, age), residence = coalesce(?4, residence)""",
            to_sql_rows(voters, ["voter", *VOTER_TRAITS, "left_out"]),
        )
        columns = ["id", "left", "right", "winner", "voter", "seconds", "import_id"]
        rows = to_sql_rows(votes.assign(import_id=study.import_id), columns)
        # One statement keeps its index cursors open across rows, and is a third faster than a statement per row.
        connection.execute("CREATE TEMP TABLE new_votes AS SELECT * FROM votes LIMIT 0")
        connection.executemany("INSERT INTO new_votes VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        connection.execute("INSERT INTO votes SELECT * FROM new_votes ORDER BY rowid ON CONFLICT DO NOTHING")
        if replaced_table_code:
            connection.execute(
                "UPDATE imports SET series = ? WHERE id = ?", [f"{replaced_table_code}:", study.import_id]
            )


def register_voter(study: Study, voter: str, traits: Mapping[str, str | None]) -> None:
    with study.open_transaction() as connection:
        values = [voter, *(traits.get(trait) for trait in VOTER_TRAITS)]
        connection.execute("INSERT OR IGNORE INTO voters VALUES (?, ?, ?, ?, 0)", values)


def record_answer_and_offer_pair(
    study: Study, voter: str, answer: tuple[str, str] | None, select_pair: PairSelector
) -> PairOffer | None:
    """Record `answer`, (offer id, winner or "skip"), and return the next offer, or None if `voter` is unknown.

    An answer applies only to the current offer, which is replaced in the same transaction. The call is therefore
    idempotent: a duplicate answer counts once, and a reload returns the same pair.
    """
    with study.open_transaction() as connection:
        if not connection.execute("SELECT 1 FROM voters WHERE id = ?", [voter]).fetchone():
            return None
        offer = connection.execute(
            'SELECT id, "left", "right", offered FROM offers WHERE voter = ?', [voter]
        ).fetchone()
        if offer and answer and answer[0] == offer[0]:
            if answer[1] != "skip":
                vote = [*offer[:3], answer[1], voter, round(time.time() - offer[3], 2)]
                connection.execute("INSERT INTO votes VALUES (?, ?, ?, ?, ?, ?, NULL)", vote)
                bump_revisions(connection, "labels")
            offer = None
        sql = 'SELECT "left", "right" FROM votes WHERE voter = ? GROUP BY id ORDER BY min(rowid)'
        voted_pairs = connection.execute(sql, [voter]).fetchall()
        if offer is None:
            offer = (secrets.token_hex(8), *select_pair(voted_pairs), time.time())
            connection.execute("INSERT OR REPLACE INTO offers VALUES (?, ?, ?, ?, ?)", [voter, *offer])
        return PairOffer(offer[0], offer[1], offer[2], len(voted_pairs))


def withdraw_offers(study: Study, active_photo_ids: Iterable[int]) -> None:
    """Delete the offers that include a photo outside `active_photo_ids`."""
    with study.open_transaction() as connection:
        active_ids_sql = "(SELECT value FROM json_each(:ids))"
        sql = f'DELETE FROM offers WHERE "left" NOT IN {active_ids_sql} OR "right" NOT IN {active_ids_sql}'
        connection.execute(sql, {"ids": json.dumps(list(active_photo_ids))})


def set_voters_excluded(study: Study, voters: Iterable[str], is_excluded: bool) -> None:
    with study.open_transaction("labels") as connection:
        connection.executemany(
            "UPDATE voters SET left_out = ? WHERE id = ?", [(is_excluded, voter) for voter in voters]
        )


def _resolve_voter_id(study: Study, voter: str) -> str | None:
    """Return the stored id of `voter`, or None. An imported voter's id is their name, "@" and the table code."""
    sql = "SELECT id FROM voters WHERE id = ?1 OR substr(id, 1, length(id) - 8) = ?1 || '@'"
    matching_ids = [voter_id for (voter_id,) in study.query_rows(sql, voter)]
    if len(matching_ids) > 1 and voter not in matching_ids:
        raise InputError(
            Message(
                "Several tables have a voter with this name. Enter one of these: {codes}", codes=", ".join(matching_ids)
            )
        )
    return min(matching_ids, key=len, default=None)


def count_voter_votes(study: Study, voter: str) -> int | None:
    """Return how many votes a voter has cast, or None if the study has no such voter."""
    voter_id = _resolve_voter_id(study, voter)
    sql = f"SELECT count(DISTINCT id) FROM votes WHERE voter = ? AND NOT {_IS_SUPERSEDED_SQL}"
    return study.query_rows(sql, voter_id)[0][0] if voter_id else None


def _hash_voter_id(voter: str) -> str:
    return hashlib.sha256(voter.encode()).hexdigest()


def are_erased(study: Study, voters: pd.Series) -> pd.Series:
    """Return whether each of these voters has been erased from the study."""
    hashes = {voter_hash for (voter_hash,) in study.query_rows("SELECT hash FROM erased_voters")}
    return voters.isin([voter for voter in voters.dropna().unique().tolist() if _hash_voter_id(voter) in hashes])


def erase_voter(study: Study, voter: str) -> bool:
    """Delete `voter` with their traits and votes from every import. Return whether the voter existed.

    An imported voter's table code may be omitted, unless several tables contain that name.
    """
    voter_id = _resolve_voter_id(study, voter)
    if voter_id is None:
        return False
    with study.open_transaction("labels") as connection:
        connection.execute("DELETE FROM voters WHERE id = ?", [voter_id])
        connection.execute("INSERT OR IGNORE INTO erased_voters VALUES (?)", [_hash_voter_id(voter_id)])
        # An emptied import's source file name could identify the voter.
        imports.delete_empty_imports(connection)
    study.query_rows("PRAGMA wal_checkpoint(TRUNCATE)")
    return True
