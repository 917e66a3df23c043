"""Shapefile reader that detects the text encoding and tolerates truncated multi-byte characters."""

import codecs
from contextlib import suppress
from pathlib import Path
from typing import Any

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.tabular.encodings import create_decode_error, detect_encoding

SHAPEFILE_SUFFIXES = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_PASSTHROUGH_ENCODING = "ISO-8859-1"
"""Decoding and encoding with this codec preserves every byte."""
_LANGUAGE_DRIVER_ENCODINGS = {b"\x4d": "gb18030", b"\x4f": "big5hkscs"}
"""Language driver ids in a .dbf header for GBK and Big5. Other ids are often an uninformative default."""


def _find_sidecar_file(shapefile: Path, suffix: str) -> Path | None:
    return next(filter(Path.exists, map(shapefile.with_suffix, (suffix, suffix.upper()))), None)


def _read_declared_encoding(shapefile: Path, dbf: Path) -> str | None:
    """Return the encoding declared in the .cpg file or the .dbf header, if Python supports it."""
    code_page_path = _find_sidecar_file(shapefile, ".cpg")
    if code_page_path:
        with suppress(LookupError, ValueError):
            encoding_name = code_page_path.read_text("utf-8-sig").upper().removeprefix("ANSI").strip()
            return codecs.lookup(
                {"65001": "utf-8", "88591": _PASSTHROUGH_ENCODING, "GB2312": "gbk"}.get(encoding_name, encoding_name)
            ).name
    with dbf.open("rb") as file:
        return _LANGUAGE_DRIVER_ENCODINGS.get(file.read(30)[29:])


def _decode_complete_characters(text: str, encoding: str) -> str:
    """Decode `text`, dropping a final multi-byte character that the field width truncated."""
    return codecs.getincrementaldecoder(encoding)().decode(text.encode(_PASSTHROUGH_ENCODING))


def _build_encoding_sample(texts: list[str]) -> bytes:
    """Return bytes for encoding detection, without truncated characters, which would exclude the true encoding."""
    for encoding in ("utf-8", "gb18030"):
        with suppress(UnicodeError):
            decoded_text = " ".join(_decode_complete_characters(text, encoding) for text in texts)
            if not decoded_text.isascii():
                return decoded_text.encode(encoding)
    return " ".join(texts).encode(_PASSTHROUGH_ENCODING)


def read_shapefile(shapefile: Path, display_name: str, requested_encoding: str | None) -> Any:
    """Return `shapefile` as a GeoDataFrame.

    `display_name` is the file name for error messages. `requested_encoding` overrides encoding detection.
    """
    import pyogrio

    dbf = _find_sidecar_file(shapefile, ".dbf")
    if not dbf or not _find_sidecar_file(shapefile, ".shx"):
        raise InputError(
            Message(
                "{file} is only part of a shapefile. Put the .shp file in one zip file with the .shx, .dbf and .prj "
                "files of the same name, and use that zip file.",
                file=display_name,
            )
        )
    layer = pyogrio.read_dataframe(str(shapefile), encoding=_PASSTHROUGH_ENCODING, on_invalid="fix")
    text_fields = list(layer.select_dtypes("str"))
    cells = (cell for field in text_fields for cell in layer[field].dropna().unique())
    texts = [text for text in dict.fromkeys([*layer, *cells]) if not text.isascii()]
    declared_encoding = None if requested_encoding else _read_declared_encoding(shapefile, dbf)
    encoding = declared_encoding or detect_encoding(_build_encoding_sample(texts), display_name, requested_encoding)
    try:
        decoded = {text: _decode_complete_characters(text, encoding) for text in texts}
    except UnicodeError as error:
        raise create_decode_error(display_name) from error
    for field in text_fields:
        layer[field] = layer[field].map(decoded).fillna(layer[field])
    return layer.rename(columns=decoded)
