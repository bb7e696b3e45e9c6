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
    state: flag.State = None,
    results: Annotated[
        str | None, Option(help="A folder or s3:// URI for results; by default in --state.")
    ] = None,
    max_budget: Annotated[str | None, Option(help="The most that a job's runs may have together.")] = None,
    max_share: Annotated[float, Option(min=0, max=1, help="The most of the pool that a job may use.")] = 1.0,
    max_upload: Annotated[
        int, Option(min=1, max=512, metavar="MB", help="The most that a job may bring, once unpacked.")
    ] = 512,
    max_memory: Annotated[
        int, Option(min=2, metavar="GIB", help="The most `memory` that an author may ask for a run.")
    ] = 4,
    max_cpus: Annotated[int, Option(min=1, help="Likewise for `cpus`, and Java's `cores`.")] = 2,
    sandbox: Annotated[
        bool, Option(help="With --no-sandbox, authors' code runs with all the farm's rights.")
    ] = True,
    tls_cert: Annotated[Path | None, Option(help="A PEM certificate, to serve HTTPS.")] = None,
    tls_key: Annotated[Path | None, Option(help="Its key, unless the same file holds it.")] = None,
    address: flag.RayAddress = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    log_format: flag.Logging = flag.LogFormat.text,
) -> None:
    """Keep one farm alive for everyone's jobs, with a web portal. `farm token` lets people in."""
    from farm.core import logs
    from farm.core.sandbox.cgroups import claim_delegated
    from farm.core.sandbox.limits import Limits
    from farm.driving.campaign.flags import simulator_from_flags
    from farm.driving.campaign.pools import require_own_instances
    from farm.driving.simulators.builtin.spec import BuiltinSpec
    from farm.driving.simulators.registry import check_simulator
    from farm.engine.campaign.budget import Budget
    from farm.engine.results.store import Store
    from farm.operations.portal.server import ControlServer
    from farm.operations.service.client import DEFAULT_PORT
    from farm.operations.service.database import Database
    from farm.operations.service.intake import FarmSettings
    from farm.operations.web import Tls
    from farm_actors.launch.one_off import Options
    from farm_actors.launch.standing import serve_until_stopped

    claim_delegated()
    logs.configure(as_json=log_format is flag.LogFormat.json, verbose=True)
    specs = [simulator_from_flags(BuiltinSpec(), given, instances) for given in simulator or ["builtin"]]
    require_own_instances(specs)
    for spec in specs:
        check_simulator(spec)
    cap = Budget.parse(max_budget) if max_budget else None
    location, most = Store(results).location if results else None, Limits(max_memory * 2**30, cores=max_cpus)
    settings = FarmSettings(specs, location, cap, max_share, sandbox, max_upload * 2**20, most)
    if tls_key and not tls_cert:
        raise InputError("--tls-key goes with --tls-cert.")
    token = _token(token_file, [host, metrics_host])
    serve_until_stopped(
        settings,
        Database(state),
        ControlServer(
            host, DEFAULT_PORT if port is None else port, token, Tls(tls_cert, tls_key) if tls_cert else None
        ),
        Options(address, metrics_host, metrics_port),
        # A cluster that is already up has settled its own authentication.
        token if token_file or not address else None,
    )


def _token(token_file: Path | None, hosts: list[str]) -> str:
    from farm.operations.service.token import PERSONAL_PREFIX, create_token, default_path, find_token

    if token := find_token(token_file):
        if token.startswith(PERSONAL_PREFIX):
            raise InputError("A personal token can't be the farm's own, which is also Ray's. Give another.")
        return token
    if beyond := [host for host in hosts if host not in ("127.0.0.1", "::1", "localhost")]:
        raise InputError(
            f"Listening on {beyond[0]} needs a token, since whoever can submit can run code on the cluster. "
            f"Write a long random word into {default_path()}, or give --token-file."
        )
    return create_token()
