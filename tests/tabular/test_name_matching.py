import pytest

from streetsafe.errors import InputError
from streetsafe.tabular.name_matching import match_names


def test_match_names_normalises_case_directory_and_extension():
    photo_names, requested_names = (
        ["north/A.JPG", "south/a.jpg", "south/b.png", "c.jpg"],
        ["NORTH\\a.jpg", "b", "D:\\photos\\c.jpg", "b.jpg", "west/b.png"],
    )
    assert list(map(match_names(requested_names, photo_names).get, requested_names)) == [
        "north/A.JPG",
        "south/b.png",
        "c.jpg",
        None,
        None,
    ]
    with pytest.raises(InputError, match="matches more than one photo"):
        match_names(["a.jpg"], photo_names)


def test_match_names_excludes_other_directories():
    requested_names, photo_names = ["cam2/1.jpg", "cam1/2.jpg"], ["1.jpg", "2.jpg"]
    assert match_names(requested_names, photo_names, "cam1") == {"cam1/2.jpg": "2.jpg"}
    assert match_names(["1.jpg", "after/1.jpg"], photo_names) == {"1.jpg": "1.jpg"}
    with pytest.raises(InputError, match="different folders"):
        match_names(requested_names, photo_names)
