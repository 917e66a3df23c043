"""Application configuration: data directories, bundled model paths, limits and the CPU count."""

import os
from pathlib import Path

from platformdirs import user_data_path

_PACKAGE_DIRECTORY = Path(__file__).parent
BUNDLE_DIRECTORY = (
    _PACKAGE_DIRECTORY / "_bundle" if (_PACKAGE_DIRECTORY / "_bundle").is_dir() else _PACKAGE_DIRECTORY.parents[1]
)
"""The directory with app.py, pages, models and data: inside an installed wheel, or else the checkout."""
SEGMENTER_DIRECTORY = BUNDLE_DIRECTORY / "models" / "segmenter"
CONDITIONS_DIRECTORY = BUNDLE_DIRECTORY / "models" / "conditions"
PRIVACY_DIRECTORY = BUNDLE_DIRECTORY / "models" / "privacy"
PRIOR_REWARDS_DIRECTORY = CONDITIONS_DIRECTORY / "starts"
OFFLINE_NETWORKS_DIRECTORY = BUNDLE_DIRECTORY / "offline" / "networks"
"""The directory where `python run.py prepare` stores downloaded networks for offline use."""
DETAILED_MODEL = "detailed"
"""The default model. The same string, as a recipe's `backbone`, names its network, which needs a download."""
QUICK_MODEL = "refined"
"""The model that needs only the bundled segmenter. The UI calls it the quick model."""
BUNDLED_MODELS = (DETAILED_MODEL, QUICK_MODEL, "paper")
IS_WINDOWS = os.name == "nt"
DEFAULT_REPORT_SITES = 10
MAX_REPORT_SITES = 50
DEFAULT_SITE_VISITS = 50
MAX_SITE_VISITS = 1000
MAX_SHARED_PHOTOS = 1000
DEFAULT_SURVEY_PORT = 8600
API_KEY_ENV_VAR = "STREETSAFE_KEY"
"""A provider's API key is passed in this environment variable, never in arguments or files."""
IMAGE_BASELINES = ("microsoft/resnet-101", "google/vit-base-patch16-224")
"""The image classifiers that the paper uses as baselines."""


def _get_platform_data_directory() -> Path:
    return user_data_path("streetsafe", appauthor=False)


def _get_default_home_directory() -> Path:
    """Return the home directory to use when STREETSAFE_HOME is unset.

    Microsoft Store Python redirects new AppData directories to a private location that is deleted on uninstall. On
    Windows, the platform data directory is therefore used only if it already exists without redirection.
    """
    platform_directory = _get_platform_data_directory()
    if not IS_WINDOWS:
        return platform_directory
    profile_directory = Path.home() / "streetsafe-home"
    exists_unredirected = platform_directory.is_dir() and "LocalCache" not in platform_directory.resolve().parts
    return platform_directory if exists_unredirected and not profile_directory.is_dir() else profile_directory


def get_home_directory() -> Path:
    """Return the directory for studies, jobs and caches."""
    return Path(os.environ.get("STREETSAFE_HOME") or _get_default_home_directory()).absolute()


def list_legacy_home_directories() -> list[Path]:
    """Return the other directories where version 0.5.0 may have stored studies: one per Microsoft Store Python."""
    if not IS_WINDOWS or os.environ.get("STREETSAFE_HOME"):
        return []
    platform_directory = _get_platform_data_directory()
    redirected_directories = sorted(
        platform_directory.parent.glob("Packages/PythonSoftwareFoundation.*/LocalCache/Local/streetsafe")
    )
    return [
        directory
        for directory in (*redirected_directories, platform_directory)
        if directory.resolve() != get_home_directory().resolve()
    ]


def get_cpu_count() -> int:
    """Return the number of CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
