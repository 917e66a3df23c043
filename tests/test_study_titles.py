from streetsafe.errors import ReadOnlyExampleError
from streetsafe.study_titles import format_study_title


def test_only_bundled_names_are_translated(chinese_locale):
    assert [format_study_title(name) for name in ("Guanggu", "Map", "{x}")] == ["光谷", "Map", "{x}"]
    assert str(ReadOnlyExampleError("Guanggu")).startswith("光谷")


def test_title_does_not_collide_with_user_study(chinese_locale):
    assert format_study_title("Wuhan", ["Wuhan", "武汉"]) == "Wuhan"
