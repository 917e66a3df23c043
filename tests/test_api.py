import pandas as pd
import pytest

from streetsafe import api
from streetsafe.workflows.ingestion.file_import import import_and_analyse
from tests.support.frames import LOCATIONS_CSV


@pytest.mark.slow
def test_score_returns_geodataframe(sample_photo_directory):
    (sample_photo_directory / "broken.jpg").write_bytes(b"no photo")
    with pytest.warns(UserWarning, match="photos.csv"):
        scored = api.score(str(sample_photo_directory), LOCATIONS_CSV, datum="gcj02").set_index("photo")
    assert scored.crs.to_epsg() == 4326
    assert scored.geometry["broken.jpg"] is None
    assert scored.at["broken.jpg", "problem"].startswith("not an image")


@pytest.mark.slow
def test_score_matches_study_results(sample_photo_directory, study):
    import_and_analyse(study, [sample_photo_directory], LOCATIONS_CSV, "gcj02")
    scored = api.score(sample_photo_directory, LOCATIONS_CSV, datum="gcj02").set_index("photo")
    stored = api.read_study(study.name).set_index("photo")
    assert scored.geometry.geom_equals_exact(stored.geometry, 1e-7).all()
    pd.testing.assert_series_equal(scored["score"], stored["score"], atol=1e-4)
    pd.testing.assert_series_equal(scored["verdict"], stored["verdict"])


def test_read_study_accepts_directory(ride_study):
    assert set(api.read_study(ride_study.directory, "hexagons").geom_type) == {"Polygon"}


def test_datum_without_locations_is_rejected(sample_photo_directory):
    with pytest.raises(api.InputError):
        api.score(sample_photo_directory, datum="gcj02")


def test_missing_layer_is_rejected(ride_study):
    with pytest.raises(api.InputError):
        api.read_study(ride_study.name, "streets")
