"""`farm pause`."""

from farm.cli import options as flag


def pause(
    job: flag.OptionalJob = None, address: flag.FarmAddress = None, token_file: flag.TokenFile = None
) -> None:
    """Hold a job back after its current tests. The wait is not charged."""
    from farm.operations.service.client import Client

    print(f"Job {Client.find(address, token_file).post('/pause', job=job)['id']} is paused.")
