"""`farm cancel`."""

from farm.cli import options as flag
from farm.cli.printing import job_line


def cancel(job: flag.JobId, address: flag.FarmAddress = None, token_file: flag.TokenFile = None) -> None:
    """Stop a job. What finished can still be fetched."""
    from farm.operations.service.client import Client

    client = Client.find(address, token_file, standing=True)
    client.post("/job/cancel", job=job)
    print(job_line(client.wait_for(job)))
