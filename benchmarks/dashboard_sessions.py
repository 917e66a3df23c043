"""Dashboard scenarios without a browser, which `compare.py` runs on each checkout: `SCENARIO STUDY [PHOTO]`.

They use only interfaces that release 0.6.0 also has.
"""

import os
import sys
import time
from pathlib import Path

from streamlit.testing.v1 import AppTest

import streetsafe
from streetsafe import cli

CHECKOUT = Path(streetsafe.__file__).parents[2]
UPLOAD_COUNT = 10


def run_session(session: AppTest) -> AppTest:
    """Rerun `session`, and assert that it shows a page without an error."""
    session.run()
    assert [element.value for element in (*session.exception, *session.error)] == []
    assert session.title
    return session


def open_map(study_name: str) -> AppTest:
    """Return a new session that shows the Map page of `study_name`."""
    directory_pattern = f"{study_name.lower().replace(' ', '-')}-*"
    (study_directory,) = Path(os.environ["STREETSAFE_HOME"], "studies").glob(directory_pattern)
    session = AppTest.from_file(str(CHECKOUT / "app.py"), default_timeout=600)
    session.query_params["study"] = study_directory.name
    run_session(session)
    assert session.session_state["study"] == str(study_directory)
    return session


def measure_change(study_name: str) -> float:
    """Return the CPU seconds to set one photo aside and to show the map again."""
    session = open_map(study_name)
    start = time.process_time()
    assert cli.main(["set-aside", study_name, "7.jpg"]) == 0
    run_session(session)
    return time.process_time() - start


def measure_uploads(study_name: str, photo_path: Path) -> float:
    """Return the CPU seconds for `UPLOAD_COUNT` sessions to check one photo each, once the networks are loaded."""
    (page_path,) = CHECKOUT.glob("pages/*/photo.py")
    cpu_seconds = []
    for _ in range(1 + UPLOAD_COUNT):
        session = run_session(open_map(study_name).switch_page(page_path.relative_to(CHECKOUT).as_posix()))
        start = time.process_time()
        session.file_uploader[0].upload(photo_path.name, photo_path.read_bytes(), "image/jpeg")
        assert "What raises and lowers the score" in [heading.value for heading in run_session(session).subheader]
        cpu_seconds.append(time.process_time() - start)
    return sum(cpu_seconds[1:])


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["start", study_name]:
            open_map(study_name)
        case ["change", study_name]:
            print(measure_change(study_name))
        case ["uploads", study_name, photo]:
            print(measure_uploads(study_name, Path(photo)))
        case arguments:
            raise SystemExit(f"Unknown scenario: {arguments}")
