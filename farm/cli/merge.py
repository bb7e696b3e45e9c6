"""`farm merge`."""

import sys
from typing import Annotated

from typer import Argument, Option


def merge(
    shards: Annotated[list[str], Argument(metavar="DIR...", help="The results of `farm run --shard`.")],
    out: Annotated[str, Option(help="A new folder, or an s3:// URI.")],
) -> None:
    """Join shards into the results of an unsharded campaign."""
    from farm.cli.terminal import conclude
    from farm.engine.planning import merging
    from farm.engine.results.store import shown

    unfinished = merging.merge(shards, out)
    conclude(out)
    if unfinished:
        print(
            f"{len(unfinished)} runs are missing or unfinished, such as {unfinished[0]}. "
            f"`farm resume {shown(out)}` runs them.",
            file=sys.stderr,
        )
