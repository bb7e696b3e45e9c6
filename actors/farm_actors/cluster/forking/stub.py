"""What Ray starts in place of a Python process: has the fork server run the command instead.

Run as `stub.py SOCKET DELAY_S STAY COMMAND...`, without site packages. With STAY 1 it lives as long as the
fork does, for a process whose end Ray waits for.
"""

import marshal
import os
import socket
import sys
import time


def _main(path: str, delay_s: str, stay: str, *command: str) -> None:
    time.sleep(float(delay_s))
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(path)
            socket.send_fds(server, [b"\0"], [0, 1, 2])
            server.sendall(marshal.dumps((command, dict(os.environ), os.path.realpath("."))))
            server.shutdown(socket.SHUT_WR)
            is_forked = bool(server.recv(1))
        except OSError:
            is_forked = False
        if not is_forked:
            os.execv(command[0], command)  # Without its server a farm is only slower.
        if stay == "1":
            server.recv(1)


if __name__ == "__main__":
    _main(*sys.argv[1:])
