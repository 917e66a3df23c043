"""The `app` command, which starts the Streamlit dashboard."""

from typing import Annotated

from typer import Option

from streetsafe import settings


def open_dashboard(
    port: Annotated[int | None, Option(help="The port to use. By default, the first free one from 8501.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser window.")] = False,
) -> None:
    """Open the dashboard on this computer."""
    from streamlit.web.cli import main

    # Streamlit reads .streamlit/config.toml beside the script, which binds the server to localhost.
    arguments = ["run", str(settings.BUNDLE_DIRECTORY / "app.py")]
    if port:
        arguments.append(f"--server.port={port}")
    if no_browser:
        arguments.append("--server.headless=true")
    main(arguments)
