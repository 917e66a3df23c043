"""Discovery of photos in a directory or zip archive, and of video clips in a directory."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from streetsafe.errors import InputError, PhotoError
from streetsafe.i18n import Message, gettext_noop, join_messages
from streetsafe.imagery.decoding import MAX_FILE_BYTES, read_photo_bytes
from streetsafe.rejection_reasons import RejectionReason
from streetsafe.tabular.name_matching import CLIP_SUFFIXES, PHOTO_SUFFIXES
from streetsafe.zip_archives import detect_zip_encoding, open_zip

PhotoReaders = dict[str, Callable[[], bytes]]
"""Maps a photo name to a function that returns the file's bytes or raises `PhotoError`."""
MAX_UNCOMPRESSED_BYTES = 200 * 2**30
MAX_COMPRESSION_RATIO = 50
"""Zip bomb guard. Photos barely compress, so a large archive with a higher ratio contains other data."""
_IGNORED_PREFIXES = (".", "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "~$")
_IGNORED_FILE_NAMES = ("thumbs.db", "ehthumbs.db", "desktop.ini")
MAX_LISTED_NAMES = 10


@dataclass(frozen=True)
class DiscoveredMedia:
    readers: PhotoReaders
    notes: list[Message]
    """Warnings with the count and names of skipped files."""
    clips: dict[str, Path] = field(default_factory=dict)
    """Clip paths by name."""


def is_clip(name: str) -> bool:
    """Return whether `name` has a video extension."""
    return name.lower().endswith(CLIP_SUFFIXES)


def _is_ignored_path(name: str) -> bool:
    return any(
        component.startswith(_IGNORED_PREFIXES) or component.lower() in _IGNORED_FILE_NAMES
        for component in name.split("/")
    )


def _format_name_list(names: list[str]) -> str:
    return ", ".join(sorted(names)[:MAX_LISTED_NAMES]) + (", …" if len(names) > MAX_LISTED_NAMES else "")


def _classify_files(
    files: PhotoReaders, symlinks: Sequence[str] = (), unreadable_directories: Sequence[str] = ()
) -> DiscoveredMedia:
    """Select the photos in `files`. `symlinks` and `unreadable_directories` name the directories not traversed."""
    readers = {name: files[name] for name in sorted(files) if name.lower().endswith(PHOTO_SUFFIXES)}
    zipped_clips = set(filter(is_clip, files))
    skipped_by_message = {
        gettext_noop(
            "Files that were skipped because they are not JPEG, PNG, WebP, TIFF or HEIC photos, or MP4 or MOV clips: "
            "{count:,} ({names})."
        ): files.keys() - readers.keys() - zipped_clips,
        gettext_noop(
            "Clips that were skipped because they are inside a zip file: {count:,} ({names}). Unzip them first."
        ): zipped_clips,
        gettext_noop(
            "Links to other folders that were skipped: {count:,} ({names}). Import each of these folders by itself."
        ): symlinks,
        gettext_noop(
            "Folders that were skipped because they cannot be opened: {count:,} ({names})."
        ): unreadable_directories,
    }
    notes = [
        Message(message, count=len(names), names=_format_name_list(list(names)))
        for message, names in skipped_by_message.items()
        if names
    ]
    return DiscoveredMedia(readers, notes)


def _decode_file_name(name: str) -> str:
    """Decode the surrogate escapes that Python puts in file names under a non-UTF-8 locale."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def _scan_directory(source: Path, include_name: Callable[[str], bool]) -> DiscoveredMedia:
    """Scan `source` recursively for file names that pass `include_name`.

    Directory symlinks are not followed, because they can point outside `source` or form a cycle.
    """

    def get_relative_name(path: Path) -> str:
        return _decode_file_name(path.relative_to(source).as_posix())

    files: dict[str, Path] = {}
    symlinks = []
    errors: list[OSError] = []
    for directory, subdirectories, names in os.walk(source, onerror=errors.append):
        subdirectories[:] = [name for name in subdirectories if not _is_ignored_path(name)]
        symlinks += [
            get_relative_name(Path(directory, name)) for name in subdirectories if Path(directory, name).is_symlink()
        ]
        paths = [Path(directory, name) for name in names if include_name(name) and not _is_ignored_path(name)]
        files |= {get_relative_name(path): path for path in paths}
    non_clip_readers: PhotoReaders = {
        name: partial(read_photo_bytes, path) for name, path in files.items() if not is_clip(name)
    }
    media = _classify_files(non_clip_readers, symlinks, [get_relative_name(Path(error.filename)) for error in errors])
    return replace(media, clips={name: path for name, path in files.items() if is_clip(name)})


def _read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > MAX_FILE_BYTES:
        raise PhotoError(RejectionReason.FILE_TOO_LARGE)
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise PhotoError(RejectionReason.UNZIP_FAILED) from error


def _scan_zip(archive: zipfile.ZipFile, source: Path) -> DiscoveredMedia:
    """Return readers that load one member at a time into memory. Nothing is extracted to a path from `archive`."""
    members = {member.filename.replace("\\", "/").removeprefix("./"): member for member in archive.infolist()}
    for name in members:
        if name.startswith("/") or name[1:3] == ":/" or ".." in name.split("/"):
            raise InputError(
                Message(
                    "{source} contains the path {name}, which points outside the zip file. Create a new zip file of "
                    "the photos.",
                    source=source.name,
                    name=name,
                )
            )
    uncompressed_bytes = sum(member.file_size for member in members.values())
    if uncompressed_bytes > min(
        MAX_UNCOMPRESSED_BYTES, max(MAX_FILE_BYTES, MAX_COMPRESSION_RATIO * source.stat().st_size)
    ):
        raise InputError(
            Message(
                "{source} is too large: it would take {size:,} MB when unzipped. Import the photos from a folder "
                "instead.",
                source=source.name,
                size=uncompressed_bytes >> 20,
            )
        )
    files = [name for name in members if name and not name.endswith("/") and not _is_ignored_path(name)]
    return _classify_files({name: partial(_read_zip_member, archive, members[name]) for name in files})


def find_clips(source: Path) -> dict[str, Path]:
    """Return clip paths by name. `source` is a directory or a single file."""
    if source.is_dir():
        return _scan_directory(source, is_clip).clips
    return {_decode_file_name(source.name): source} if is_clip(source.name) else {}


@contextmanager
def open_photos(
    source: Path, encoding: str | None = None, locations_path: Path | None = None
) -> Iterator[DiscoveredMedia]:
    """Yield the photos and clips in `source`: a single file, a directory or a zip archive.

    `encoding` applies to zip member names. `locations_path` is the locations table, which is not reported as skipped if
    it is in the directory.
    """
    with ExitStack() as stack:
        if source.is_dir():
            media = _scan_directory(source, lambda name: not (locations_path and name == locations_path.name))
        elif not source.is_file():
            raise InputError(Message("The photo or folder {source} was not found. Check the name.", source=source))
        elif source.suffix.lower() == ".zip":
            archive = stack.enter_context(open_zip(source, detect_zip_encoding(source, encoding)))
            media = _scan_zip(archive, source)
        elif is_clip(source.name):
            media = DiscoveredMedia({}, [], find_clips(source))
        else:
            media = DiscoveredMedia({_decode_file_name(source.name): partial(read_photo_bytes, source)}, [])
        if not (media.readers or media.clips):
            message = Message(
                "No photos were found in {source}. Streetsafe reads JPEG, PNG, WebP, TIFF and HEIC photos, and MP4 and "
                "MOV clips.",
                source=source,
            )
            raise InputError(join_messages(message, *media.notes))
        yield media
