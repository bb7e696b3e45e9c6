"""A submitted job's driver, which a standing farm runs as a Ray job."""

import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import psutil

from farm.core import logs
from farm.core.errors import FarmError
from farm.engine.planning.plan import Plan
from farm.operations.service.jobs import JobFolder
from farm_actors.cluster.environment import restore_user_home
from farm_actors.cluster.signals import stop_on_signal
from farm_actors.cluster.start import connect
from farm_actors.launch.one_off import Observer


def run_submitted(folder: JobFolder, observer_of: Callable[[Plan], Observer]) -> None:
    """Drive the job, and leave word of how it ended. Without that word the farm starts it again."""
    restore_user_home()
    instructions = folder.read("order")
    process = psutil.Process()
    driver = {
        "submission": instructions["submission"],
        "pid": process.pid,
        "started_at": process.create_time(),
    }
    folder.write("driver", driver)
    logs.configure(as_json=False, verbose=True)
    with (
        folder.log_path.open("a", buffering=1, encoding="utf-8", errors="backslashreplace") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        try:
            status, error = _drive(folder, instructions, observer_of), None
        except FarmError as failure:
            status, error = "failed", str(failure)
        print("The job was stopped." if status == "cancelled" else f"The job ended as {status}.", error or "")
    folder.write("end", {"submission": instructions["submission"], "status": status, "error": error})


def _drive(folder: JobFolder, instructions: dict[str, Any], observer_of: Callable[[Plan], Observer]) -> str:
    plan = folder.plan()
    observer = observer_of(plan)
    with stop_on_signal() as stop, connect(instructions["address"]):
        from farm_actors.jobs.driver import Job
        from farm_actors.launch.executors import run_job

        threading.Thread(target=_watch_for_stop, args=(folder, stop), daemon=True).start()
        job = Job(
            folder.id,
            instructions["farm"],
            plan,
            instructions["pools"],
            instructions["max_share"],
            patient=True,
        )
        with observer.progress(job.id) as show:
            end = run_job(job, stop, show)
    if end == "done":
        observer.ended(complete=True)
    return end


def _watch_for_stop(folder: JobFolder, stop: threading.Event) -> None:
    while not folder.stop_path.exists():
        if stop.wait(0.2):
            return
    stop.set()
