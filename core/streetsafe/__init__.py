"""Streetsafe: perceived street safety scores, their reasons and remedial measures, from street photos."""

import os
import site
import sys

# Both libraries send telemetry by default. ONNX Runtime starts at import, before an API call could disable it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


if sys.platform == "win32":
    # ONNX Runtime and PyTorch need a recent Visual C++ runtime, which many computers lack. The msvc-runtime package
    # installs it in one of these directories, which are not on the default DLL search path.
    for _directory in (sys.prefix, site.getuserbase()):
        if os.path.isfile(f"{_directory}/msvcp140.dll"):  # noqa: PTH113
            os.add_dll_directory(_directory)
