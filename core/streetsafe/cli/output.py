"""CLI output: results to a file or stdout, progress bars and warnings to stderr."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from streetsafe.errors import InputError
from streetsafe.files import write_atomically
from streetsafe.i18n import Message

if TYPE_CHECKING:
    import pandas as pd
    from tqdm import tqdm

    from streetsafe.progress import ProgressUpdate


class ProgressBar:
    """A progress callback that renders one tqdm bar per stage, only on a TTY."""

    def __init__(self) -> None:
        self._bar: tqdm[None] | None = None
        self._stage = ""

    def __call__(self, step: ProgressUpdate) -> None:
        from tqdm import tqdm

        if self._bar is None or step.stage != self._stage:
            self.__exit__()
            self._stage = step.stage
            self._bar = tqdm(desc=step.stage, total=step.total, leave=False, disable=None)
        self._bar.total = step.total
        self._bar.update(step.done - self._bar.n)

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()


def print_warnings(*lines: Message | str) -> None:
    """Print each line to standard error."""
    for line in lines:
        print(line, file=sys.stderr)


def validate_output_path(output_path: Path | None, suffixes: tuple[str, ...], *input_paths: Path | None) -> None:
    """Raise `InputError` if `output_path` has none of `suffixes`, has no parent directory, or is in `input_paths`."""
    if output_path is None:
        return
    if output_path.suffix.lower() not in suffixes or output_path.is_dir():
        raise InputError(Message("The file name after --out must end in {suffixes}.", suffixes=" or ".join(suffixes)))
    if not output_path.absolute().parent.is_dir():
        raise InputError(
            Message(
                "The folder {parent} does not exist. Create it, or choose another folder.", parent=output_path.parent
            )
        )
    if output_path.exists() and any(path and path.exists() and output_path.samefile(path) for path in input_paths):
        raise InputError(
            Message(
                "{out} is also an input file, so it would be overwritten. Choose another name for --out.",
                out=output_path,
            )
        )


def write_bytes(content: bytes, output_path: Path) -> None:
    """Write `content` to `output_path` atomically."""
    with write_atomically(output_path) as temporary_path:
        temporary_path.write_bytes(content)


def write_table(table: pd.DataFrame, output_path: Path | None) -> None:
    """Write `table` as CSV to `output_path`, or to stdout if that is None."""
    from streetsafe.tabular import tables

    if output_path:
        write_bytes(tables.encode_csv(table), output_path)
    else:
        print(tables.format_csv(table), end="", flush=True)
