import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streetsafe.imagery.video import camm, gpmf
from tests.support.clips import START_TIMESTAMP, pack_camm5, pack_camm6, pack_gps5, pack_gps9

LOCATIONS = [(30.9912345, 103.6212345), (-33.1267700, -117.3273436)]


@pytest.mark.parametrize("payload", [pack_gps5, pack_gps9])
def test_gopro_positions_are_scaled_to_degrees(payload):
    assert gpmf.parse_gps_fixes(payload(LOCATIONS))[:, 1:3] == pytest.approx(np.array(LOCATIONS), abs=1e-9)


@pytest.mark.parametrize("payload", [pack_gps5, pack_gps9])
def test_gopro_fixes_use_gps_time(payload):
    assert gpmf.parse_gps_fixes(payload(LOCATIONS))[0, 3] == START_TIMESTAMP


def test_fixes_are_evenly_spaced_within_payload():
    assert gpmf.parse_gps_fixes(pack_gps5(LOCATIONS * 2))[:, 0].tolist() == [0, 0.25, 0.5, 0.75]


@pytest.mark.parametrize("payload", [pack_gps5, pack_gps9])
@pytest.mark.parametrize(("quality", "count"), [({"fix_type": 0}, 0), ({"fix_type": 2}, 2), ({"dilution": 99.99}, 0)])
def test_low_quality_gopro_fixes_are_dropped(payload, quality, count):
    assert len(gpmf.parse_gps_fixes(payload(LOCATIONS, **quality))) == count


def test_gps9_takes_precedence_over_gps5():
    assert gpmf.parse_gps_fixes(pack_gps5(LOCATIONS[:1]) + pack_gps9(LOCATIONS[1:]))[:, 1] == pytest.approx(
        [LOCATIONS[1][0]]
    )


@given(st.sampled_from([pack_gps5, pack_gps9]), st.integers(0, 130), st.binary(max_size=4), st.integers(0, 200))
def test_corrupt_payload_returns_valid_shape(payload, offset, noise, length):
    content = payload(LOCATIONS)
    assert gpmf.parse_gps_fixes((content[:offset] + noise + content[offset + len(noise) :])[:length]).shape[1] == 4


@pytest.mark.parametrize("sample", [pack_camm5, pack_camm6])
def test_camm_positions_are_read(sample):
    assert tuple(camm.parse_gps_fixes(sample(LOCATIONS[1]))[0, 1:3]) == LOCATIONS[1]


@pytest.mark.parametrize(
    "sample",
    [
        pack_camm6(LOCATIONS[0], fix_type=0),
        pack_camm6(LOCATIONS[0], error=300),
        pack_camm6(LOCATIONS[0])[:40],
        struct.pack("<HH3f", 0, 2, 1, 2, 3),
    ],
    ids=["no fix", "inexact", "cut off", "gyroscope"],
)
def test_invalid_camm_samples_give_no_position(sample):
    assert len(camm.parse_gps_fixes(sample)) == 0


def test_every_camm_record_of_sample_is_read():
    gyroscope_record = struct.pack("<HH3f", 0, 2, 1, 2, 3)
    sample = gyroscope_record + pack_camm6(LOCATIONS[0]) + gyroscope_record + pack_camm5(LOCATIONS[1])
    assert camm.parse_gps_fixes(sample)[:, :3].tolist() == [[0, *LOCATIONS[0]], [0.5, *LOCATIONS[1]]]
