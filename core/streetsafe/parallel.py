"""Ordered parallel map over photos, with a bounded number of pending results to limit memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor

from streetsafe import settings
from streetsafe.errors import PhotoError

WRITE_BATCH_SIZE = 64
"""Number of results per database write."""


def _catch_photo_error[T, R](function: Callable[[T], R], item: T) -> R | PhotoError:
    try:
        return function(item)
    except PhotoError as error:
        return PhotoError(error.rejection_reason)  # Drop the traceback, which references the pixel buffers.


def map_on_executor[T, R](
    executor: Executor, max_pending: int, function: Callable[[T], R], items: Iterable[T], timeout: float | None = None
) -> Iterator[R | PhotoError]:
    """Yield `function(item)` or its `PhotoError` for each of `items`, in order.

    `max_pending` bounds the futures queued behind the next result. `timeout` is in seconds per result.
    """
    pending_futures: deque[Future[R | PhotoError]] = deque()
    for item in items:
        pending_futures.append(executor.submit(_catch_photo_error, function, item))
        if len(pending_futures) > max_pending:
            yield pending_futures.popleft().result(timeout)
    while pending_futures:
        yield pending_futures.popleft().result(timeout)


def map_parallel[T, R](
    function: Callable[[T], R], items: Iterable[T], *, extra_thread_count: int = 0
) -> Iterator[R | PhotoError]:
    """Yield `function(item)` or its `PhotoError` for each of `items`, in order, using all local cores.

    The thread pool has one thread per core, plus `extra_thread_count`.
    """
    thread_count = settings.get_cpu_count() + extra_thread_count
    with ThreadPoolExecutor(thread_count) as pool:
        yield from map_on_executor(pool, 8 * thread_count, function, items)
