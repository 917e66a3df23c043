"""Simulation of Windows sharing violations, raised when another process has a file open."""

from itertools import count

from streetsafe import files


def inject_permission_errors(monkeypatch, target, name, failure_count):
    """Make `target.<name>` raise `PermissionError` `failure_count` times, and enable the retries used on Windows."""
    original_function = getattr(target, name)
    call_counter = count()

    def fail_or_call(*arguments, **options):
        if next(call_counter) < failure_count:
            raise PermissionError(13, "Access is denied")
        return original_function(*arguments, **options)

    monkeypatch.setattr(files, "FILE_RETRY_TIMEOUT_SECONDS", 10)
    monkeypatch.setattr(target, name, fail_or_call)
