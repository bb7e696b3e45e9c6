"""The program that a standing farm starts for each submitted job. It is no command."""

import sys
from pathlib import Path

from farm.cli.terminal import Terminal
from farm.operations.service.jobs import JobFolder
from farm_actors.launch.submitted_job import run_submitted

if __name__ == "__main__":
    run_submitted(JobFolder(Path(sys.argv[1])), Terminal)
