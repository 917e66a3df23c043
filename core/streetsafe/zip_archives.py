"""Opens zip files, and detects the encoding of their member names."""

import zipfile
from pathlib import Path
from typing import IO

from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.tabular.encodings import ZIP_NAME_ENCODINGS, create_decode_error, detect_encoding

_ZIP_UTF8_FLAG = 0x800


def open_zip(source: Path | IO[bytes], encoding: str = "cp437") -> zipfile.ZipFile:
    """Open the zip file `source`, decoding member names with `encoding`.

    The default, cp437, decodes any byte sequence, and suits names that are never displayed.
    """
    try:
        return zipfile.ZipFile(source, metadata_encoding=encoding)
    except (zipfile.BadZipFile, UnicodeError) as error:
        raise InputError(
            Message(
                "The zip file {path} is incomplete or damaged. Download, copy or zip it again.",
                path=Path(source.name).name,
            )
        ) from error


def detect_zip_encoding(source: Path | IO[bytes], declared_encoding: str | None = None) -> str:
    """Return the encoding of the member names in `source`. Windows uses its code page without recording it."""
    name = Path(source.name).name
    with open_zip(source) as archive:
        non_utf8_names = [
            member.orig_filename for member in archive.infolist() if not member.flag_bits & _ZIP_UTF8_FLAG
        ]
    content = "\n".join(non_utf8_names).encode("cp437")
    encoding = detect_encoding(content, name, declared_encoding, ZIP_NAME_ENCODINGS)
    try:
        content.decode(encoding)
    except UnicodeError as error:
        raise create_decode_error(name) from error
    return encoding
