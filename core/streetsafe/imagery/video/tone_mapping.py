"""Tone mapping of HDR video frames to BT.709, with the transfer functions of ITU-R BT.2100.

FFmpeg's scaler clips the highlights by default, and its perceptual intent shifts hues.
"""

import numpy as np
from numpy.typing import NDArray

PQ_TRANSFER = 16
HLG_TRANSFER = 18
"""Transfer characteristics codes. iPhones record HLG by default."""
REFERENCE_WHITE_NITS = 203
"""The HDR luminance that corresponds to SDR white (ITU-R BT.2408)."""
KNEE = 0.5
"""Fraction of reference white above which highlights are compressed."""
_HLG_PEAK_NITS = 1000
_HLG_SYSTEM_GAMMA = 1.2
_SDR_GAMMA = 2.4
_BT2020_LUMINANCE = np.array([0.2627, 0.678, 0.0593], np.float32)
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def _convert_to_nits(pixels: NDArray[np.uint16], transfer: int) -> NDArray[np.float32]:
    """Return the display light of 16-bit `pixels`, through a lookup table."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == PQ_TRANSFER:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        return nits.astype(np.float32)[pixels]
    table = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    scene_light = table.astype(np.float32)[pixels]
    return _HLG_PEAK_NITS * scene_light * (scene_light @ _BT2020_LUMINANCE)[..., None] ** (_HLG_SYSTEM_GAMMA - 1)


def tone_map_pixels(pixels: NDArray[np.uint16], transfer: int) -> NDArray[np.uint8]:
    """Convert BT.2020 RGB `pixels`, with shape (height, width, 3), from the HDR `transfer` function to 8-bit BT.709.

    An extended Reinhard curve maps the range from `KNEE` to the frame's peak onto the range from `KNEE` to white. It
    applies to each channel, so highlights desaturate as in an SDR camera. It is the identity within the SDR range.
    """
    light = np.maximum(_convert_to_nits(pixels, transfer) @ _BT2020_TO_BT709.T, 0) / REFERENCE_WHITE_NITS
    excess = np.maximum(light - KNEE, 0) / (1 - KNEE)
    peak_excess = max(1, float(np.quantile(excess[::4, ::4], 0.999)))
    compressed_excess = np.minimum(excess * (1 + excess / peak_excess**2) / (1 + excess), 1)
    mapped_light = np.minimum(light, KNEE) + (1 - KNEE) * compressed_excess
    return (255 * mapped_light ** (1 / _SDR_GAMMA) + 0.5).astype(np.uint8)
