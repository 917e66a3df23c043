"""Build backend: Hatchling's, with an editable install that needs no `.pth` file.

Python skips a `.pth` file that has the hidden flag, and iCloud sets that flag on everything in `.venv`. Module imports
ignore the flag.
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from hatchling.build import build_sdist, build_wheel
from hatchling.builders.plugin.interface import IncludedFile
from hatchling.builders.wheel import WheelBuilder

from launcher import ROOT

__all__ = ["build_editable", "build_sdist", "build_wheel"]

REDIRECT_MODULE_TEMPLATE = '''"""Puts the package from Streetsafe's source folder in the place of this one."""

import sys
from importlib.util import module_from_spec, spec_from_file_location

spec = spec_from_file_location(__name__, {source!a})
package = module_from_spec(spec)
spec.loader.exec_module(package)
sys.modules[__name__] = package
'''


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Build a wheel whose only module redirects to the source tree, and return its file name (PEP 660)."""
    with TemporaryDirectory() as temporary_directory:
        redirect_path = Path(temporary_directory, "__init__.py")
        redirect_path.write_text(
            REDIRECT_MODULE_TEMPLATE.format(source=str(ROOT / "core" / "streetsafe" / "__init__.py"))
        )

        class RedirectWheelBuilder(WheelBuilder):
            def recurse_included_files(self) -> Iterable[IncludedFile]:
                return [IncludedFile(str(redirect_path), "", "streetsafe/__init__.py")]

        wheels = RedirectWheelBuilder(str(ROOT)).build(directory=wheel_directory, versions=["standard"])
        return Path(next(wheels)).name
