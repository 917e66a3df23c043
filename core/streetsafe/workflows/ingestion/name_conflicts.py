"""Resolves ambiguous photo names in a table when several imported directories contain the same file name."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from streetsafe.errors import AnswerRequiredError, Answers, UserQuestion
from streetsafe.i18n import Message
from streetsafe.storage import provenance
from streetsafe.storage.database import Study
from streetsafe.tabular.name_matching import normalise_name, strip_photo_suffix


def _normalise_file_stem(path: str) -> str:
    return strip_photo_suffix(normalise_name(path).rpartition("/")[2])


def _find_name_conflicts(study: Study) -> pd.DataFrame:
    """Return the photos that share a file stem, with the columns `key` (the stem) and `folder` (source directory)."""
    files = provenance.read_photo_origins(study)
    files = files.assign(key=files["origin"].map(_normalise_file_stem))
    files = files[files.groupby("key")["name"].transform("nunique") > 1]
    return files.assign(folder=[origin.rpartition("/")[0] for origin in files["origin"]])


def _has_path_suffix(path: str, suffix: str) -> bool:
    return f"/{normalise_name(path)}".endswith("/" + normalise_name(suffix).strip("/"))


def _select_source_directory(
    candidates: pd.DataFrame, table_path: Path, example_name: str, answers: Answers
) -> pd.Series:
    """Return a mask of the `candidates` in the directory `table_path` describes, or raise `AnswerRequiredError`."""
    choices = candidates["import"].astype("str") + ":" + candidates["folder"]
    answer = answers.get("folder")
    if answer:
        # Two imports from one memory card share a directory, so the answer may also be an import id.
        masks = [choices == answer, candidates["import"].astype("str") == answer]
        masks.append(candidates["folder"].map(lambda directory: _has_path_suffix(directory, answer)))
    else:
        masks = [
            candidates["folder"].map(
                lambda directory: normalise_name(Path(directory).stem) == normalise_name(table_path.stem)
            )
        ]
        masks.append(candidates["folder"] == table_path.absolute().parent.as_posix())
    for is_selected in masks:
        if is_selected.any() and candidates[is_selected].groupby("key")["name"].nunique().max() == 1:
            return is_selected
    options = {
        choice: Message("{folder} (import {number})", folder=directory, number=import_id)
        for choice, directory, import_id in zip(choices, candidates["folder"], candidates["import"], strict=True)
    }
    text = Message(
        "Several imported folders have a photo named {name}. Which folder does {table} describe?",
        name=example_name,
        table=table_path.name,
    )
    raise AnswerRequiredError(UserQuestion("folder", text, options))


def resolve_name_conflicts(study: Study, names: Iterable[str], table_path: Path, answers: Answers) -> dict[str, str]:
    """Map each of `names` that matches several photos to its unique name in `study`.

    A table that is inside a source directory, or is named after one, refers to that directory. Otherwise this raises
    `AnswerRequiredError`, unless `answers` selects the directory.
    """
    conflicts = _find_name_conflicts(study)
    requested = pd.DataFrame({"asked": list(dict.fromkeys(names))}, dtype="str")
    suffixed_names = conflicts.loc[conflicts["name"].map(_normalise_file_stem) != conflicts["key"], "name"]
    if conflicts.empty or requested["asked"].isin(suffixed_names).any():
        # Only the study generates names such as "IMG_1 (2).jpg", so this table already uses the study's names.
        return {}
    candidates = requested.assign(key=requested["asked"].map(_normalise_file_stem)).merge(conflicts, on="key")
    is_match = [
        _has_path_suffix(origin, name) or _has_path_suffix(strip_photo_suffix(normalise_name(origin)), name)
        for origin, name in zip(candidates["origin"], candidates["asked"], strict=True)
    ]
    candidates = candidates.loc[is_match]
    is_ambiguous = candidates.groupby("asked")["name"].transform("nunique") > 1
    resolved_names = dict(
        zip(candidates.loc[~is_ambiguous, "asked"], candidates.loc[~is_ambiguous, "name"], strict=True)
    )
    candidates = candidates[is_ambiguous]
    if candidates.empty:
        return resolved_names
    is_selected = _select_source_directory(candidates, table_path, candidates["asked"].iloc[0], answers)
    return resolved_names | dict(
        zip(candidates.loc[is_selected, "asked"], candidates.loc[is_selected, "name"], strict=True)
    )
