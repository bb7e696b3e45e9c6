"""`farm node`."""

import json
from typing import Annotated

from typer import Option

from farm.cli import options as flag
from farm.core.errors import FarmError, InputError


def node(
    ip: Annotated[str, Option(help="This machine's address on the cluster's network.")],
    join: Annotated[
        str | None, Option(metavar="HOST:PORT", help="The head to join; else this is the head.")
    ] = None,
    port: Annotated[int, Option(min=1, max=65535, help="The head's own port.")] = 6379,
    name: Annotated[
        str | None, Option(help="The node's name in results and dashboards; else the host's.")
    ] = None,
    beamng: Annotated[bool, Option("--beamng", help="Advertise that BeamNG.tech is installed here.")] = False,
    cpus: Annotated[
        int | None, Option(min=0, help="CPUs to offer; by default, all that are allotted.")
    ] = None,
    gpus: Annotated[int | None, Option(min=0, help="GPUs to offer; by default, all.")] = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Run one Ray node of a lab's cluster in the foreground, with token authentication on."""
    from farm.driving.simulators.beamng.spec import RESOURCE
    from farm.operations.service.token import default_path, find_token
    from farm_actors.cluster.signals import stop_on_signal
    from farm_actors.cluster.start import allotted_cpus, start_node

    if not (token := find_token(token_file)):
        raise InputError(
            f"A cluster needs a token. Write the same long random word into {default_path()} on every "
            "machine, or give --token-file."
        )
    settings = {
        "node-ip-address": ip,
        "node-name": name,
        "num-cpus": allotted_cpus() if cpus is None else cpus,
        "num-gpus": gpus,
        "resources": json.dumps({RESOURCE: 1}) if beamng else None,
        **({"address": join} if join else {"port": port, "dashboard-host": "127.0.0.1"}),
    }
    arguments = [f"--{key}={value}" for key, value in settings.items() if value is not None]
    with (
        stop_on_signal() as stop,
        start_node(arguments if join else ["--head", *arguments], token) as process,
    ):
        while not stop.wait(0.25):
            if process.poll() is not None:
                raise FarmError(f"Ray ended with status {process.returncode}; its messages are above.")
