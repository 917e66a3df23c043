"""Front ends hold `Study` handles, so the import contract alone cannot keep them from using the database."""

import ast

import pytest

from streetsafe import settings

DATABASE_METHODS = {
    "open_connection",
    "open_transaction",
    "edit_settings",
    "query_rows",
    "query_frame",
    "store_id",
    "mark_unmodified",
}
FRONT_END_PATTERNS = ("pages/**/*.py", "core/*/ui/**/*.py", "core/*/cli/**/*.py", "core/*/api.py")


@pytest.mark.slow
def test_front_ends_call_no_database_method():
    paths = [path for pattern in FRONT_END_PATTERNS for path in settings.BUNDLE_DIRECTORY.glob(pattern)]
    violations = [
        f"{path}:{node.lineno}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in DATABASE_METHODS
    ]
    assert paths
    assert violations == []
