"""Study fixtures written by earlier releases. Tests use copies, because opening a study migrates it."""

import shutil

import pandas as pd

from streetsafe.storage.database import open_study_directory
from tests.support.frames import FIXTURES_DIRECTORY

EARLIER_SEGMENTER = FIXTURES_DIRECTORY / "format-1"
"""Its features come from a segmenter that is no longer bundled. Its photos are synthetic, and only two have files."""
RELEASE_0_5_0 = FIXTURES_DIRECTORY / "release-0.5.0"
FORMAT_2 = FIXTURES_DIRECTORY / "format-2"


def copy_fixture_study(fixture, directory):
    """Copy the study of `fixture` into `directory` without migrating it, and return the copy's path."""
    return shutil.copytree(fixture / "study", directory / "study")


def open_fixture_study(fixture, directory):
    """Open a copy of the study of `fixture`, migrated to the current format."""
    return open_study_directory(copy_fixture_study(fixture, directory))


def read_legacy_scores(path):
    """Read a score table that an earlier release wrote, with its `verdict` column renamed to `policy`."""
    return pd.read_csv(path, dtype={"state": "str"}).rename(columns={"verdict": "policy"})
