"""`farm drain`."""

from typing import Annotated

from typer import Argument, Option

from farm.cli import options as flag
from farm.core.wording import printable


def drain(
    node: Annotated[str, Argument(metavar="NODE", help="Its name, as `farm status` shows it.")],
    undo: Annotated[bool, Option("--undo", help="Take a drained or quarantined node back.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Take a machine out of the pool after its current tests."""
    from farm.operations.service.client import Client

    Client.find(address, token_file).post("/drain", node=node, undo=undo)
    print(
        printable(f"{node} is back in the pool." if undo else f"{node} finishes its tests and gets no more.")
    )
