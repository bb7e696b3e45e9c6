import pytest

from farm.operations.monitoring.server import MonitorServer
from tests.operations.monitoring.pretend import PretendFarm


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def pretend():
    return PretendFarm()


@pytest.fixture
def server(pretend):
    server = MonitorServer(pretend.monitor, "127.0.0.1", 0)
    yield server
    server.close()
