"""Normalisation and ranking of header cells."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

HeaderAliases = Mapping[str, Sequence[str]]
"""The accepted header aliases of each column, in order of preference."""
RequiredColumns = Sequence[str | Sequence[str]]
"""The columns that a table must have. A nested sequence requires any one of its columns."""

_DATUM_PATTERNS = {
    "bd09": re.compile(r"bd[-_ ]?09(?:ll)?|baidu|百度(?:地图|坐标系?)?|(?<![a-z])bd(?![a-z])|^bd(?=l[aon])"),
    "gcj02": re.compile(r"gcj(?:[-_ ]?0?2)?(?:ll)?|gaode|(?<![a-z])amap|(?:高德|腾讯|火星|国测局)(?:地图|坐标系?)?"),
    "wgs84": re.compile(r"wgs(?:[-_ ]?(?:19)?84)?|(?:cgcs|国家|大地)[-_ ]?2000"),
}
_EXIFTOOL_GROUP_PATTERN = re.compile(r"^(?:exif|exififd|gps|composite|xmp|xmp-exif|file|system):(?=\w)")


def split_aliases(text: str) -> tuple[str, ...]:
    """Split the comma-separated `text` into header aliases."""
    return tuple(text.split(", "))


def fold_text(cell: str) -> str:
    """Return `cell` case-folded and NFKC-normalised."""
    return unicodedata.normalize("NFKC", cell).casefold()


def detect_datum(text: str) -> str | None:
    """Return the datum that a header or a cell names, such as "bd09" for "经度(百度)", if it names exactly one."""
    matching_datums = [datum for datum, pattern in _DATUM_PATTERNS.items() if pattern.search(fold_text(text))]
    return matching_datums[0] if len(matching_datums) == 1 else None


@lru_cache(4096)
def normalise_header(cell: str) -> str:
    """Return a header without case, spacing, a datum or a unit in brackets: "Latitude (°N)" becomes "latitude"."""
    text = _EXIFTOOL_GROUP_PATTERN.sub("", fold_text(cell))
    for pattern in _DATUM_PATTERNS.values():
        text = pattern.sub("", text)
    return re.sub(r"[(\[【].*?[)\]】]|[\W_]", "", text)


def rank_header(cell: str, keys: Sequence[str], aliases: list[str], datum: str | None) -> tuple[int, int, str, str]:
    """Return the sort key of the header `cell` among several for one column. The best match sorts first.

    `keys` are its normalised forms, of which one is in the normalised `aliases`. Headers that name `datum` come first.
    """
    header_datum = detect_datum(cell)
    datum_rank = 1 if header_datum is None else 0 if header_datum == datum else 2
    alias_rank = min(aliases.index(key) for key in keys if key in aliases)
    # ExifTool can list a tag once for each of its groups. "Composite" sorts first, and always has the sign.
    group = _EXIFTOOL_GROUP_PATTERN.match(fold_text(cell))
    return datum_rank, alias_rank, header_datum or "", group[0] if group else ""
