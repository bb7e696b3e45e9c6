"""Ports that no other instance on this machine has, whichever farm or account it belongs to."""

import socket

from farm.core.errors import SimulatorFault
from farm.driving.simulators.beamng.installation import LOOPBACK

# Above BeamNG's default of 25252, which other scripts attach to; clear of Ray's and of ephemeral ports.
PORTS = range(25300, 26300)


class PortLease:
    """A free TCP port, claimed by holding the UDP port of the same number.

    BeamNG.tech binds its port long after it starts, so a port that looks free may be spoken for. Unlike
    a lock file, the claim is seen by every account and ends with its process.
    """

    def __init__(self) -> None:
        for port in PORTS:
            claim = _bound(socket.SOCK_DGRAM, port)
            if claim is None:
                continue
            if probe := _bound(socket.SOCK_STREAM, port):
                probe.close()
                self.port, self._claim = port, claim
                return
            claim.close()
        raise SimulatorFault(
            f"No port from {PORTS[0]} to {PORTS[-1]} is free. Stop the programs that hold them."
        )

    def release(self) -> None:
        self._claim.close()


def _bound(kind: socket.SocketKind, port: int) -> socket.socket | None:
    candidate = socket.socket(socket.AF_INET, kind)
    try:
        candidate.bind((LOOPBACK, port))
    except OSError:
        candidate.close()
        return None
    return candidate
