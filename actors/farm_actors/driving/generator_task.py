"""The generator task: one attempt at one run."""

import faulthandler
import gc
import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
import traceback
from contextlib import ExitStack, closing, suppress
from importlib.resources import files
from itertools import dropwhile
from multiprocessing.connection import Client, Connection
from pathlib import Path

import psutil
import ray
from ray.exceptions import RayActorError, RayError

from farm.core.errors import BudgetExhausted, FarmError, InputError
from farm.core.processes.killing import adopt_orphans, kill_descendants
from farm.driving.campaign.paths import convert_tool, needed_by
from farm.driving.generators import recorded
from farm.driving.generators.launch import launch
from farm.driving.generators.link import SchedulerLink
from farm.driving.generators.overstay import attempt_ending, overstay
from farm.driving.generators.replay import ReplayLink, StoredTest
from farm.driving.generators.run import Run
from farm.driving.generators.sandboxed import launch_in_sandbox
from farm.driving.generators.stopwatch import Stopwatch
from farm.driving.generators.working_copy import keep_output_now
from farm.driving.scheduling.ledger import Ledger
from farm.engine.recovery.attempts import Ending, Lost
from farm.engine.results.runs import RunRecord
from farm.engine.scheduling.starting_runs import claim_memory, has_loaded
from farm_actors.cluster import nodes
from farm_actors.cluster.allotment import allotted_memory
from farm_actors.cluster.environment import restore_user_home
from farm_actors.cluster.signals import hear_sigterm
from farm_actors.driving.messages import OUTPUT_FILE, RunRequest, Worker, scratch_folder
from farm_actors.driving.output import Output

_WATCH_EVERY_S = 0.5
_FARM_FOLDER = f"{files('farm')}{os.sep}"
_MAX_ERROR = 20_000
_MAX_KEPT_FILE = 500 * 2**20


def _generate(request: RunRequest) -> Ending:
    restore_user_home()
    hear_sigterm()
    adopt_orphans()
    scratch = scratch_folder(request.scratch_name)
    scratch.mkdir(parents=True)
    try:
        if not claim_memory(scratch, request.expected_bytes, request.free_memory_share, allotted_memory):
            return "crowded"
        with Output(scratch / OUTPUT_FILE) as output, closing(_Attempt(request, scratch, output)) as attempt:
            return attempt.carry_out()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


# Recovery is by replay, so Ray's own retries are off.
generate = ray.remote(max_retries=0)(_generate)
generate_in_fresh_process = ray.remote(max_retries=0, max_calls=1)(_generate)


class _Attempt:
    def __init__(self, request: RunRequest, scratch: Path, output: Output) -> None:
        self._request, self._scratch, self._output = request, scratch, output
        self._node = nodes.own()
        tests, charged_s, generation_s, _ = request.stored
        remaining = Ledger(request.setup, tests, charged_s).remaining
        self._link = SchedulerLink(self._submit, time.monotonic, generation_s, remaining)
        self._replay = ReplayLink(self._link, request.setup, tests, self._fetch, request.restart_if_diverged)
        self._socket: Connection | None = None
        self._told_of_divergence = self._has_loaded = False
        self._stopwatch = Stopwatch()
        self._recorded, self._sent_changes, self._send_at = recorded.Recorded(), 0, 0.0
        self._thread = threading.get_ident()
        self._over = threading.Event()
        self._held = ExitStack()

    def carry_out(self) -> Ending:
        request = self._request
        worker = Worker(self._node.id, self._node.name, os.getpid(), psutil.Process().create_time())
        attempt_id, stored = request.attempt_id, request.stored
        salvaged = request.metrics.salvaged.remote(attempt_id, stored.steps) if stored.has_salvage else None
        if path := ray.get(
            request.scheduler.open_run.remote(attempt_id, request.setup, stored, worker, salvaged)
        ):
            self._socket = Client(path)
        faulthandler.enable(2)
        watchdog = threading.Thread(target=self._watch, daemon=True)
        watchdog.start()
        record = self._call_generator()
        self._over.set()
        watchdog.join()
        return self._wrap_up(self._verdict(record))

    def close(self) -> None:
        """Drop the actors' handles, even if the tool keeps `run`: Ray never ends a worker that has one."""
        self._link.hang_up()
        self._held.close()
        if self._socket:
            self._socket.close()
        del self._request
        gc.collect()

    def _call_generator(self) -> RunRecord:
        request = self._request
        run = Run(
            request.setup,
            request.seed,
            self._replay,
            self._make_dir,
            self._stopwatch,
            self._replay.history,
            self._recorded.add,
        )
        before, tempfile.tempdir = tempfile.tempdir, str(self._scratch)
        try:
            tool = convert_tool(request.tool, request.files.unpack(self._held))
            if request.sandboxed:
                launch_in_sandbox(tool, run, needed_by(tool), request.attempt_id.job)
            else:
                launch(tool, run)
        except BudgetExhausted:
            return RunRecord("done")
        except SystemExit as stop:
            return RunRecord("done") if stop.code in (0, None) else RunRecord("crashed", _traceback_of(stop))
        except BaseException as error:
            is_told = request.sandboxed and isinstance(error, FarmError)
            return RunRecord("crashed", _storable(str(error)) if is_told else _traceback_of(error))
        finally:
            tempfile.tempdir = before
        return RunRecord("done")

    def _verdict(self, record: RunRecord) -> Ending:
        record = record._replace(generation_s=self._link.generation_s + self._stopwatch.elapsed_s)
        return attempt_ending(record, self._link, self._replay)

    def _wrap_up(self, ending: Ending) -> Ending:
        kill_descendants()
        try:
            keep_output_now()
            self._send_files()
            self._send_recorded()
        except RayActorError:
            return "abandoned"
        except (RayError, OSError) as error:
            # Its replay drives nothing, and writes the files again.
            ending = Lost(f"Its files could not be kept: {getattr(error, 'cause', error)}")
        with suppress(RayError):
            self._send_output(final=True)
        return ending

    def _watch(self) -> None:
        """Stop a generator that overstays. Doing it from here keeps the stack, which shows where it hangs."""
        while not self._over.wait(_WATCH_EVERY_S):
            with suppress(RayError):
                self._send_output()
                if time.monotonic() > self._send_at:
                    self._send_recorded()
            record = overstay(self._request.setup, self._link, self._replay, self._stopwatch)
            if record:
                stack = "".join(
                    _users_part(traceback.extract_stack(sys._current_frames()[self._thread])).format()
                )
                error = f"Traceback (most recent call last):\n{stack}{record.error}"
                ending = self._wrap_up(self._verdict(record._replace(error=error)))
                with suppress(RayError):
                    ray.get(
                        self._request.scheduler.note_ending.remote(self._request.attempt_id.attempt, ending)
                    )
                shutil.rmtree(self._scratch, ignore_errors=True)
                os._exit(1)

    def _submit(self, roads: list[bytes | None], generation_s: float) -> bytes | None:
        if not self._has_loaded:
            self._has_loaded = True
            has_loaded(self._scratch)
        if self._replay.diverged and not self._told_of_divergence:
            self._told_of_divergence = True
            _answer_to(self._request.scheduler.note_divergence.remote(self._request.attempt_id.attempt))
        message = pickle.dumps((roads, generation_s))
        # A tool's own exception, as from an alarm, may leave half a message. Then Ray's calls take over.
        socket, self._socket = self._socket, None
        if not socket:
            return _answer_to(
                self._request.scheduler.submit.remote(self._request.attempt_id.attempt, message)
            )
        try:
            socket.send_bytes(message)
            answer = socket.recv_bytes()
        except (EOFError, ConnectionError):
            return None
        self._socket = socket
        return answer

    def _fetch(self, index: int) -> list[StoredTest]:
        call = self._request.metrics.stored.remote(self._request.attempt_id, index)
        return self._link.read(_answer_to(call))

    def _make_dir(self) -> Path:
        request = self._request
        is_here = request.own_folder and request.files.origin == self._node.id
        folder = Path(request.own_folder) if request.own_folder and is_here else self._scratch / "dir"
        # A restarted generator must find what it found the first time, and will write its files again.
        folder.mkdir(parents=True, exist_ok=True)
        for path in set(folder.iterdir()) - {folder / recorded.FOLDER}:
            shutil.rmtree(
                path, ignore_errors=True
            ) if path.is_dir() and not path.is_symlink() else path.unlink()
        return folder

    def _send_files(self) -> None:
        folder = self._scratch / "dir"
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if path.is_file() and path.stat().st_size > _MAX_KEPT_FILE:
                print(f"{name} is not kept: it has over {_MAX_KEPT_FILE // 2**20} MB.", file=sys.stderr)
            elif path.is_file():
                ray.get(
                    self._request.metrics.keep_file.remote(self._request.attempt_id, name, path.read_bytes())
                )

    def _send_recorded(self) -> None:
        if (changes := self._recorded.changes) > self._sent_changes:
            request, began = self._request, time.monotonic()
            name = f"{recorded.FOLDER}/{request.stored.steps:09d}.json"
            ray.get(request.metrics.keep_file.remote(request.attempt_id, name, self._recorded.tobytes()))
            # The file is written whole, so a large one is written less often.
            self._sent_changes, self._send_at = changes, began + 50 * (time.monotonic() - began)

    def _send_output(self, final: bool = False) -> None:
        if lines := self._output.new_lines(final):
            ray.get(
                self._request.metrics.log.remote(self._request.attempt_id, self._node.name, "info", lines)
            )


def _answer_to(call: ray.ObjectRef) -> bytes | None:
    try:
        # `ray.get` would lend the task's CPUs to others while it waits, at two more messages a test.
        return call.future().result()
    except RayError:
        return None


def _traceback_of(error: BaseException) -> str:
    if isinstance(error, InputError) and error.__suppress_context__ and not error.__cause__:
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack = _users_part(report.stack)
    return _storable("".join(report.format()))


def _storable(error: str) -> str:
    return error.strip()[-_MAX_ERROR:].encode(errors="backslashreplace").decode()


def _users_part(stack: traceback.StackSummary) -> traceback.StackSummary:
    """Without the frames of Ray and of the farm above the generator's."""
    called = max((n for n, frame in enumerate(stack) if frame.name == "_call_generator"), default=-1) + 1
    frames = list(dropwhile(lambda frame: frame.filename.startswith(_FARM_FOLDER), stack[called:]))
    return traceback.StackSummary.from_list(frames or stack[called:])
