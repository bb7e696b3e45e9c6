"""The entry point of a submitted job's Ray job."""

import sys
import threading
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from farm.cli.terminal import Terminal
from farm.core import logs
from farm.core.errors import FarmError
from farm.operations.service.jobs import JobFolder
from farm_actors.cluster.environment import restore_user_home
from farm_actors.cluster.signals import stop_on_signal
from farm_actors.cluster.start import connect


def main(folder: JobFolder) -> None:
    """Drive the job, and leave word of how it ended. Without that word the farm starts it again."""
    restore_user_home()
    order = folder.read("order")
    logs.configure(as_json=False, verbose=True)
    with (
        folder.log_path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        try:
            status, error = _drive(folder, order), None
        except FarmError as failure:
            status, error = "failed", str(failure)
        print("The job was stopped." if status == "cancelled" else f"The job ended as {status}.", error or "")
    folder.write("end", {"submission": order["submission"], "status": status, "error": error})


def _drive(folder: JobFolder, order: dict[str, Any]) -> str:
    plan = folder.plan()
    terminal = Terminal(plan)
    with stop_on_signal() as stop, connect(order["address"]):
        from farm_actors.jobs.driver import Driver, Job

        threading.Thread(target=_watch_for_stop, args=(folder, stop), daemon=True).start()
        job = Job(folder.id, order["farm"], plan, order["max_share"], patient=True)
        with terminal.progress(job.id) as show:
            end = Driver(job, stop, show).run()
    if end == "done":
        terminal.ended(complete=True)
    return end


def _watch_for_stop(folder: JobFolder, stop: threading.Event) -> None:
    while not folder.stop_path.exists():
        if stop.wait(0.2):
            return
    stop.set()


if __name__ == "__main__":
    main(JobFolder(Path(sys.argv[1])))
