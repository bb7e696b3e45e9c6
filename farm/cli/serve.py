"""`farm serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from farm.cli import options as flag
from farm.core.errors import InputError


def serve(
    simulator: Annotated[
        list[str] | None,
        Option(
            "--simulator",
            "--executor",
            help="A kind, FILE.py:CLASS or YAML. Repeat it for more pools; the first is the default.",
        ),
    ] = None,
    instances: flag.Instances = None,
    host: Annotated[
        str, Option(help="Where jobs are taken. Beyond loopback this needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int | None, Option(min=0, max=65535, help="The port for jobs; 8470 by default.")] = None,
    token_file: flag.TokenFile = None,
    state: Annotated[Path | None, Option(help="Where jobs are kept; by default in your data folder.")] = None,
    results: Annotated[
        str | None, Option(help="A folder or s3:// URI for results; by default in --state.")
    ] = None,
    max_budget: Annotated[str | None, Option(help="The most that a job's runs may have together.")] = None,
    max_share: Annotated[float, Option(min=0, max=1, help="The most of the pool that a job may use.")] = 1.0,
    address: flag.RayAddress = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    log_format: flag.Logging = flag.LogFormat.text,
) -> None:
    """Keep one farm alive for everyone's jobs. Whoever has its token can run code on the cluster."""
    from platformdirs import user_data_path

    from farm.core import logs
    from farm.driving.campaign.flags import simulator_from_flags
    from farm.driving.preflight import check_simulator
    from farm.driving.simulators.builtin.spec import BuiltinSpec
    from farm.engine.campaign.budget import Budget
    from farm.engine.results.store import Store
    from farm.operations.service.jobs import FarmSettings
    from farm.operations.service.server import DEFAULT_PORT, ControlServer
    from farm_actors.launch.one_off import Options
    from farm_actors.launch.standing import serve_until_stopped

    logs.configure(as_json=log_format is flag.LogFormat.json, verbose=True)
    specs = [simulator_from_flags(BuiltinSpec(), given, instances) for given in simulator or ["builtin"]]
    for spec in specs:
        check_simulator(spec)
    cap = Budget.parse(max_budget) if max_budget else None
    settings = FarmSettings(specs, Store(results).location if results else None, cap, max_share)
    token = _token(token_file, [host, metrics_host])
    serve_until_stopped(
        settings,
        (state or user_data_path("sdc-farm", appauthor=False)).resolve(),
        ControlServer(host, DEFAULT_PORT if port is None else port, token),
        Options(address, metrics_host, metrics_port),
        # A cluster that is already up has settled its own authentication.
        token if token_file or not address else None,
    )


def _token(token_file: Path | None, hosts: list[str]) -> str:
    from farm.operations.service.token import create_token, default_path, find_token

    if token := find_token(token_file):
        return token
    if beyond := [host for host in hosts if host not in ("127.0.0.1", "::1", "localhost")]:
        raise InputError(
            f"Listening on {beyond[0]} needs a token, since whoever can submit can run code on the cluster. "
            f"Write a long random word into {default_path()}, or give --token-file."
        )
    return create_token()
