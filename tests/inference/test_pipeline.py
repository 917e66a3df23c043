from streetsafe.inference.pipeline import clear_pipeline_cache, load_pipeline
from streetsafe.parallel import map_parallel
from streetsafe.workflows.results.study_scores import compute_study_results
from tests.support.frames import RIDE_PHOTO_COUNT


def test_threads_share_one_segmenter_instance():
    clear_pipeline_cache()
    assert len(set(map(id, map_parallel(lambda _: load_pipeline().segmenter, range(10))))) == 1


def test_custom_segmenter_scores_from_variables_with_warning(ade_segformer_directory, cli, ride_study):
    result = cli("analyse", ride_study.name, "--segmenter", ade_segformer_directory)
    results = compute_study_results(ride_study)
    assert result.status == 0
    assert len(results.variables_only_ids) == len(results.scored_photos)
    assert len(results.scored_photos) + results.photos["problem"].count() == RIDE_PHOTO_COUNT
    assert "variables" in result.err
    assert not results.model.reward.compute_embedding_term(results.feature_set).any()
    assert f"{RIDE_PHOTO_COUNT} have a score" in cli("analyse", ride_study.name, "--segmenter", "bundled").out
    assert compute_study_results(ride_study).variables_only_ids.empty


def test_failed_model_download_suggests_hf_endpoint(edge_case_photo_directory, cli):
    result = cli("score", edge_case_photo_directory / "clean.jpg", "--segmenter", "nobody/nothing")
    assert result.status == 2
    assert "HF_ENDPOINT" in result.err
