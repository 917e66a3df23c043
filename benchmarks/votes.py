"""Benchmark of importing and ranking synthetic votes: `python -m benchmarks.votes [COUNT]`."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import TimingTable, time_command, use_temporary_home

PHOTO_COUNT = 45_412
VOTER_COUNT = 20_000


def write_votes(path: Path, vote_count: int) -> None:
    """Write `vote_count` votes on random pairs, from a logistic model in which about 20% of votes are ties."""
    rng = np.random.default_rng(0)
    true_ratings = rng.normal(size=PHOTO_COUNT)
    left = rng.integers(PHOTO_COUNT, size=vote_count)
    right = (left + rng.integers(1, PHOTO_COUNT, size=vote_count)) % PHOTO_COUNT
    margin = true_ratings[left] - true_ratings[right] + rng.logistic(size=vote_count)
    winner = np.where(np.abs(margin) < 0.55, "equal", np.where(margin > 0, "left", "right"))
    names = np.array([f"{number}.jpg" for number in range(PHOTO_COUNT)])
    columns = {
        "left": names[left],
        "right": names[right],
        "winner": winner,
        "voter": rng.integers(VOTER_COUNT, size=vote_count),
    }
    pd.DataFrame(columns).to_csv(path, index=False)


def main(vote_count: int) -> None:
    with use_temporary_home() as temporary_directory:
        timings = TimingTable()
        record_timing = partial(timings.add_timing, f"{vote_count:,} votes")
        csv_path = temporary_directory / "votes.csv"
        write_votes(csv_path, vote_count)
        record_timing("`import`", *time_command("import", "Votes", csv_path))
        record_timing("`import`, the same table again", *time_command("import", "Votes", csv_path))
        record_timing("`rank`", *time_command("rank", csv_path))
        print(timings)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500_000)
