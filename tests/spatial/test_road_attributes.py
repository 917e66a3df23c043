import pandas as pd
import pytest
import shapely

from streetsafe.spatial.road_attributes import convert_osm_tags, read_road_attributes
from streetsafe.spatial.road_segments import build_road_segments


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"code": "5113", "fclass": "primary", "BRIDGE": "T"}, {"road_class": "primary", "bridge": "T"}),
        ({"名称": "幸福路", "DJ": "次干路", "车道数": "4"}, {"road_class": "次干路", "lanes": "4"}),
        (
            {"highway": "trunk", "other_tags": '"foot"=>"no","lit"=>"yes"'},
            {"road_class": "trunk", "foot": "no", "lit": "yes"},
        ),
        ({"level": "2"}, {}),
    ],
)
def test_attributes_are_read_from_layer_fields(fields, expected):
    attributes = read_road_attributes(pd.DataFrame([fields])).iloc[0]
    assert attributes[attributes != ""].to_dict() == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"sidewalk:both": "no"}, "no"),
        ({"sidewalk:left": "no"}, ""),
        ({"sidewalk:left": "no", "sidewalk:right": "yes"}, "yes"),
    ],
)
def test_sidewalk_is_absent_only_if_both_sides_are(tags, expected):
    assert convert_osm_tags(tags)["sidewalk"] == expected


def test_osm_bridge_is_its_own_segment():
    nodes = [{"type": "node", "id": index, "lon": index / 1000, "lat": 0.0} for index in range(4)]
    ways = [
        {"type": "way", "nodes": [0, 1, 2], "tags": {"highway": "trunk", "lit": "yes"}},
        {"type": "way", "nodes": [2, 3], "tags": {"highway": "trunk", "bridge": "yes"}},
    ]
    roads = build_road_segments([*nodes, *ways], shapely.box(-1, -1, 1, 1))
    assert roads[["road_class", "lit", "bridge"]].to_numpy().tolist() == [["trunk", "yes", ""], ["trunk", "", "yes"]]
