import pytest

from streetsafe.survey.groups import build_group_label


@pytest.mark.parametrize(
    ("group", "title"),
    [
        ("gender=female", "Gender: Female"),
        ("Residence=City", "Residence: Elsewhere in this city"),
        ("age=20 to 25", "Age group: 20 to 25"),
    ],
)
def test_group_title_is_human_readable(group, title):
    assert str(build_group_label(group)) == title


def test_group_title_is_localised(chinese_locale):
    assert str(build_group_label("gender=female")) == "性别：女"
