"""`ray start` for `start.start_node`, with the node's workers forked. Its working folder is a private one."""

import sys
from contextlib import ExitStack
from pathlib import Path

from farm_actors.cluster import ray_internals
from farm_actors.cluster.forking.owner import fork_server, stub_command


def _main(arguments: list[str]) -> None:
    with ExitStack() as stack:
        if forks := fork_server(several_nodes=True):
            # After an install it compiles, for longer than Ray may wait for a worker.
            forks.wait_until_loaded(None)
            stack.enter_context(forks.serving(path := Path("forks").resolve()))
            stack.enter_context(ray_internals.started_through(stub_command(path), agents_too=False))
        ray_internals.run_command(["start", "--block", *arguments])


if __name__ == "__main__":
    _main(sys.argv[1:])
