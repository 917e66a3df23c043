"""The `run_doctor_command` command: diagnostics for the installation, the models and external services."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Exit, Option

from streetsafe.cli.output import print_warnings
from streetsafe.settings import API_KEY_ENV_VAR


class ExternalService(StrEnum):
    BAIDU = "baidu"
    MAPILLARY = "mapillary"
    PANORAMAX = "panoramax"
    NOMINATIM = "nominatim"
    OVERPASS = "overpass"
    BASEMAP = "basemap"
    HUGGINGFACE = "huggingface"


def run_doctor_command(
    services: Annotated[
        list[ExternalService] | None,
        Argument(metavar="SERVICE", help=f"Put your key in the environment variable {API_KEY_ENV_VAR}."),
    ] = None,
    may_pay: Annotated[bool, Option("--may-pay", help="Allow the one paid request that checks Baidu.")] = False,
) -> None:
    """Check the install, the models and the services that you name.

    No other service is contacted. The exit status is 1 if a check fails.
    """
    from streetsafe.workflows.diagnostics.installation import build_installation_checks
    from streetsafe.workflows.diagnostics.services import build_service_checks

    checks = [
        *build_installation_checks(),
        *build_service_checks([service.value for service in services or []], may_pay=may_pay),
    ]
    failure_count = 0
    for check in checks:
        if check.notice:
            print_warnings(check.notice)
        check_result = check.run_probe()
        failure_count += check_result.state == "FAILED"
        print(f"{check_result.state:<8}{check.title}: {check_result.detail}", flush=True)
    if not services:
        print_warnings("No service was contacted. To check one, name it, for example: streetsafe doctor overpass")
    if failure_count:
        raise Exit(1)
