"""What an operator configures of a cluster's network: the ports that a node uses, and TLS."""

import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from farm.core.errors import InputError

# They take the highest free ports of the range, in this order, and the workers have the rest.
_SERVICES = ("metrics-export-port", "node-manager-port", "object-manager-port")
_FEWEST_PORTS = 50
_TLS_FILES = ("RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT")


def port_range(text: str) -> range | None:
    """The ports of `--ports LOW-HIGH`, or None for `any`."""
    if text == "any":
        return None
    low, high = map(int, found.groups()) if (found := re.fullmatch(r"(\d{4,5})-(\d{4,5})", text)) else (0, 0)
    if not 1024 <= low <= high - _FEWEST_PORTS + 1 or high > 65535:
        raise InputError(
            f"--ports {text}: write LOW-HIGH, for at least {_FEWEST_PORTS} ports between 1024 and 65535, "
            "or any."
        )
    return range(low, high + 1)


def free_port(ip: str) -> int:
    """One that the system chooses."""
    return next(_free(ip, range(1)), 0)


def port_settings(ip: str, ports: range | None, is_head: bool) -> dict[str, int]:
    """The options of `ray start` that keep all that other machines connect to within a range, if given."""
    settings = {"min-worker-port": 0, "max-worker-port": 0}
    if ports:
        services = dict(zip(_SERVICES, _free(ip, ports[::-1]), strict=False))
        if len(services) < len(_SERVICES):
            raise InputError(
                f"No ports from {ports[0]} to {ports[-1]} are free on {ip}. Is that this machine?"
            )
        settings = services | {"min-worker-port": ports[0], "max-worker-port": min(services.values()) - 1}
    # The farm has no use for these servers, and Ray can't be told to do without. Its own choice would clash
    # with another cluster's on this machine.
    settings["dashboard-agent-listen-port"] = 0
    if is_head:
        settings["ray-client-server-port"] = free_port(ip)
    return settings


def _free(ip: str, ports: range) -> Iterator[int]:
    for port in ports:
        with suppress(OSError):
            yield _bind(ip, port)


def _bind(ip: str, port: int) -> int:
    with socket.create_server((ip, port), family=socket.AF_INET6 if ":" in ip else socket.AF_INET) as trial:
        return trial.getsockname()[1]


def tls_settings(certificate: Path | None, key: Path | None, authority: Path | None) -> dict[str, str]:
    """The variables that have Ray encrypt its traffic with these files. None without any."""
    if not (certificate or key or authority):
        return {}
    if not (certificate and key and authority):
        raise InputError("TLS needs all of --tls-cert, --tls-key and --tls-ca.")
    try:
        ssl.create_default_context(cafile=authority).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate}, {key}, {authority}: these are not a certificate, its key without a password, "
            f"and an authority's certificate, all in PEM: {error}"
        ) from None
    paths = (str(path.resolve()) for path in (certificate, key, authority))
    return {"RAY_USE_TLS": "1", **dict(zip(_TLS_FILES, paths, strict=True))}


def tls_settings_of_node(address: str) -> dict[str, str]:
    """Those of the cluster's node on this machine, so that a command here needs no setting of its own."""
    port = address.rpartition(":")[2]
    for process in psutil.process_iter(["name"]) if "RAY_USE_TLS" not in os.environ else ():
        with suppress(psutil.Error):
            if process.info["name"] == "raylet" and any(
                word.startswith("--gcs-address=") and (address == "auto" or word.endswith(f":{port}"))
                for word in process.cmdline()
            ):
                return {k: v for k, v in process.environ().items() if k == "RAY_USE_TLS" or k in _TLS_FILES}
    return {}


def refusal_of(address: str, timeout_s: float) -> OSError | None:
    """Why nothing listens at a head's HOST:PORT, which Ray would try for many minutes."""
    host, _, port = address.rpartition(":")
    if "/" in address or not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(
            f"{address}: write a Ray head as HOST:PORT. A standing farm's URL is for `farm submit`."
        )
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout_s).close()
    except OSError as error:
        return error
    return None
