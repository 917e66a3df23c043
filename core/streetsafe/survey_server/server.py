"""Runs the survey app under uvicorn, bound to localhost or to the local network."""

import ipaddress
import socket
from collections.abc import Callable

import psutil

from streetsafe.accept_retry import install_accept_retry
from streetsafe.errors import InputError
from streetsafe.i18n import Message
from streetsafe.progress import ProgressCallback
from streetsafe.storage.database import Study
from streetsafe.storage.locking import StudyOperation, with_study_lock


def list_survey_urls(port: int, allow_lan: bool) -> list[str]:
    """Return the survey URLs on `port`, the most likely reachable first.

    Without `allow_lan`, only the loopback URL is returned. With it, a home or office network address precedes that of a
    virtual adapter.
    """
    active_interfaces = {name for name, state in psutil.net_if_stats().items() if state.isup}
    entries = [
        entry for name, entries in psutil.net_if_addrs().items() if name in active_interfaces for entry in entries
    ]
    ipv4_addresses = [ipaddress.IPv4Address(entry.address) for entry in entries if entry.family == socket.AF_INET]
    hosts = [str(host) for host in ipv4_addresses if allow_lan and not (host.is_loopback or host.is_link_local)]
    hosts.sort(key=lambda host: (not host.startswith("192.168."), host.endswith(".1")))
    return [f"http://{host}:{port}/" for host in hosts or ["127.0.0.1"]]


@with_study_lock(StudyOperation.SURVEY)
def serve_survey(
    study: Study, port: int, allow_lan: bool, progress: ProgressCallback, on_listening: Callable[[int], None]
) -> None:
    """Serve the survey of `study` until the process is stopped.

    Once the socket is bound, its port is saved in the study settings and passed to `on_listening`.
    """
    import uvicorn

    from streetsafe.survey_server.web_app import create_app
    from streetsafe.workflows.survey.voting import SurveySession

    app = create_app(SurveySession(study, progress))
    try:
        listener = socket.create_server(("0.0.0.0" if allow_lan else "127.0.0.1", port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(
            Message(
                "Port {port} is not available. Another survey or program may be using it. Stop that one, or choose "
                "another port. A QR code that you have already printed works only with its own port.",
                port=port,
            )
        ) from error
    # asyncio disables Nagle's algorithm only on sockets that it creates. Enabled, it adds 40 ms per response.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound_port = listener.getsockname()[1]
    with study.edit_settings() as settings:
        settings.survey_port = bound_port
    on_listening(bound_port)
    install_accept_retry()
    # An access log would record the voters' IP addresses.
    config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False, limit_concurrency=2000)
    uvicorn.Server(config).run([listener])
