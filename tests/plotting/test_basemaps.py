import pytest

from streetsafe.errors import InputError
from streetsafe.plotting import basemaps


def test_basemap_validates_tile_url():
    with pytest.raises(InputError, match="should look like"):
        basemaps.save_basemap(basemaps.Basemap("own", "javascript:{z}/{x}/{y}"))
    assert [
        tiles.build_url().count("tk=abc") for tiles in basemaps.Basemap("tianditu", "abc").get_tile_providers()
    ] == [1, 1]
