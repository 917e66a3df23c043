"""HTML writer: renders documents as self-contained pages with autoescaped Jinja templates."""

import base64
import io

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from streetsafe.i18n import tr
from streetsafe.reports.document import CONTENTS_TITLE, IMAGE_GAP_MM, TEXT_WIDTH_MM, ReportDocument


def encode_data_url(content: bytes) -> str:
    """Return the image file `content` as a base64 `data:` URL."""
    with Image.open(io.BytesIO(content)) as image:
        return f"data:{image.get_format_mimetype()};base64,{base64.b64encode(content).decode()}"


TEMPLATE_ENVIRONMENT = Environment(
    loader=PackageLoader("streetsafe.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATE_ENVIRONMENT.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
TEMPLATE_ENVIRONMENT.globals["tr"] = tr
TEMPLATE_ENVIRONMENT.filters["picture_url"] = encode_data_url


def render_html(document: ReportDocument) -> bytes:
    """Return the document as one HTML file, which prints on A4."""
    return (
        TEMPLATE_ENVIRONMENT.get_template("report.html")
        .render(document=document, contents_title=tr(CONTENTS_TITLE), gap=IMAGE_GAP_MM, text_width=TEXT_WIDTH_MM)
        .encode()
    )
