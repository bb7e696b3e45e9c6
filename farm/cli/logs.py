"""`farm logs`."""

from typing import Annotated

from typer import Option

from farm.cli import options as flag
from farm.core.wording import printable


def logs(
    job: flag.JobId,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing until the job ends.")] = False,
    address: flag.FarmAddress = None,
    token_file: flag.TokenFile = None,
) -> None:
    """Print a job's log."""
    from farm.operations.service.client import Client

    for text in Client.find(address, token_file, standing=True).log(job, follow):
        print(printable(text), end="", flush=True)
