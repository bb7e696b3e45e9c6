"""`farm serve`: keeps the actors alive and takes jobs until it is told to stop."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import cast

from farm.core.sandbox import trial
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.results.lock import FolderLock
from farm.engine.results.store import Store
from farm.operations.portal.app import standing_app
from farm.operations.portal.server import ControlServer
from farm.operations.portal.standing import StandingFarm
from farm.operations.service.database import Database
from farm.operations.service.entries import score_anew
from farm.operations.service.intake import FarmSettings
from farm.operations.service.jobs import JobStore
from farm_actors.cluster.signals import stop_on_signal
from farm_actors.cluster.start import is_local
from farm_actors.launch.one_off import Options, warm_cluster

_log = logging.getLogger("farm")
# How long a finished job's series stay on /metrics.
_EXPIRE_AFTER_S = 900.0


def serve_until_stopped(
    settings: FarmSettings, database: Database, server: ControlServer, options: Options, token: str | None
) -> None:
    """Jobs that are unfinished at the end resume at the next start with the same database."""
    state = database.folder
    lock = FolderLock(Store(state), "another standing farm is using this folder")
    lock.acquire()
    store = JobStore(database)
    score_anew(store)
    with stop_on_signal() as stop, warm_cluster(options.address, stop, token=token):
        from farm_actors.launch.job_launcher import JobLauncher
        from farm_actors.launch.supervisor import Listening, Supervisor

        listening = Listening(options.metrics_host, options.metrics_port, _EXPIRE_AFTER_S)
        drained = [row["node"] for row in database.query("SELECT node FROM drained")]
        with Supervisor(
            cast("Sequence[SimulatorSpec]", settings.simulators), listening, drained
        ) as supervisor:
            supervisor.patience_s = 2.0
            launcher = JobLauncher(store, settings, supervisor)
            farm = StandingFarm(settings, store, launcher)
            with server.serving(partial(standing_app, farm, server.token)):
                _log.info(
                    "Taking jobs at %s on simulator %s; kept in %s",
                    server.url,
                    " + ".join(spec.label for spec in settings.simulators),
                    state,
                )
                _log.info("Live page: %s (metrics at %smetrics)", supervisor.page_url, supervisor.page_url)
                if settings.sandbox and is_local() and not trial.has_cgroup():
                    _log.warning("%s %s", trial.WITHOUT_CGROUP, trial.FOR_A_CGROUP)
                while not stop.wait(0.25):
                    launcher.tend()
                    farm.tend()
                launcher.stop_all()
                supervisor.let_pages_look()
    lock.release()
