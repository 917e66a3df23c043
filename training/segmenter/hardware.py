"""Training device and mixed-precision settings."""

import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def create_autocast_context() -> torch.autocast:
    """Return a bfloat16 autocast context, enabled only with hardware support: emulation is slower than float32."""
    has_native_bfloat16 = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_native_bfloat16)
