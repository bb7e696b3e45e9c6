"""`farm node`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from farm.cli import options as flag
from farm.core.errors import InputError


def node(
    ip: Annotated[str, Option(help="This machine's address on the cluster's network.")],
    join: Annotated[
        str | None, Option(metavar="HOST:PORT", help="The head to join; else this is the head.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="The head's own port; 0 for a free one.")] = 6379,
    name: Annotated[
        str | None, Option(help="The node's name in results and dashboards; else the host's.")
    ] = None,
    beamng: Annotated[bool, Option("--beamng", help="Advertise that BeamNG.tech is installed here.")] = False,
    cpus: Annotated[
        int | None, Option(min=0, help="CPUs to offer; by default, all that are allotted.")
    ] = None,
    gpus: Annotated[
        int | None, Option(min=0, help="GPUs to offer; by default, all that are allotted.")
    ] = None,
    ports: Annotated[
        str, Option(metavar="LOW-HIGH", help="The ports on which other nodes reach this one, or any.")
    ] = "10002-19999",
    tls_cert: Annotated[Path | None, Option(help="This node's certificate, to encrypt all traffic.")] = None,
    tls_key: Annotated[Path | None, Option(help="The certificate's private key.")] = None,
    tls_ca: Annotated[Path | None, Option(help="The certificate that has signed every node's.")] = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Run one Ray node of a lab's cluster in the foreground, with token authentication on."""
    from farm.core import logs
    from farm.core.sandbox.cgroups import claim_delegated
    from farm.driving.simulators.beamng.spec import RESOURCE
    from farm.operations.service.token import default_path, find_token
    from farm_actors.cluster import network
    from farm_actors.cluster.allotment import allotted_cpus, allotted_gpus, memory_options
    from farm_actors.launch.node import NodeKeeper

    claim_delegated()
    if not (token := find_token(token_file)):
        raise InputError(
            f"A cluster needs a token. Write the same long random word into {default_path()} on every "
            "machine, or give --token-file."
        )
    settings = {
        "node-name": name,
        "num-cpus": allotted_cpus() if cpus is None else cpus,
        "num-gpus": allotted_gpus() if gpus is None else gpus,
        **{name.replace("_", "-"): size for name, size in memory_options().items()},
        "resources": json.dumps({RESOURCE: 1}) if beamng else None,
    }
    tls = network.tls_settings(tls_cert, tls_key, tls_ca)
    logs.configure(as_json=False, verbose=True)
    NodeKeeper(ip, port or network.free_port(ip), join, network.port_range(ports), settings, token, tls).run()
