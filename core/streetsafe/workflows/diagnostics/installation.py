"""Offline diagnostics of the installation: packages, the home directory and the bundled models."""

import importlib
import platform
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from importlib import metadata

from packaging.requirements import Requirement

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.i18n import Message, tr
from streetsafe.workflows.diagnostics.checks import DiagnosticCheck, OptionalComponentMissingError

NATIVE_MODULES = ("onnxruntime", "torch", "pyarrow", "scipy.spatial", "shapely", "pyproj", "pyogrio", "pillow_heif")
"""Modules that can be installed and still fail to import, for example because of a missing DLL on Windows."""
MIN_FREE_BYTES = 200 * 10**6


def _format_versions() -> str:
    return f"{metadata.version('streetsafe')}, Python {platform.python_version()}, {platform.platform(terse=True)}"


def _is_requirement_satisfied(requirement: Requirement) -> bool:
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False


def _check_packages() -> str:
    declared_requirements = map(Requirement, metadata.requires("streetsafe") or [])
    active_requirements = [
        package for package in declared_requirements if not package.marker or package.marker.evaluate({"extra": ""})
    ]
    unsatisfied_requirements = [
        str(package) for package in active_requirements if not _is_requirement_satisfied(package)
    ]
    if unsatisfied_requirements:
        raise InputError(
            Message(
                "These packages are missing or have the wrong version: {names}. Install Streetsafe again.",
                names=", ".join(unsatisfied_requirements),
            )
        )
    for module in NATIVE_MODULES:
        try:
            importlib.import_module(module)
        except (ImportError, OSError) as error:
            raise InputError(
                Message(
                    "{module} cannot be loaded ({cause}). Install Streetsafe again. On Windows, first install the "
                    "Microsoft Visual C++ Redistributable.",
                    module=module,
                    cause=error,
                )
            ) from error
    return tr("All {count} are installed.", count=len(active_requirements))


def _check_home_directory() -> str:
    home_directory = settings.get_home_directory()
    try:
        home_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=home_directory, buffering=0) as file:
            file.write(b"test")
    except OSError as error:
        raise InputError(
            Message(
                "Streetsafe cannot write to {folder} ({cause}). Set STREETSAFE_HOME to another folder.",
                folder=home_directory,
                cause=error.strerror,
            )
        ) from error
    free_bytes = shutil.disk_usage(home_directory).free
    if free_bytes < MIN_FREE_BYTES:
        raise InputError(
            Message("The disk that holds {folder} is almost full. Free some space.", folder=home_directory)
        )
    return tr(
        "{folder} can be written to, and has {free:,.1f} GB free.", folder=home_directory, free=free_bytes / 10**9
    )


def _generate_test_image() -> bytes:
    """Return a synthetic JPEG for a smoke test. Its score is meaningless."""
    from PIL import Image

    from streetsafe.imagery.decoding import encode_thumbnail

    return encode_thumbnail(Image.radial_gradient("L").resize((512, 384)).convert("RGB"))


def _check_model_inference(model_name: str) -> str:
    from streetsafe.inference.network_config import select_model_networks
    from streetsafe.inference.pipeline import load_pipeline
    from streetsafe.scoring.score_table import build_feature_set
    from streetsafe.storage import models

    model = models.load_bundled_model(model_name)
    inference_pipeline = load_pipeline(select_model_networks(model, None))
    photo_features = inference_pipeline.extract_features(_generate_test_image(), force_accept=True).features
    score = model.predict(build_feature_set([photo_features], model))["score"].iloc[0]
    if inference_pipeline.segmenter.id != model.card.segmenter or not 0 <= score <= 1:
        raise InputError(Message("The model's files are damaged. Install Streetsafe again."))
    return tr("It loads, and scores a generated picture.")


def _check_detailed_model() -> str:
    from streetsafe.vision.network_download import has_network, list_missing_files

    if not has_network():
        raise OptionalComponentMissingError(
            Message("It has not been downloaded yet. To get it, run `streetsafe get-model`.")
        )
    invalid_files = list_missing_files()
    if invalid_files:
        raise InputError(
            Message(
                "These files are damaged: {names}. To get them again, run `streetsafe get-model`.",
                names=", ".join(invalid_files),
            )
        )
    return _check_model_inference(settings.DETAILED_MODEL)


def build_installation_checks() -> Iterator[DiagnosticCheck]:
    """Yield the checks of the local installation."""
    yield DiagnosticCheck("Streetsafe", _format_versions)
    yield DiagnosticCheck(tr("Python packages"), _check_packages)
    yield DiagnosticCheck(tr("Home folder"), _check_home_directory)
    yield DiagnosticCheck(tr("Model {name}", name=settings.DETAILED_MODEL), _check_detailed_model)
    for name in (settings.QUICK_MODEL, "paper"):
        yield DiagnosticCheck(tr("Model {name}", name=name), partial(_check_model_inference, name))
