"""Helpers that run dashboard pages with Streamlit's AppTest, without a browser."""

from urllib.parse import parse_qsl

from streamlit.testing.v1 import AppTest

from streetsafe import settings


def create_app_test(study, language="en"):
    """Return an `AppTest` with `study` selected, before its first run."""
    app = AppTest.from_file(settings.BUNDLE_DIRECTORY / "app.py", default_timeout=120)
    app.session_state["study"] = str(study.directory)
    app.session_state["language"] = language
    return app


def switch_page(app, destination):
    """Follow a link to `destination`, such as "ingestion/study?tab=layers", from another page."""
    path, _, query = destination.partition("?")
    app.query_params.update(parse_qsl(query))
    return app.switch_page(f"pages/{path}.py").run()


def run_page(study, destination, language="en"):
    app = create_app_test(study, language)
    # The first run registers the pages. It opens the Map page, which reads its parameters then.
    if destination.startswith("results/map"):
        app.query_params.update(parse_qsl(destination.partition("?")[2]))
    return assert_no_errors(switch_page(app.run(), destination))


def assert_no_errors(app):
    """Assert that `app` rendered a title and no exception or error, and return it."""
    assert [element.value for element in (*app.exception, *app.error)] == []
    assert app.title
    return app


def find_by_label(elements, label):
    return next(element for element in elements if element.label == label)
