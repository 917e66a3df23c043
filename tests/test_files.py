"""Retry of replace, move and delete on files that another process has open, which fail on Windows."""

import os
from threading import Timer

import pytest

from streetsafe import files
from tests.support.file_locks import inject_permission_errors


def write_text_atomically(target, text, timeout_seconds=None):
    with files.write_atomically(target, timeout_seconds) as temporary_path:
        temporary_path.write_text(text)


def test_replace_succeeds_after_reader_closes(tmp_path):
    target = tmp_path / "status.json"
    target.write_text("old")
    with target.open() as reader:
        Timer(0.2, reader.close).start()
        write_text_atomically(target, "new")
    assert target.read_text() == "new"


def test_replace_is_retried_on_permission_error(tmp_path, monkeypatch):
    inject_permission_errors(monkeypatch, os, "replace", failure_count=3)
    write_text_atomically(tmp_path / "status.json", "new")
    assert (tmp_path / "status.json").read_text() == "new"


def test_replace_timeout_preserves_target_and_removes_temp_file(tmp_path, monkeypatch):
    target = tmp_path / "scores.xlsx"
    target.write_text("old")
    inject_permission_errors(monkeypatch, os, "replace", failure_count=1000)
    with pytest.raises(PermissionError):
        write_text_atomically(target, "new", timeout_seconds=0.05)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"scores.xlsx": "old"}


def test_directory_removal_is_retried_on_permission_error(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    inject_permission_errors(monkeypatch, os, "replace", failure_count=2)
    inject_permission_errors(monkeypatch, os, "rmdir", failure_count=2)
    files.delete_directory(tmp_path / "study")
    assert list(tmp_path.iterdir()) == []
