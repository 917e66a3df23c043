import io

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

from streetsafe import api, settings
from streetsafe.errors import InputError
from streetsafe.i18n import tr
from streetsafe.scoring import photo_search
from streetsafe.storage import registry
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.vision.network_download import SIGLIP, has_network
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.search_model import MAX_TOKENS, VOCABULARY


@pytest.fixture(scope="module")
def wuhan_results():
    return compute_study_results(registry.open_study("Wuhan"))


@pytest.mark.parametrize("safest_first", [False, True])
def test_score_order_puts_unreliable_photos_last(wuhan_results, safest_first):
    matches = photo_search.sort_by_score(wuhan_results, safest_first=safest_first)
    assert len(matches) == len(wuhan_results.scored_photos)
    assert matches.head(len(wuhan_results.reliable_photos)).tolist() == sorted(
        wuhan_results.reliable_photos["score"], reverse=safest_first
    )


def test_chinese_condition_name_matches_without_search_model(wuhan_results, chinese_locale):
    matches = photo_search.search_photos(wuhan_results, tr(CONDITIONS["hoarding"].title), 400)
    assert set(matches.index) == set(
        wuhan_results.diagnosis.detected.index[wuhan_results.diagnosis.detected["hoarding"]]
    )
    assert len(matches) > 5
    assert matches["probability"].is_monotonic_decreasing


def test_search_fit_equals_standardised_siglip_similarity(wuhan_results, installed_search_model, search_model_source):
    import torch
    from transformers import SiglipTextModel

    network = SiglipTextModel.from_pretrained(search_model_source).requires_grad_(False)

    def encode_text(text):
        tokens = [VOCABULARY.index(word) for word in text.split()]
        vector = network(torch.tensor([tokens + [0] * (MAX_TOKENS - len(tokens))])).pooler_output[0].numpy()
        return vector / np.linalg.norm(vector)

    projection = load_file(settings.BUNDLE_DIRECTORY / "models/conditions/siglip.safetensors")
    image_embeddings = wuhan_results.feature_set.embeddings.astype(float) @ projection["weight"].T + projection["bias"]
    similarity = (image_embeddings @ (encode_text("a street with market stalls") - encode_text("a street"))).loc[
        wuhan_results.scored_photos.index
    ]
    matches = photo_search.search_by_text(wuhan_results, " Market　Ｓtalls ")
    assert matches.is_monotonic_decreasing
    np.testing.assert_allclose(
        matches[similarity.index], (similarity - similarity.mean()) / similarity.std(ddof=0), atol=0.01
    )


def test_long_query_is_truncated(wuhan_results, installed_search_model):
    assert photo_search.search_by_text(wuhan_results, "scaffolding " * 500).notna().all()


@pytest.mark.parametrize("query", ["脚手架", "market 摊位", "", " ?! "])
def test_non_english_query_is_rejected(wuhan_results, query):
    with pytest.raises(InputError, match="only English"):
        photo_search.search_photos(wuhan_results, query)


def test_text_search_requires_detailed_model(ride_study):
    with pytest.raises(InputError, match="detailed model"):
        photo_search.search_photos(compute_study_results(ride_study), "scaffolding")


def test_search_does_not_download_model_implicitly(cli):
    result = cli("search", "Wuhan", "scaffolding")
    assert result.status == 2
    assert "get-model --search" in result.err


def test_cli_and_api_return_same_matches(cli, search_model_source):
    assert cli("get-model", "--search", "--from", search_model_source).status == 0
    assert has_network(SIGLIP)
    cli_matches = pd.read_csv(io.StringIO(cli("search", "Wuhan", "market stalls", "--count", 5).out))
    matches = api.search("Wuhan", "market stalls", 5)
    assert list(cli_matches) == ["photo", "lat", "lon", "score", "verdict", "fit"]
    assert len(cli_matches) == 5
    assert cli_matches["photo"].tolist() == matches["photo"].tolist()
    np.testing.assert_allclose(matches.geometry.x, cli_matches["lon"], atol=1e-5)
