import asyncio
import os
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from streetsafe.accept_retry import accept_with_retry, install_accept_retry


def run_coroutine(coroutine):
    """Run `coroutine` in a worker thread, because the browser tests keep an event loop running in the main thread."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def simulate_accept(listener, *outcomes):
    """Return the accepted connection when successive Windows accept calls return or raise the items of `outcomes`."""
    pending_outcomes = list(outcomes)

    async def fake_accept(_listener):
        outcome = pending_outcomes.pop(0)
        if isinstance(outcome, OSError):
            raise outcome
        return outcome

    return run_coroutine(accept_with_retry(fake_accept, listener))


CONNECTION_DROPPED_ERROR = OSError(22, "The specified network name is no longer available")


def test_accept_retries_after_dropped_connection():
    with socket.socket() as listener:
        assert (
            simulate_accept(listener, CONNECTION_DROPPED_ERROR, ConnectionResetError(), "next connection")
            == "next connection"
        )


def test_accept_raises_on_closed_listener():
    listener = socket.socket()
    listener.close()
    with pytest.raises(OSError, match="no longer available"):
        simulate_accept(listener, CONNECTION_DROPPED_ERROR, "next connection")


async def read_after_connection_resets():
    def send_greeting(_reader, writer):
        writer.write(b"hello")
        writer.close()

    async with await asyncio.start_server(send_greeting, "127.0.0.1", 0) as server:
        address = server.sockets[0].getsockname()
        for _ in range(10):
            with socket.create_connection(address) as client_socket:
                # With SO_LINGER set to 0, closing the socket sends a TCP reset.
                client_socket.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("hh" if os.name == "nt" else "ii", 1, 0)
                )
        reader, writer = await asyncio.open_connection(*address)
        with closing(writer):
            return await reader.read()


def test_server_responds_after_connection_resets():
    install_accept_retry()
    assert run_coroutine(read_after_connection_resets()) == b"hello"
