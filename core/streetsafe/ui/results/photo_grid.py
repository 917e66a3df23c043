"""Grid of captioned photo thumbnails."""

import pandas as pd
import streamlit as st

from streetsafe.scoring.photo_assessment import format_quality_notes
from streetsafe.ui import text
from streetsafe.workflows.queries import read_quality_record
from streetsafe.workflows.results.photo_images import create_thumbnail
from streetsafe.workflows.studies import Study


def render_photo_grid(study: Study, photos: pd.DataFrame, captions: list[str], column_count: int = 4) -> None:
    """Render thumbnails in `column_count` columns. `photos` is indexed by photo id and has a "file" column."""
    for index, ((photo_id, file), caption) in enumerate(zip(photos["file"].items(), captions, strict=True)):
        if index % column_count == 0:
            columns = st.columns(column_count)
        with columns[index % column_count]:
            image = create_thumbnail(study, photo_id, file)
            if image:
                st.image(image, width="stretch")
            quality_remarks = format_quality_notes(read_quality_record(study, photo_id))
            lines = "\n".join(filter(None, [caption, quality_remarks]))
            st.caption(text.escape_markdown(lines).replace("\n", "  \n"))
