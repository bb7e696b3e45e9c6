"""What a local farm changes in Ray's start. These are Ray's internals, hence its pinned version."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial


@contextmanager
def for_local_start(jobs_api: bool) -> Iterator[None]:
    """Hold this around `ray.init`."""
    from unittest.mock import patch

    from ray._private import services
    from ray._private.node import Node

    # One node has nothing to autoscale, the farm collects its tools' output itself, and the API server
    # only takes jobs. Each of these processes costs a second or two of every start.
    unneeded = ["start_monitor", "start_log_monitor", *([] if jobs_api else ["start_api_server"])]
    with ExitStack() as stack:
        for name in unneeded:
            stack.enter_context(patch.object(Node, name, lambda *args, **options: None))
        if os.name == "posix":
            # `timeout` and shells signal our whole process group, and Ray has to outlive the last flush.
            apart = partial(services.ConsolePopen, process_group=0)
            stack.enter_context(patch.object(services, "ConsolePopen", apart))
        yield
