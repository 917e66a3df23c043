"""A street photo with a synthetic face and number plate, because fixture photos must not contain real ones."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from tests.support.frames import FRAME_PATHS

EYES_BOX = (92, 272, 128, 286)
NUMBER_PLATE_BOX = (304, 344, 366, 358)


def create_face_and_plate_image():
    image = Image.open(FRAME_PATHS[0]).convert("RGB")
    draw = ImageDraw.Draw(image)
    draw.ellipse((60, 320, 160, 420), "#345")
    draw.ellipse((80, 240, 140, 300), "#211")
    draw.ellipse((84, 254, 136, 322), "#d9a684")
    for x in (99, 121):
        draw.line((x - 7, 273, x + 7, 273), "#321", 2)
        draw.ellipse((x - 6, 277, x + 6, 283), "#eee")
        draw.ellipse((x - 3, 277, x + 3, 283), "#111")
    draw.ellipse((105, 293, 115, 297), "#a75")
    draw.ellipse((100, 303, 120, 309), "#a44")
    draw.rounded_rectangle((255, 300, 415, 385), 14, "#ddd")
    draw.rectangle((300, 340, 370, 362), "#1545b5", "white")
    draw.text((335, 351), "EA 12345", "white", anchor="mm", font_size=15)
    return image.filter(ImageFilter.GaussianBlur(0.5))


def compute_sharpness(image, box):
    """Return the mean absolute horizontal gradient of `image` in `box`, whose coordinates are at 480×410."""
    grey = image.convert("L").resize((480, 410)).crop(box)
    return np.abs(np.diff(np.asarray(grey, float))).mean()
