"""The process behind a `ProcessTree`: it runs the command, and ends all that descends from it.

    python -I -S keeper.py REQUESTS REPORTS SCRATCH COMMAND...

A byte on the pipe REQUESTS asks for the end. If the owner dies instead, the folder SCRATCH is removed too.
The pipe REPORTS gets a line with the errno of the start, or 0, and one with the exit code if the command ends
by itself. Only the standard library is imported, so that the keeper starts at once.
"""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

_POLL_S = 0.02
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36


def keep(requests: int, reports: int, scratch: str, command: list[str], orphaned: Callable[[], bool]) -> None:
    """Run the command until it ends, the owner asks or the owner is gone."""
    request: list[bytes] = []
    listener = threading.Thread(target=lambda: request.append(os.read(requests, 1)), daemon=True)
    try:
        child = subprocess.Popen(
            command,
            stdin=sys.stdin,
            stdout=sys.stdout,
            stderr=sys.stderr,
            start_new_session=True,
            preexec_fn=_die_with_keeper if sys.platform == "linux" else None,
        )
    except OSError as error:
        _report(reports, error.errno)
        return
    _report(reports, 0)
    listener.start()
    while child.poll() is None and listener.is_alive() and not orphaned():
        listener.join(_POLL_S)
    abandoned = request == [b""] or orphaned()
    code = _end_tree(child)
    if abandoned and scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    if code is not None:
        _report(reports, code)


def _die_with_keeper() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, 9, 0, 0, 0)


def _report(pipe: int, number: int | None) -> None:
    with contextlib.suppress(OSError):
        os.write(pipe, f"{number}\n".encode())


if sys.platform == "win32":
    import msvcrt

    def _end_tree(child: "subprocess.Popen[bytes]") -> int | None:
        """The child's exit code, unless it is killed here. Its descendants end with the job."""
        code = child.poll()
        child.kill()
        child.wait()
        return code

    def _join_job() -> None:
        """Put this process, and so all that it starts, in a job that Windows kills when it ends."""
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        # JOBOBJECT_EXTENDED_LIMIT_INFORMATION (class 9) on 64 bits; its fifth word holds the flags.
        limits = (ctypes.c_uint32 * 36)()
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        if not (
            kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
            and kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
        ):
            raise ctypes.WinError(ctypes.get_last_error())

    def main(requests: int, reports: int, scratch: str, command: list[str]) -> None:
        """Keep the command in a job object."""
        _join_job()
        requests, reports = msvcrt.open_osfhandle(requests, os.O_RDONLY), msvcrt.open_osfhandle(reports, 0)
        keep(requests, reports, scratch, command, orphaned=lambda: False)

else:

    def _end_tree(child: "subprocess.Popen[bytes]") -> int | None:
        """The child's exit code, unless it is killed here."""
        ended_by_itself = child.poll() is not None
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
        code = child.wait()
        _end_orphans()
        # A process that is already on its way out keeps its own code.
        return code if ended_by_itself or code != -signal.SIGKILL else None

    def _adopt_orphans() -> None:
        """Descendants whose parent dies become this process's children, even after `setsid`."""
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def _end_orphans() -> None:
        """Each child that is killed hands its own children up, until none is left."""
        with contextlib.suppress(ChildProcessError):
            while True:
                if os.waitpid(-1, os.WNOHANG)[0] == 0:
                    for pid in _children():
                        with contextlib.suppress(OSError):
                            os.kill(pid, signal.SIGKILL)
                    time.sleep(_POLL_S / 4)

    def _children() -> list[int]:
        found = []
        for status in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError, IndexError):
                if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(status.parent.name))
        return found

    def main(requests: int, reports: int, scratch: str, command: list[str]) -> None:
        """Keep the command under two keepers, either of which finishes the job if the other is killed.

        Ray kills a worker's direct children as the worker exits, so one alone would die too early.
        """
        owner, outer = os.getppid(), os.getpid()
        _adopt_orphans()
        inner = os.fork()
        if inner == 0:
            os.setsid()
            _adopt_orphans()
            keep(requests, reports, scratch, command, orphaned=lambda: os.getppid() != outer)
            return
        # The pipe alone won't tell of the owner's death if a process that it forked holds the other end.
        while os.waitpid(inner, os.WNOHANG)[0] == 0:
            if os.getppid() != owner:
                return
            time.sleep(_POLL_S)
        _end_orphans()


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3], sys.argv[4:])
    os._exit(0)
