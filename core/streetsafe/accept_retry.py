"""Windows asyncio workaround: retry `accept` when a client connection is reset while it is being accepted.

The proactor event loop treats that error (WinError 64) as a failure of the listening socket and closes it (CPython
issue 93821). The selector event loop is no alternative, because on Windows it fails above 512 connections.
"""

import asyncio
import socket
import sys
from collections.abc import Awaitable, Callable
from functools import cache, partial

AcceptedConnection = tuple[socket.socket, object]


async def accept_with_retry(
    accept: Callable[[socket.socket], Awaitable[AcceptedConnection]], listener: socket.socket
) -> AcceptedConnection:
    """Return the next connection that `accept` yields, retrying on `OSError` unless `listener` is closed."""
    while True:
        try:
            return await accept(listener)
        except OSError:
            if listener.fileno() == -1:
                raise
            await asyncio.sleep(0.01)


@cache
def install_accept_retry() -> None:
    """Patch asyncio to use `accept_with_retry` in this process. Streamlit's event loop is not configurable."""
    if sys.platform == "win32":
        accept_once = asyncio.IocpProactor.accept

        def accept(proactor: asyncio.IocpProactor, listener: socket.socket) -> asyncio.Future[AcceptedConnection]:
            return asyncio.ensure_future(accept_with_retry(partial(accept_once, proactor), listener))

        asyncio.IocpProactor.accept = accept  # type: ignore[method-assign, assignment]
