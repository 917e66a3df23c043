"""Random and adaptive selection of the next photo pair for a voter."""

from collections.abc import Sequence

import numpy as np

from streetsafe.arrays import FloatArray, IntArray

CANDIDATE_COUNT = 12
REPEAT_INTERVAL = 10
"""Every tenth pair repeats an earlier one, to test the voter's consistency."""
PhotoPair = tuple[int, int]


def choose_pair(
    strengths: FloatArray,
    display_counts: IntArray,
    voted_pairs: Sequence[PhotoPair],
    adaptive: bool,
    rng: np.random.Generator,
) -> PhotoPair:
    """Return the indices in `strengths` of the next left and right photo.

    `display_counts` is the number of times each photo was displayed, and `voted_pairs` is this voter's history. Without
    `adaptive`, the pair is random, as in the paper. With it, the first photo is the least displayed of a random sample,
    and the second is a sampled photo with a similar strength and a low display count.
    """
    if voted_pairs and len(voted_pairs) % REPEAT_INTERVAL == REPEAT_INTERVAL - 1:
        pair = voted_pairs[int(rng.integers(len(voted_pairs) - REPEAT_INTERVAL // 2))]
    else:
        candidates = rng.choice(len(display_counts), min(len(display_counts), 2 * CANDIDATE_COUNT), replace=False)
        first = candidates[display_counts[candidates].argmin()] if adaptive else candidates[0]
        partner_candidates = candidates[candidates != first]
        cost = (
            np.abs(strengths[partner_candidates] - strengths[first]) + 0.3 * display_counts[partner_candidates]
            if adaptive
            else np.zeros(len(partner_candidates))
        )
        # A pair in `voted_pairs` is selected only if there is no alternative.
        earlier_partners = [right if left == first else left for left, right in voted_pairs if first in (left, right)]
        second = partner_candidates[(cost + 1e6 * np.isin(partner_candidates, earlier_partners)).argmin()]
        pair = (int(first), int(second))
    return pair if rng.random() < 0.5 else (pair[1], pair[0])
