"""Storage of baselines. A baseline is identified by its adoption date, and is never modified."""

import io
from datetime import date

import pandas as pd
import shapely
from pydantic import TypeAdapter

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.planning.baseline import Baseline, BaselineSummary
from streetsafe.storage.database import Study

_SUMMARY_ADAPTER = TypeAdapter(BaselineSummary)


def list_adoption_dates(study: Study) -> list[date]:
    """Return the date of each baseline, the oldest first."""
    return [date.fromisoformat(day) for (day,) in study.query_rows("SELECT adopted FROM baselines ORDER BY adopted")]


def store_baseline(study: Study, baseline: Baseline) -> None:
    """Store `baseline`. Raise `InputError` if the study has one of the same date."""
    day = baseline.summary.adopted.isoformat()
    stretches = baseline.stretches.assign(shape=shapely.to_wkb(baseline.stretches["shape"].to_numpy()))
    tables = {"stretches": stretches, "photos": baseline.photos, "works": baseline.works, "packages": baseline.packages}
    rows = [(day, name, table.to_parquet()) for name, table in tables.items()]
    summary = _SUMMARY_ADAPTER.dump_json(baseline.summary).decode()
    with study.open_transaction("baselines") as connection:
        if not connection.execute("INSERT OR IGNORE INTO baselines VALUES (?, ?)", (day, summary)).rowcount:
            raise InputError(Message("A programme was already adopted on {day}. Withdraw that one first.", day=day))
        connection.executemany("INSERT INTO baseline_tables VALUES (?, ?, ?)", rows)


def read_baseline(study: Study, adopted: date | None = None) -> Baseline:
    """Return the baseline of the date `adopted`, by default the latest. Raise `InputError` if there is none."""
    dates = list_adoption_dates(study)
    if not dates:
        raise InputError(Message("This study has no adopted programme. Adopt one first."))
    day = f"{adopted or dates[-1]:%Y-%m-%d}"
    rows = study.query_rows(
        "SELECT summary, name, content FROM baselines JOIN baseline_tables USING (adopted) WHERE adopted = ?", day
    )
    if not rows:
        raise InputError(
            Message("No programme was adopted on {day}. Use one of these: {days}.", day=day, days=list(map(str, dates)))
        )
    tables = {name: pd.read_parquet(io.BytesIO(content)) for _, name, content in rows}
    tables["stretches"]["shape"] = shapely.from_wkb(tables["stretches"]["shape"].to_numpy(object))
    return Baseline(_SUMMARY_ADAPTER.validate_json(rows[0][0]), **tables)


def delete_baseline(study: Study, adopted: date) -> None:
    """Delete the baseline of the date `adopted`. Raise `InputError` if there is none."""
    read_baseline(study, adopted)
    with study.open_transaction("baselines") as connection:
        connection.execute("DELETE FROM baselines WHERE adopted = ?", [adopted.isoformat()])
