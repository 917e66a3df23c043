"""Format-independent document model. `docx_writer.py` and `html_writer.py` render the same blocks.

All text is plain and already translated. Sizes are in millimetres on an A4 page. `templates/report.html` selects blocks
by class name.
"""

from dataclasses import dataclass, field
from typing import Literal

from streetsafe.i18n import gettext_noop

PAGE_WIDTH_MM = 210
PAGE_HEIGHT_MM = 297
PAGE_MARGIN_MM = 20
TEXT_WIDTH_MM = PAGE_WIDTH_MM - 2 * PAGE_MARGIN_MM
IMAGE_GAP_MM = 3
"""Horizontal spacing between adjacent images."""
CONTENTS_TITLE = gettext_noop("Contents")
MAX_CONTENTS_LEVEL = 2


@dataclass(frozen=True)
class HeadingBlock:
    text: str
    level: Literal[1, 2, 3] = 1
    new_page: bool = False


@dataclass(frozen=True)
class ParagraphBlock:
    text: str
    style: Literal["body", "note", "caution"] = "body"
    """"note" is small and grey. "caution" is shaded, for important warnings."""


@dataclass(frozen=True)
class BulletListBlock:
    items: list[str]


@dataclass(frozen=True)
class TableColumn:
    title: str
    width: float = 1
    """Relative to the table's other columns."""
    numeric: bool = False


@dataclass(frozen=True)
class TableBlock:
    columns: list[TableColumn]
    rows: list[list[str]]
    has_total: bool = False
    """Whether the last row is a total."""
    is_large: bool = False
    """Whether it has the font size of body text."""

    @property
    def has_header(self) -> bool:
        return any(column.title for column in self.columns)

    @property
    def widths(self) -> list[float]:
        """Column widths in millimetres, which sum to `TEXT_WIDTH_MM`."""
        total_width = sum(column.width for column in self.columns)
        return [TEXT_WIDTH_MM * column.width / total_width for column in self.columns]


@dataclass(frozen=True)
class ReportImage:
    content: bytes
    """A JPEG or PNG file."""
    width: float
    height: float
    description: str
    """Alt text."""
    caption: str = ""


@dataclass(frozen=True)
class ImageRowBlock:
    """A row of images. Their total width, including gaps, is at most `TEXT_WIDTH_MM`."""

    images: list[ReportImage]

    @property
    def widths(self) -> list[float]:
        """Cell widths in millimetres. Unused width is divided equally, for the captions of narrow images."""
        unused_width = TEXT_WIDTH_MM - sum(image.width for image in self.images) - IMAGE_GAP_MM * (len(self.images) - 1)
        return [image.width + unused_width / len(self.images) for image in self.images]


@dataclass(frozen=True)
class LegendBlock:
    entries: list[tuple[str, str]]
    """Pairs of a hex colour, such as "#b2182b", and its label."""


DocumentBlock = HeadingBlock | ParagraphBlock | BulletListBlock | TableBlock | ImageRowBlock | LegendBlock


@dataclass(frozen=True)
class ReportDocument:
    title: str
    subtitle: str
    footer: str
    """Printed beside the page number on every page."""
    language: str
    blocks: list[DocumentBlock]
    cover: dict[str, str] = field(default_factory=dict)
    """Labels with their values. Unless it is empty, the document begins with a cover and a table of contents."""
    watermark: str = ""

    @property
    def contents(self) -> list[tuple[int, HeadingBlock]]:
        """The headings up to `MAX_CONTENTS_LEVEL`, each with its index in `blocks`."""
        return [
            (index, block)
            for index, block in enumerate(self.blocks)
            if isinstance(block, HeadingBlock) and block.level <= MAX_CONTENTS_LEVEL
        ]


def build_key_value_table(rows: dict[str, str], value_width: float = 2.6) -> TableBlock:
    """Return a two-column table of `rows`, without a header. `value_width` is relative to the column of keys."""
    return TableBlock(
        [TableColumn("", 1), TableColumn("", value_width)], [[name, value] for name, value in rows.items()]
    )
