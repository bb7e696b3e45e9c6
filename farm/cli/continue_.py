"""`farm continue`."""

from farm.cli import options as flag


def continue_(
    job: flag.OptionalJob = None, address: flag.FarmAddress = None, token_file: flag.TokenFile = None
) -> None:
    """Let a paused job go on."""
    from farm.operations.service.client import Client

    print(f"Job {Client.find(address, token_file).post('/pause', job=job, undo=True)['id']} goes on.")
