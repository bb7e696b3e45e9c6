import os

import pytest

import farm
from tests.support.farms import stored_tests, write_campaign
from tests.support.hosts import bridged


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The tests of `write_campaign`'s campaign when nothing goes wrong, on one simulator."""
    folder = tmp_path_factory.mktemp("undisturbed")
    return stored_tests(
        farm.run(write_campaign(folder, seconds=0, instances=1), folder / "out", quiet=True).location
    )


@pytest.fixture
def hosts(program, tmp_path):
    """Four hosts on a bridge that nothing else can reach. Only the head and the laptop see `tmp_path`."""
    program("ip")
    if os.geteuid():
        pytest.skip("network namespaces need root")
    with bridged(["head", "one", "two", "laptop"], hidden={"one": tmp_path, "two": tmp_path}) as made:
        yield made
