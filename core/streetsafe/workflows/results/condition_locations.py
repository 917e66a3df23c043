"""Shows where in a stored photo the inspection sees a condition. It needs no network."""

from PIL import Image

from streetsafe.plotting.overlays import draw_location_ring
from streetsafe.scoring.study_results import StudyResults
from streetsafe.storage.database import Study
from streetsafe.workflows.results.photo_images import load_views


def render_condition_location(study: Study, results: StudyResults, photo_id: int, name: str) -> Image.Image | None:
    """Return the view of the photo in which the condition `name` is seen, with a ring around it.

    Return None if the photo is not inspected, has no readable file, or the condition is not detected in it.
    """
    location = results.diagnosis.locate_condition(photo_id, name)
    if location is None or not results.diagnosis.detected.at[photo_id, name]:
        return None
    views = load_views(study, photo_id, results.photos.at[photo_id, "file"])
    if not views:
        return None
    view_index, x = divmod(location[0] * len(views), 1)
    return draw_location_ring(views[int(view_index)], x, location[1])
