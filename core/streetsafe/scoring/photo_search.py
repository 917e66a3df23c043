"""Photo search: by score, by detected condition, or by English free text (SigLIP text embeddings)."""

import unicodedata
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from streetsafe.errors import InputError
from streetsafe.i18n import LANGUAGES, Message, gettext_noop, translate_message
from streetsafe.scoring.study_results import StudyResults
from streetsafe.vision.conditions import get_condition
from streetsafe.vision.detailed_network import compute_network_id
from streetsafe.vision.network_download import SIGLIP, NetworkUnavailableError, get_network_directory, has_network

if TYPE_CHECKING:
    from streetsafe.vision.text_encoder import QueryEncoder

DEFAULT_MATCH_COUNT = 24
SEARCH_COLUMNS = ["photo", "lat", "lon", "score", "verdict"]
DETAILED_MODEL_REQUIRED_MESSAGE = gettext_noop(
    "To search by words, the study's photos must be measured with the current detailed model."
)
APPROXIMATE_MATCH_NOTE = gettext_noop(
    "These are the closest photos, even if none of them shows what you asked for, so check them by eye. Large things "
    "are found better than small ones."
)

_load_lock = Lock()


def sort_by_score(results: StudyResults, *, safest_first: bool = False) -> pd.Series:
    """Return scores by photo id, sorted. Out-of-distribution photos come last in either direction."""
    photos = results.scored_photos[["unfamiliar", "score"]]
    return photos.sort_values(["unfamiliar", "score"], ascending=[True, not safest_first])["score"]


def search_by_condition(results: StudyResults, condition: str) -> pd.Series:
    """Return the probability of `condition` by id for the photos where it is detected, highest first."""
    probabilities = results.scored_photos[condition][results.diagnosis.detected[condition]]
    return probabilities.sort_values(ascending=False, kind="stable")


def match_condition(results: StudyResults, query: str) -> str | None:
    """Return the model's condition whose name, or title in any language, equals `query`, or None."""
    for name in results.diagnosis.condition_names:
        title = get_condition(name, results.model.definitions_version).title
        titles = [name, *(translate_message(title, language) for language in LANGUAGES)]
        if query.strip().casefold() in (title.casefold() for title in titles):
            return name
    return None


def supports_text_search(results: StudyResults) -> bool:
    """Return whether the model in use has the embedding that text search requires."""
    return results.model.card.embedding == compute_network_id()


@lru_cache(maxsize=1)
def _load_cached_text_encoder(directory: Path) -> QueryEncoder:
    from streetsafe.vision.text_encoder import QueryEncoder

    return QueryEncoder(directory)


def load_text_encoder() -> QueryEncoder:
    """Return the cached text encoder. The first call imports torch and takes several seconds."""
    if not has_network(SIGLIP):
        raise NetworkUnavailableError(
            Message(
                "The search model is not on this computer yet. Download it on the Gallery page, or with "
                "`streetsafe get-model --search`."
            )
        )
    with _load_lock:
        return _load_cached_text_encoder(get_network_directory(SIGLIP))


def _require_english(query: str) -> None:
    letters = [unicodedata.name(character, "") for character in query if character.isalpha()]
    if not letters or not all(letter.startswith("LATIN") for letter in letters):
        raise InputError(
            Message("The search reads only English. Write words such as “market stalls”, or the name of a condition.")
        )


def search_by_text(results: StudyResults, query: str) -> pd.Series:
    """Return each photo's similarity to `query` as a z-score within the study, highest first."""
    # Chinese input methods can produce full-width Latin letters and spaces.
    query = " ".join(unicodedata.normalize("NFKC", query).split())
    _require_english(query)
    if not supports_text_search(results):
        raise InputError(Message(DETAILED_MODEL_REQUIRED_MESSAGE))
    embeddings = results.feature_set.embeddings
    assert embeddings is not None
    similarities = pd.Series(embeddings.to_numpy() @ load_text_encoder().encode_query(query), embeddings.index, float)
    similarities = similarities.loc[results.scored_photos.index]
    z_scores = (similarities - similarities.mean()) / max(similarities.std(ddof=0), np.finfo(float).tiny)
    return z_scores.sort_values(ascending=False, kind="stable")


def search_photos(results: StudyResults, query: str, count: int = DEFAULT_MATCH_COUNT) -> pd.DataFrame:
    """Return the `count` best matches by id, with `SEARCH_COLUMNS` and either `probability` or `fit`.

    A `query` that names a condition uses `search_by_condition`, which needs no download. Any other uses
    `search_by_text`.
    """
    if count < 1:
        raise InputError(Message("The number of photos must be at least 1."))
    if results.scored_photos.empty:
        raise InputError(Message("This study has no scored photos yet."))
    condition = match_condition(results, query)
    matches = (
        search_by_condition(results, condition).rename("probability")
        if condition
        else search_by_text(results, query).rename("fit")
    )
    return results.photos.loc[matches.index[:count]].rename(columns={"name": "photo"})[SEARCH_COLUMNS].join(matches)
