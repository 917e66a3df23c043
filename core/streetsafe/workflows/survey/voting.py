"""Voting back end of the survey: photo selection, voter registration, vote recording and pair selection."""

import hashlib
import secrets
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streetsafe.arrays import FloatArray
from streetsafe.errors import InputError
from streetsafe.i18n import Message, gettext_noop
from streetsafe.imagery.decoding import encode_thumbnail
from streetsafe.parallel import map_parallel
from streetsafe.photo_status import select_usable_photos
from streetsafe.planning.survey_sampling import sample_survey_photos
from streetsafe.progress import ProgressCallback, ProgressUpdate, ignore_progress
from streetsafe.storage import photos, votes
from streetsafe.storage.database import Study
from streetsafe.survey.bradley_terry import fit_bradley_terry
from streetsafe.survey.pairing import PhotoPair, choose_pair
from streetsafe.survey.ratings import select_valid_votes
from streetsafe.survey.vote_tables import POINTS_BY_WINNER, VOTER_TRAITS
from streetsafe.workflows.results.photo_images import load_blurred_image

PREVIEW_SIDE_PIXELS = 640


def select_survey_photos(study: Study) -> pd.DataFrame:
    """Return the survey's photo rows: those that have survey votes, plus a spatially even sample of the rest."""
    usable_rows = select_usable_photos(photos.read_photo_table(study))
    vote_rows = votes.read_vote_table(study).dropna(subset="seconds")
    return sample_survey_photos(usable_rows, [*vote_rows["left"], *vote_rows["right"]], study.settings.survey_photos)


def hash_voter_token(token: str) -> str:
    """Return the stored voter id: a truncated SHA-256 hash, from which the secret `token` cannot be recovered."""
    return hashlib.sha256(token.encode("utf-8", "replace")).hexdigest()[:12]


@dataclass(frozen=True)
class OfferedPair:
    """A pair to display: the offer id, both JPEG previews, and the voter's vote count."""

    offer_id: str
    left_jpeg: bytes
    right_jpeg: bytes
    vote_count: int


class SurveySession:
    """Pair selection state of a running survey. Not thread-safe: callers must serialise writes."""

    def __init__(self, study: Study, progress: ProgressCallback = ignore_progress) -> None:
        self.study = study
        self._rng = np.random.default_rng()
        self._revision: tuple[int, ...] = ()
        selected_rows = select_survey_photos(study)
        self._previews = {}

        files = selected_rows["file"].to_dict()

        def render_preview(photo_id: int) -> bytes | None:
            image = load_blurred_image(study, photo_id, files[photo_id], first_view=True)
            return None if image is None else encode_thumbnail(image, PREVIEW_SIDE_PIXELS)

        for completed_count, (photo_id, result) in enumerate(
            zip(selected_rows.index, map_parallel(render_preview, files), strict=True), 1
        ):
            if isinstance(result, bytes):
                self._previews[int(photo_id)] = result
            progress(ProgressUpdate(gettext_noop("Preparing photos"), completed_count, len(selected_rows)))
        if len(self._previews) < 2:
            raise InputError(
                Message(
                    "A survey needs at least two photo files that can be opened. Import photos into the study first."
                )
            )
        self._photo_ids = list(self._previews)
        self._index_by_photo_id = {photo_id: index for index, photo_id in enumerate(self._photo_ids)}
        self._strengths: FloatArray = np.zeros(len(self._photo_ids))
        self._display_counts = np.zeros(len(self._photo_ids), int)
        self._active_ids = self._photo_ids
        votes.withdraw_offers(study, active_photo_ids=self._photo_ids)
        self.refresh_state()

    def refresh_state(self) -> None:
        """Reload the settings and, if the study's revision changed, the active photos and Bradley-Terry strengths."""
        self._is_adaptive = self.study.settings.adaptive
        revision = self.study.get_revisions("labels", "photos")
        if revision == self._revision:
            return
        usable_ids = select_usable_photos(photos.read_photo_table(self.study)).index
        active_ids = [photo_id for photo_id in self._photo_ids if photo_id in usable_ids]
        if len(active_ids) > 1 and active_ids != self._active_ids:
            self._active_ids = active_ids
            votes.withdraw_offers(self.study, active_photo_ids=active_ids)
        vote_rows = select_valid_votes(votes.read_vote_table(self.study))
        vote_rows = vote_rows[vote_rows["left"].isin(self._photo_ids) & vote_rows["right"].isin(self._photo_ids)]
        left, right = (vote_rows[side].map(self._index_by_photo_id).to_numpy(int) for side in ("left", "right"))
        self._strengths = fit_bradley_terry(
            left, right, vote_rows["winner"].map(POINTS_BY_WINNER).to_numpy(float), len(self._photo_ids)
        )[0]
        self._display_counts = np.bincount(np.concatenate([left, right]), minlength=len(self._photo_ids))
        self._revision = revision

    def _select_pair(self, history: list[PhotoPair]) -> PhotoPair:
        active_ids = self._active_ids
        active_index_by_id = {photo_id: index for index, photo_id in enumerate(active_ids)}
        indices = np.array([self._index_by_photo_id[photo_id] for photo_id in active_ids])
        answered_pairs = [
            (active_index_by_id[left], active_index_by_id[right])
            for left, right in history
            if left in active_index_by_id and right in active_index_by_id
        ]
        left, right = choose_pair(
            self._strengths[indices], self._display_counts[indices], answered_pairs, self._is_adaptive, self._rng
        )
        self._display_counts[indices[[left, right]]] += 1
        return active_ids[left], active_ids[right]

    def register_voter(self, traits: Mapping[str, str | None]) -> str:
        """Register a voter and return their secret token.

        Values of `traits` that are not in `VOTER_TRAITS` are discarded.
        """
        token = secrets.token_urlsafe(18)
        answers = {trait: traits.get(trait) for trait, options in VOTER_TRAITS.items() if traits.get(trait) in options}
        votes.register_voter(self.study, hash_voter_token(token), answers)
        return token

    def submit_answer(self, token: str, answer: tuple[str, str] | None) -> OfferedPair | None:
        """Store `answer`, (offer id, winner or "skip"), if given.

        Return the next pair, or None if `token` is unknown.
        """
        offer = votes.record_answer_and_offer_pair(self.study, hash_voter_token(token), answer, self._select_pair)
        return offer and OfferedPair(
            offer.id, self._previews[offer.left], self._previews[offer.right], offer.vote_count
        )

    def erase_voter(self, token: str) -> bool:
        """Delete the voter with `token` and their votes. Return whether the voter existed."""
        return votes.erase_voter(self.study, hash_voter_token(token))
