"""Choosing, exporting and importing safety models."""

import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from streetsafe import settings
from streetsafe.errors import InputError
from streetsafe.evaluation.result_tables import METRIC_TITLES
from streetsafe.files import write_atomically
from streetsafe.i18n import gettext_noop, tr
from streetsafe.learning.model import (
    CARD_FILE,
    WEIGHTS_FILE,
    SafetyModel,
    deserialise_model,
    load_model,
    save_model,
    serialise_model,
)
from streetsafe.learning.training_config import AGENTS
from streetsafe.storage import models, registry
from streetsafe.storage.database import Study
from streetsafe.survey.groups import format_group_label
from streetsafe.vision.conditions import CONDITIONS
from streetsafe.vision.detailed_network import compute_network_id
from streetsafe.vision.variables import VARIABLES

TITLES = {
    settings.DETAILED_MODEL: gettext_noop("Detailed model"),
    settings.QUICK_MODEL: gettext_noop("Quick model"),
    "paper": gettext_noop("The paper's model"),
}
MAX_MODEL_BYTES = 100 * 2**20
LIMITS = gettext_noop(
    "The model uses one daytime photo to estimate how safe a place feels to the raters. It does not measure crime or "
    "traffic danger. The reasons that it gives are associations, not proven causes."
)


def _usable(model: SafetyModel) -> SafetyModel:
    unknown = {*model.card.thresholds.names, *model.condition_names} - {*VARIABLES, *CONDITIONS}
    if unknown:
        raise InputError(
            tr(
                "The model uses variables that this version of Streetsafe does not have: {unknown}. Update Streetsafe.",
                unknown=", ".join(unknown),
            )
        )
    if models.is_detailed_model(model) and model.card.embedding != compute_network_id():
        raise InputError(tr("This model was made with another version of the detailed network. Train it again."))
    return model


def find_model(name: str) -> SafetyModel:
    """Return the bundled model of this name, or the one in this folder or exported file."""
    if name in settings.BUNDLED_MODELS:
        return models.load_bundled_model(name)
    path = Path(name)
    if path.is_dir():
        return _usable(load_model(path))
    if path.is_file():
        return unpack(path.name, path.read_bytes())
    raise InputError(
        tr(
            'The model "{name}" was not found. Enter the name of a bundled model ({bundled_models}), a model folder '
            "or a model file.",
            name=name,
            bundled_models=", ".join(settings.BUNDLED_MODELS),
        )
    )


def _bundled_title(name: str) -> str:
    """Return the title for a bundled model's name, or the name itself if this release has no such model."""
    return tr(TITLES[name]) if name in TITLES else name


def model_title(model: SafetyModel) -> str:
    """Return what screens call a model. A model that a user trained has the name that they gave it."""
    if not models.is_bundled_model(model):
        # Version 0.5.0 put the group's code into the names that it made up.
        group = model.card.recipe.group
        return model.card.name.replace(group, format_group_label(group)) if group else model.card.name
    if models.is_superseded_model(model):
        return tr("{name}, from an earlier version", name=_bundled_title(model.card.name))
    return _bundled_title(model.card.name)


def card_rows(model: SafetyModel) -> dict[str, str]:
    """Return the model card, as text by heading."""
    card = model.card
    recipe = model.card.recipe
    kind = settings.DETAILED_MODEL if models.is_detailed_model(model) else recipe.kind
    start = _bundled_title(card.started_from) if card.started_from else tr("None (trained from scratch)")
    rows = {
        tr("Name"): model_title(model),
        tr("Trained"): tr(
            "{created}, on {photos:,} labelled photos from {study}",
            created=card.created,
            photos=card.photos,
            study=card.study,
        ),
        tr("Starting model"): start,
        tr("Raters"): tr(card.raters),
        tr("Model type"): tr(", ").join([_bundled_title(kind), AGENTS[recipe.agent]]),
        tr("Variables"): tr(", ").join(tr(VARIABLES[name].title) for name in recipe.variables),
        tr("Segmenter"): card.segmenter,
    }
    if model.condition_names:
        rows[tr("Conditions")] = tr(", ").join(tr(CONDITIONS[name].title) for name in model.condition_names)
    if model.reward.embedding_term:
        rows[tr("Network that reads the scene")] = (
            _bundled_title(recipe.backbone) if recipe.backbone else tr("the segmenter's own features")
        )
    if card.after_dark:
        rows[tr("Time of day")] = tr("After dark")
    if recipe.group:
        rows[tr("Voters")] = format_group_label(recipe.group)
    rows |= {tr(METRIC_TITLES.get(name, name)): f"{value:.3f}" for name, value in card.accuracy.items()}
    return rows | {tr("Limits"): tr(LIMITS), tr("Licence"): tr(card.licence)}


def pack(model: SafetyModel) -> bytes:
    """Return the model as one zip file, with its card as readable text too."""
    buffer = io.BytesIO()
    text = "".join(f"{heading}: {line}\n" for heading, line in card_rows(model).items())
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (serialise_model(model) | {"model-card.txt": text.encode()}).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def prepare_target(out: Path) -> None:
    """Make sure that `write_model` can write to `out`, so that a long training run is not wasted."""
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    if out.suffix != ".zip" and out.exists():
        raise InputError(tr("{out} already exists. Choose a new folder for the model.", out=out))


def write_model(model: SafetyModel, out: Path) -> None:
    """Write a model to a zip file or, if `out` has another ending, to a new folder."""
    with write_atomically(out) as draft:
        if out.suffix == ".zip":
            draft.write_bytes(pack(model))
        else:
            save_model(model, draft)


def unpack(name: str, content: bytes) -> SafetyModel:
    """Return the model in an exported zip file. `name` is the file's name, for error messages."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if any(archive.getinfo(part).file_size > MAX_MODEL_BYTES for part in (CARD_FILE, WEIGHTS_FILE)):
                raise InputError(
                    tr(
                        "{name} is too large to be a model file: it is over {max_model_bytes} MB when unzipped. Check "
                        "that you chose the right file.",
                        name=name,
                        max_model_bytes=MAX_MODEL_BYTES >> 20,
                    )
                )
            files = archive.read(CARD_FILE), archive.read(WEIGHTS_FILE)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError) as error:
        raise InputError(
            tr("{name} is not a Streetsafe model file. Choose a file that was exported from the Train page.", name=name)
        ) from error
    return _usable(deserialise_model(name, *files))


def shelf() -> dict[str, SafetyModel]:
    """Return the bundled models and every study's readable ones, by key."""
    found = [models.load_bundled_model(name) for name in settings.BUNDLED_MODELS]
    for study in map(Study, registry.list_studies()):
        for key in models.list_model_keys(study):
            with suppress(InputError):
                found.append(models.load_study_model(study, key))
    return {models.compute_model_key(model): model for model in found}
