import contextlib
import itertools
import sys
import tomllib

import psutil
import pytest

from farm.driving.simulators.registry import installed_simulators
from farm.driving.simulators.runner import SimulatorRunner
from tests.conftest import missing
from tests.driving.simulators.beamng.environments import TESTED, is_installed
from tests.driving.simulators.beamng.stand_in.home import Home
from tests.support.manual import blocks


@pytest.fixture(scope="session")
def bytecode_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture(params=TESTED)
def release(request):
    """Each release of BeamNG.tech that is tested: 0.26 and the newest, or those in FARM_TEST_BEAMNG."""
    return request.param


@pytest.fixture
def install(tmp_path, bytecode_cache):
    """Installs stand-ins. No test may leave one running."""
    homes, numbers = [], itertools.count()

    def make(*faults, with_beamngpy=True, **settings):
        if with_beamngpy and "release" in settings and not is_installed(settings["release"]):
            missing(f"the beamngpy of {settings['release']} is not installed; `make test-beamng` does that")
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


@pytest.fixture
def install_package(tmp_path, monkeypatch):
    """Installs one module with its simulators' entry points, as pip would."""
    modules = []

    def make(module, source, entry_points):
        metadata = tmp_path / "site" / f"{module}-1.dist-info"
        metadata.mkdir(parents=True)
        (metadata / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
        lines = [f"{name} = {value}" for name, value in entry_points.items()]
        (metadata / "entry_points.txt").write_text("\n".join(["[sdc_farm.simulators]", *lines]))
        (metadata.parent / f"{module}.py").write_text(source)
        monkeypatch.syspath_prepend(metadata.parent)
        modules.append(module)
        installed_simulators.cache_clear()

    yield make
    installed_simulators.cache_clear()
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture
def manuals_package(install_package):
    """The kind of the installed simulator in the manual."""
    project = tomllib.loads(blocks("add-a-simulator.md", "toml")[0])["project"]
    source = blocks("add-a-simulator.md", "python")[1]
    install_package("cart", source, project["entry-points"]["sdc_farm.simulators"])
    return "cart"


@pytest.fixture
def manuals_class(tmp_path):
    """`FILE.py:CLASS` of the bare class in the manual."""
    (tmp_path / "reckless.py").write_text(blocks("add-a-simulator.md", "python")[0])
    return f"{tmp_path / 'reckless.py'}:Reckless"
