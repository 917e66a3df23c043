"""Loading of bundled example studies from plain files: settings, photo table, embeddings, masks, roads, decisions."""

import json
import math
import zipfile
from pathlib import Path

import pandas as pd
import shapely
from pydantic import TypeAdapter
from safetensors.numpy import load_file

from streetsafe import settings
from streetsafe.arrays import FloatArray
from streetsafe.errors import ReadOnlyExampleError
from streetsafe.evaluation.result_tables import EvaluationResult
from streetsafe.i18n import gettext_noop
from streetsafe.photo_features import FEATURE_NAMES
from streetsafe.photo_status import PhotoStatus
from streetsafe.planning.problem_states import RECORD_DEFAULTS
from streetsafe.storage import feature_store, judgements, layers, photos, problem_records, provenance
from streetsafe.storage.database import Study
from streetsafe.storage.inspections import store_inspections
from streetsafe.storage.sql_frames import to_sql_rows
from streetsafe.storage.study_settings import StudySettings
from streetsafe.vision.inspection import load_inspection_head
from streetsafe.vision.inspection_table import InspectionTable

EXAMPLE_PHOTO_COLUMNS = [
    "id",
    "name",
    "digest",
    *photos.LOCATION_COLUMNS,
    "author",
    "licence",
    "from_plan",
    "status",
    "problem",
]
EXAMPLE_DESCRIPTIONS = {
    "guanggu": gettext_noop(
        "This example is a ride of 7 km through Guanggu, Wuhan, in December 2019. Its camera points upward, so "
        "compare these photos only with each other."
    ),
    "wuhan": gettext_noop(
        "This example shows a whole city through 400 Baidu street views. Sketches are shown instead of the photos, "
        "and many of the city's roads are missing."
    ),
    "place-pulse": gettext_noop(
        "This example contains our measurements of the streets in Place Pulse 2.0, with labels calculated from the "
        "votes of its volunteers. It has no photos or positions. Use it on the Rewards and Train pages."
    ),
    "dujiangyan": gettext_noop(
        "The paper's photos of Dujiangyan were never published. This study already has 522 planned points. To get a "
        "map with scores, download photos with a Baidu key, import a folder of your own photos, or ride the streets "
        "with a phone or a dashcam."
    ),
}
"""The UI description of each example, keyed by the `example` setting."""
PLACE_PULSE_RATERS = gettext_noop(
    "Online volunteers in MIT's Place Pulse 2.0, who judged streets of 56 cities, none in mainland China."
)


def is_example_or_copy(study: Study) -> bool:
    """Return whether `study` is an example or a copy of one. Dujiangyan is a template, so it is neither."""
    return study.settings.example not in (None, "dujiangyan")


def is_example(study: Study) -> bool:
    """Return whether `study` is an original example. A renamed or relocated example is a user study."""
    return (
        is_example_or_copy(study)
        and study.name == read_example_name(settings.BUNDLE_DIRECTORY / "data" / str(study.settings.example))
        and study.directory.resolve().parent == (settings.get_home_directory() / "studies").resolve()
    )


def require_user_study(study: Study) -> None:
    """Raise `ReadOnlyExampleError` if `study` is an example: its photos, positions, layers and tables are read-only.

    Decisions, costs, walks, ratings and models remain editable in an example.
    """
    if is_example(study):
        raise ReadOnlyExampleError(study.name)


def list_example_directories() -> list[Path]:
    """Return the source directory of each bundled study."""
    return sorted(path.parent for path in (settings.BUNDLE_DIRECTORY / "data").glob("*/study.json"))


def read_example_name(source_directory: Path) -> str:
    """Return the name of the bundled study in `source_directory`."""
    return json.loads((source_directory / "study.json").read_bytes())["name"]


def get_inspections_file_name() -> str:
    """Return the name of an example's file of inspections. It contains the id of the head that computed them."""
    return f"{load_inspection_head().id}.safetensors"


def _read_photo_csv(source_directory: Path) -> pd.DataFrame:
    return pd.read_csv(source_directory / "photos.csv", dtype={"name": "str", "digest": "str", "taken": "str"})


def read_planned_points(example: str) -> pd.DataFrame:
    """Return the bundled `lat` and `lon` of the points of `example`, ignoring later edits in a copy."""
    return _read_photo_csv(settings.BUNDLE_DIRECTORY / "data" / example)[["lat", "lon"]]


def read_wuhan_features(network: str) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Return the features of the Wuhan example's photos, and their `network` embeddings or None."""
    source_directory = settings.BUNDLE_DIRECTORY / "data" / "wuhan"
    features = _read_photo_csv(source_directory).dropna(subset="segmenter").reset_index(drop=True)[list(FEATURE_NAMES)]
    embeddings = load_file(source_directory / "embeddings.safetensors").get(network)
    return features, None if embeddings is None else pd.DataFrame(embeddings)


def load_example(source_directory: Path, study: Study) -> None:
    """Populate the empty `study` from the example files in `source_directory`."""
    bundled_settings = TypeAdapter(StudySettings).validate_json((source_directory / "study.json").read_bytes())
    with study.edit_settings() as edited_settings:
        edited_settings.example = bundled_settings.example
        edited_settings.raters = bundled_settings.raters
        if (source_directory / "evaluation.json").exists():
            edited_settings.evaluation = TypeAdapter(EvaluationResult).validate_json(
                (source_directory / "evaluation.json").read_bytes()
            )
    table = _read_photo_csv(source_directory)
    table["from_plan"] = table["status"] == PhotoStatus.PLANNED
    with study.open_transaction("photos") as connection:
        placeholders = ", ".join("?" * len(EXAMPLE_PHOTO_COLUMNS))
        connection.executemany(
            f"INSERT INTO photos ({', '.join(EXAMPLE_PHOTO_COLUMNS)}) VALUES ({placeholders})",
            to_sql_rows(table, EXAMPLE_PHOTO_COLUMNS),
        )
        provenance.add_initial_provenance(connection)
    if "safe" in table:
        judgements.store_judgements(study, table.set_index("name")["safe"].dropna())
    _load_features(source_directory, table, study)
    if (source_directory / "photos").is_dir():
        _load_photos(source_directory / "photos", table, study)
    if (source_directory / "roads.csv").exists():
        _load_roads(source_directory / "roads.csv", study)
    if (source_directory / "decisions.csv").exists():
        _load_decisions(source_directory / "decisions.csv", table, study)


def _load_photos(directory: Path, table: pd.DataFrame, study: Study) -> None:
    rows = [
        (photos.store_photo_file(study, (directory / name).read_bytes(), digest, ".jpg"), digest)
        for name, digest in zip(table["name"], table["digest"], strict=True)
    ]
    with study.open_transaction("photos") as connection:
        connection.executemany("UPDATE photos SET file = ? WHERE digest = ?", rows)


def _load_roads(path: Path, study: Study) -> None:
    roads = pd.read_csv(path, dtype="str")
    layers.store_layer(study, "roads", roads.assign(shape=shapely.from_wkt(roads["wkt"].to_numpy(object))))
    with study.edit_settings() as edited_settings:
        edited_settings.roads_credit = layers.OSM_ATTRIBUTION


def _load_decisions(path: Path, table: pd.DataFrame, study: Study) -> None:
    """Store the example decisions in `path`, whose `photos` column has space-separated names from `table`."""
    decisions = pd.read_csv(path)
    id_by_name = dict(zip(table["name"], table["id"].tolist(), strict=True))
    photo_lists = decisions["photos"].map(lambda names: [id_by_name[name] for name in names.split()])
    records = decisions.assign(
        **(RECORD_DEFAULTS | {"decision": "example_" + decisions["decision"]}),
        photos=photo_lists,
        judged_photos=pd.Series([[]] * len(decisions), dtype=object),
        shape=shapely.from_wkt(decisions["wkt"].to_numpy(object)),
        source="model",
        last_photo=table["id"].max(),
        is_unsure=False,
        severity=math.nan,
        quantity=math.nan,
    )
    records.index = records["condition"] + "-" + photo_lists.map(min).astype("str")
    problem_records.update_problem_records(study, lambda _: records)


def _match_photo_ids(table: pd.DataFrame, study: Study) -> pd.Series:
    """Return, for each row of `table`, the id of the photo in `study` with the same digest and no file."""
    photos_without_files = photos.read_photo_table(study).query("file.isna() and digest.notna()")
    return table["digest"].map(pd.Series(photos_without_files.index, photos_without_files["digest"]))


def _select_feature_rows(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Return the rows of `table` that have features and match `study`, with their `photo` id.

    The index is the row number in the embedding matrix.
    """
    if "segmenter" not in table:
        return pd.DataFrame()
    feature_rows = table.dropna(subset="segmenter").reset_index(drop=True)
    return (
        feature_rows.assign(photo=_match_photo_ids(feature_rows, study)).dropna(subset="photo").astype({"photo": int})
    )


def _read_embedding_rows(source_directory: Path, feature_rows: pd.DataFrame) -> list[tuple[str, int, FloatArray]]:
    return [
        (network, photo_id, vector)
        for network, matrix in load_file(source_directory / "embeddings.safetensors").items()
        for photo_id, vector in zip(feature_rows["photo"].tolist(), matrix[feature_rows.index], strict=True)
    ]


def load_example_embeddings(source_directory: Path, study: Study, network: str) -> None:
    """Copy the example's `network` embeddings and inspections to the photos of `study` that match and have no file."""
    feature_rows = _select_feature_rows(_read_photo_csv(source_directory), study)
    if len(feature_rows):
        feature_store.store_feature_arrays(
            study, {}, {}, [row for row in _read_embedding_rows(source_directory, feature_rows) if row[0] == network]
        )
        _load_inspections(source_directory, feature_rows, study)


def _load_inspections(source_directory: Path, feature_rows: pd.DataFrame, study: Study) -> None:
    """Store the example's inspections for the photos of `feature_rows`, if it has any from the bundled head."""
    paths = [path for path in source_directory.glob("inspection-*") if path.name == get_inspections_file_name()]
    if not paths:
        return
    arrays = load_file(paths[0])
    photo_ids = pd.Index(arrays.pop("ids")).map(feature_rows.set_index("id")["photo"])
    table = InspectionTable(photo_ids.fillna(-1).astype(int), **arrays)
    store_inspections(study, table.select_rows(feature_store.read_processed_locations(study).index))


def _load_features(source_directory: Path, table: pd.DataFrame, study: Study) -> None:
    feature_rows = _select_feature_rows(table, study)
    if feature_rows.empty:
        return
    photo_ids = feature_rows["photo"].tolist()
    photo_id_by_example_id = dict(zip(feature_rows["id"], photo_ids, strict=True))
    with zipfile.ZipFile(source_directory / "sketches.zip") as archive:
        mask_pngs = {int(Path(name).stem): archive.read(name) for name in archive.namelist()}
    values = zip(feature_rows["segmenter"], feature_rows[list(FEATURE_NAMES)].to_numpy(), strict=True)
    feature_store.store_feature_arrays(
        study,
        dict(zip(photo_ids, values, strict=True)),
        {
            photo_id_by_example_id[example_id]: png
            for example_id, png in mask_pngs.items()
            if example_id in photo_id_by_example_id
        },
        _read_embedding_rows(source_directory, feature_rows),
        dict(zip(photo_ids, map(feature_store.parse_quality_record, feature_rows.get("inspection", [])), strict=False)),
    )
    _load_inspections(source_directory, feature_rows, study)
