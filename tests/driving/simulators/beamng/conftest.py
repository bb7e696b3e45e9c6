import contextlib
import itertools

import psutil
import pytest

from farm.driving.simulators.runner import SimulatorRunner
from tests.driving.simulators.beamng.stand_in.home import Home


@pytest.fixture(scope="session")
def bytecode_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture
def install(tmp_path, bytecode_cache):
    """Installs stand-ins. No test may leave one running."""
    homes, numbers = [], itertools.count()

    def make(*faults, **settings):
        home = Home(tmp_path / f"node{next(numbers)}", bytecode_cache, *faults, **settings)
        homes.append(home)
        return home

    yield make
    survivors = [pid for home in homes for pid in home.survivors()]
    for pid in survivors:
        with contextlib.suppress(psutil.Error):
            psutil.Process(pid).kill()
    assert not survivors


@pytest.fixture
def runner(install):
    """Makes runners, and closes them before `install` looks for survivors."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(SimulatorRunner(*arguments)))
