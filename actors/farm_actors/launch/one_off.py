"""One campaign on a farm of its own: what `farm run` and `farm.run` do."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from farm.core.errors import FarmError
from farm.driving.campaign.campaign import Campaign
from farm.driving.results.source import keep_source
from farm.engine.planning.plan import Plan
from farm.engine.results.layout import MANIFEST, QUESTION
from farm.engine.results.store import Store
from farm.operations.monitoring import discovery
from farm.operations.portal.server import ControlServer
from farm_actors.cluster.signals import StopRequest, stop_on_signal
from farm_actors.cluster.start import connect, prepare_local_start

if TYPE_CHECKING:
    from farm_actors.launch.supervisor import Supervisor

_log = logging.getLogger("farm")
_LINGER_S = 20.0
_USUAL_LOADING_S = 3.0


@dataclass(frozen=True)
class Options:
    """Where a farm runs and serves. `/metrics` stays up for `linger_s` after; by default, until a scrape."""

    address: str | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = None
    linger_s: float | None = None


class Observer(Protocol):
    """Whoever watches the campaign."""

    def waiting(self) -> None:
        """Ray is up, and this process has little to do until the job ends."""

    def started(self, page_url: str) -> None:
        """The actors are up."""

    def progress(self, job: str) -> AbstractContextManager[Callable[[dict[str, Any]], None]]:
        """Give a function that takes the farm's status, for as long as the job runs."""

    def ended(self, complete: bool) -> None:
        """The results are written."""


def run_campaign(plan: Plan, options: Options, observer: Observer) -> int | None:
    """Run a plan on a farm of its own. Returns the number of the signal that stopped it, if one did."""
    simulators = plan.campaign.simulators() if isinstance(plan.campaign, Campaign) else []
    with stop_on_signal() as stop, warm_cluster(options.address, stop, observer.waiting):
        from farm_actors.jobs.driver import Job
        from farm_actors.launch.executors import run_job
        from farm_actors.launch.supervisor import Listening, Supervisor

        if stop.is_set():
            return stop.signal_number
        listening = Listening(options.metrics_host, options.metrics_port)
        job_id = plan.manifest["id"][:8]
        with (
            Supervisor(simulators, listening) as supervisor,
            _control_port(supervisor, job_id, plan.location),
        ):
            observer.started(supervisor.page_url)
            with observer.progress(job_id) as show, _hurry_unless_done(supervisor, stop):
                pools = plan.track.hosting.pools_of(plan.campaign, simulators)
                try:
                    end = run_job(
                        Job(job_id, supervisor.id, supervisor.reach, plan, pools),
                        stop,
                        _keeping_source(plan, show),
                    )
                except Exception as error:
                    supervisor.show_ending(job_id, "failed", str(error))
                    raise
            ended_at = time.monotonic()
            observer.ended(complete=end == "done")
            supervisor.show_ending(job_id, end)
            if end != "done":
                return stop.signal_number
            with suppress(FarmError):
                _linger(supervisor, options, ended_at, stop)
    return None


@contextmanager
def warm_cluster(
    address: str | None, stop: StopRequest, connected: Callable[[], None] = lambda: None, **settings: Any
) -> Iterator[None]:
    """Connect, and meanwhile compile the kernels once, so that every worker finds them in the cache."""
    forks = prepare_local_start() if address is None else None
    wait = forks.wait_until_loaded if forks else _compile_here()
    with connect(address, **settings):
        connected()
        if not wait(_USUAL_LOADING_S):
            _log.warning("Compiling the simulator and the rules; this happens once after an install.")
        while not stop.is_set() and not wait(0.2):
            pass
        yield


def _keeping_source(plan: Plan, show: Callable[[Any], None]) -> Callable[[Any], None]:
    """Also keeps a driving campaign's files with its results, as soon as the job has made the folder."""
    store, is_due = Store(plan.location), True

    def keep_and_show(status: Any) -> None:
        nonlocal is_due
        if is_due and isinstance(plan.campaign, Campaign) and store.exists(MANIFEST):
            is_due = False
            try:
                # A command's further rounds lie inside its own folder, and would each copy the agent.
                if not (store.path and (store.path.parent / QUESTION).exists()):
                    keep_source(store, plan.campaign, plan.finished_tools)
            except (OSError, FarmError) as error:
                _log.warning("The campaign's files could not be kept with its results: %s", error)
        show(status)

    return keep_and_show


def _control_port(supervisor: "Supervisor", job: str, location: str) -> AbstractContextManager[None]:
    """On loopback, with a token that only this user's directory of farms has."""
    server = ControlServer("127.0.0.1", 0, secrets.token_hex(32))

    def make_app() -> Any:
        from farm.operations.portal.app import one_job_app

        return one_job_app(supervisor, job, server.token)

    return server.serving(make_app, location)


def _compile_here() -> Callable[[float], bool]:
    """Begin to compile in a thread. Returns a function that waits a while, and says whether it has ended."""

    def compile_all() -> None:
        from farm.driving.simulators.warm_up import warm_up

        warm_up()

    def wait(timeout_s: float) -> bool:
        compiling.join(timeout_s)
        return not compiling.is_alive()

    compiling = threading.Thread(target=compile_all, daemon=True)
    compiling.start()
    return wait


@contextmanager
def _hurry_unless_done(supervisor: "Supervisor", stop: StopRequest) -> Iterator[None]:
    """Simulators that are in mid-drive won't shut down soon, so they aren't waited for."""
    patience_s, supervisor.patience_s = supervisor.patience_s, 0.5
    yield
    if not stop.is_set():
        supervisor.patience_s = patience_s


def _linger(supervisor: "Supervisor", options: Options, ended_at: float, stop: StopRequest) -> None:
    """A short campaign can end between two scrapes, and Prometheus would never see its final values."""
    if options.linger_s is not None:
        stop.wait(options.linger_s)
        return
    if options.metrics_port is None and supervisor.scrape_age_s() is None and not discovery.is_followed():
        return
    _log.info("Waiting up to %g s for a last scrape of /metrics.", _LINGER_S)
    while (since_end_s := time.monotonic() - ended_at) < _LINGER_S and not stop.wait(0.25):
        age_s = supervisor.scrape_age_s()
        if age_s is not None and age_s < since_end_s:
            stop.wait(1.0)  # For that answer to arrive whole.
            return
