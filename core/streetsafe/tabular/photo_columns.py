"""Detection of the table column that holds the photo names."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from streetsafe.tabular.cells import InputTable
from streetsafe.tabular.column_mapping import build_column_question
from streetsafe.tabular.headers import split_aliases
from streetsafe.tabular.name_matching import PHOTO_SUFFIXES, match_names, match_points, strip_photo_suffix

_UNAMBIGUOUS_COLUMNS = {
    "photo": split_aliases(
        "photo, photo name, file name, file, image, image name, picture, img, img name, pic, pic name, image file, "
        "photo file, 图片, 照片, 文件名, 图片名称, 照片名称, 图片名, 照片名, 文件名称, 图片文件名, "
        "照片文件名, 圖片, 相片, 檔名, 檔案名稱, foto, bild, datei, dateiname, fichier, imagen, imagem, archivo, "
        "arquivo, 写真, ファイル名, 사진, фото"
    ),
    "path": split_aliases(
        "path, source file, file path, image path, img path, photo path, 路径, 图片路径, 照片路径, 文件路径"
    ),
    "photo id": split_aliases("photo id, image id, img id, 照片编号, 图片编号, 照片id, 图片id"),
}
_AMBIGUOUS_COLUMNS = {
    "panorama": split_aliases("pano id, panorama id, svid, image key, 全景id, 街景id"),
    "name": split_aliases("name, 名称, 名稱, nom, nombre, nome"),
    "id": split_aliases("id, 编号, 編號, uuid, location id"),
    "point": split_aliases("point id, point, pid, 点号, 点位, 点位编号, 采样点, 采样点编号, fid, object id"),
}
"""Columns that may identify either the photo or something else, such as its street."""
PHOTO_COLUMNS = _UNAMBIGUOUS_COLUMNS | _AMBIGUOUS_COLUMNS
_STREET_NAME_PATTERN = re.compile(
    r"(?i)(?:^|\s)(?:road|rd|street|st|avenue|ave|lane|way|rue|rua|calle|via)(?:\.?$|\s)|(?:[路街巷道段]|stra(?:ß|ss)e)$"
)


def _has_photo_suffix(names: pd.Series) -> bool:
    return bool(names.str.lower().str.endswith(PHOTO_SUFFIXES).any())


def _count_matches(names: pd.Series, known_names: Collection[str]) -> int:
    """Return how many of `known_names` are matched by `names`."""
    if not known_names:
        return 0
    requested_names = names.drop_duplicates().tolist()
    return len(set(match_names(requested_names, known_names, strict=False).values())) or len(
        match_points(requested_names, known_names)
    )


def _choose_photo_column(table: InputTable, known_names: Collection[str]) -> str:
    present_columns = [column for column in PHOTO_COLUMNS if column in table.cells]
    non_empty_columns = [column for column in present_columns if (table.cells[column] != "").any()] or present_columns
    candidates = [
        column
        for column in non_empty_columns
        if column in _UNAMBIGUOUS_COLUMNS or _has_photo_suffix(table.cells[column])
    ] or non_empty_columns
    if len(candidates) == 1:
        return candidates[0]

    def rank_column(column: str) -> tuple[int, bool, bool]:
        names = table.cells[column]
        return (
            _count_matches(names, known_names),
            names.is_unique,
            not names.head(200).map(_STREET_NAME_PATTERN.search).any(),
        )

    ranks = {column: rank_column(column) for column in candidates}
    best_column = max(ranks, key=ranks.__getitem__)
    rivals = [column for column in candidates if ranks[column] == ranks[best_column]]
    # Two columns of ids can match the same photos in different rows.
    if ranks[best_column][0] and best_column in _AMBIGUOUS_COLUMNS and len(rivals) > 1:
        stems = table.cells[rivals].map(strip_photo_suffix)
        if stems.ne(stems[best_column], axis=0).any(axis=None):
            raise build_column_question(table.name, "photo", [table.headers[column] for column in rivals])
    return best_column


def resolve_photo_column(sheets: list[InputTable], known_names: Collection[str] = ()) -> list[InputTable]:
    """Return the `sheets` that list photos, each with `PHOTO_COLUMNS` reduced to one `photo` column.

    The column that matches the most `known_names` is selected. If any sheet unambiguously lists photos, sheets with no
    evidence of doing so (a list of schools, for example) are dropped.
    """
    resolved_sheets = []
    confirmed_headers = []
    for sheet in sheets:
        column = _choose_photo_column(sheet, known_names)
        names = sheet.cells[column]
        cells = sheet.cells.drop(columns=list(PHOTO_COLUMNS), errors="ignore").assign(photo=names)
        headers = {name: header for name, header in sheet.headers.items() if name not in PHOTO_COLUMNS}
        resolved_sheets.append(replace(sheet, cells=cells, headers=headers | {"photo": sheet.headers[column]}))
        if len(sheets) > 1 and (
            column in _UNAMBIGUOUS_COLUMNS or _has_photo_suffix(names) or _count_matches(names, known_names)
        ):
            confirmed_headers.append(sheet.headers[column])
    if not confirmed_headers:
        return resolved_sheets
    return [
        table
        for table, sheet in zip(resolved_sheets, sheets, strict=True)
        if set(confirmed_headers) & set(sheet.headers.values())
    ]
