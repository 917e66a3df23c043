"""Translation catalogue coverage: locale/zh.po has every id given to `tr`, `Message` or `gettext_noop`."""

import ast
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from streetsafe import settings

ROOTS = [settings.BUNDLE_DIRECTORY / "core", settings.BUNDLE_DIRECTORY / "pages"]
METHODS = [("**.py", "python"), ("**.html", "jinja2")]


@pytest.fixture(scope="module")
def catalogue():
    with (settings.BUNDLE_DIRECTORY / "core/streetsafe/locale/zh.po").open("rb") as file:
        return {message.id: message.string for message in read_po(file) if message.id}


def extract_messages():
    message_ids = (
        entry[2]
        for root in ROOTS
        for entry in extract_from_dir(root, METHODS, keywords={"tr": None, "Message": None, "gettext_noop": None})
    )
    return {message for message in message_ids if message}


def parse_format_fields(text):
    return sorted((name, format_spec) for _, name, format_spec, _ in Formatter().parse(text) if name)


@pytest.mark.slow
def test_catalogue_has_no_missing_or_obsolete_messages(catalogue):
    assert extract_messages() == {message for message, translation in catalogue.items() if translation}


def test_translations_preserve_format_fields(catalogue):
    assert [
        message
        for message, translation in catalogue.items()
        if parse_format_fields(message) != parse_format_fields(translation)
    ] == []


@pytest.mark.slow
def test_user_facing_strings_are_translated():
    untranslated = []
    for path in (path for root in ROOTS for path in root.rglob("*.py") if "cli" not in path.parts):
        for call in (
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call) and node.args
        ):
            name, first_argument = ast.unparse(call.func), call.args[0]
            is_user_facing = name.startswith(("st.", "left.", "right.")) or name in ("InputError", "PhotoError")
            if (
                is_user_facing
                and name not in ("st.form", "st.session_state.get")
                and isinstance(first_argument, ast.Constant)
                and " " in str(first_argument.value)
            ):
                untranslated.append(first_argument.value)
    assert untranslated == []


def is_rendered_text(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func) in ("tr", "join_sentences")


@pytest.mark.slow
def test_errors_and_messages_hold_no_translated_text():
    """Text that `tr` has rendered would keep its language after a language change."""
    violations = [
        f"{path.name}:{call.lineno}"
        for root in ROOTS
        for path in root.rglob("*.py")
        for call in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(call, ast.Call)
        and ast.unparse(call.func).endswith(("Error", "Message", "UserQuestion", "notes.append"))
        and not {"ui", "pages", "reporting", "reports"} & set(path.parts[len(root.parts) - 1 :])
        and any(map(is_rendered_text, ast.walk(call)))
    ]
    assert violations == []
