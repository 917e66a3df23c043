import json
from dataclasses import replace

import pytest

from streetsafe.errors import InputError
from streetsafe.learning.model import serialise_model
from streetsafe.storage import models
from streetsafe.workflows.training.model_files import (
    deserialise_model_zip,
    find_model,
    format_model_card,
    serialise_model_zip,
)


def test_model_archive_round_trips_and_detects_corruption(tmp_path):
    model = models.load_bundled_model("refined")
    assert serialise_model(deserialise_model_zip("m.zip", serialise_model_zip(model))) == serialise_model(model)
    files = serialise_model(model)
    for name, content, expected_message in [
        ("weights.safetensors", files["weights.safetensors"][:-1] + b"\x07", "damaged"),
        ("model.json", b"[", "damaged"),
        ("model.json", json.dumps({"format": 9}).encode(), "newer"),
    ]:
        for filename, file_content in (files | {name: content}).items():
            (tmp_path / filename).write_bytes(file_content)
        with pytest.raises(InputError, match=expected_message):
            find_model(str(tmp_path))


def test_model_card_formats_codes_as_titles():
    model = models.load_bundled_model("refined")
    recipe = replace(model.card.recipe, group="gender=female")
    card = replace(model.card, name="Wuhan gender=female 2", recipe=recipe, started_from="refined")
    rows = format_model_card(replace(model, card=card))
    assert rows["Name"] == "Wuhan Gender: Female 2"
    assert rows["Starting model"] == "Quick model"
    assert rows["Model type"] == "Quick model, D3QN"
    assert rows["Voters"] == "Gender: Female"
