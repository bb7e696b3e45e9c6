import subprocess

import pytest

from farm.core.errors import InputError
from farm.java.jvm.jdk import find_jdk
from tests.conftest import missing
from tests.java.samples import HELPER, SUBJECT


@pytest.fixture(scope="session")
def jdk(program):
    program("javac")
    program("mvn")
    return find_jdk()


@pytest.fixture(scope="session")
def jdk8(jdk):
    try:
        return find_jdk(8)
    except InputError:
        return missing("JDK 8 is not installed")


@pytest.fixture(scope="session")
def classes(jdk, tmp_path_factory):
    """A folder whose `subject` has org.example.Counter, and whose `helper` has org.help.Three."""
    folder = tmp_path_factory.mktemp("java")
    for name, file, source in (("subject", "Counter.java", SUBJECT), ("helper", "Three.java", HELPER)):
        (folder / file).write_text(source)
        (folder / name).mkdir()
        options = ["-J-XX:TieredStopAtLevel=1", "-nowarn", "-source", "8", "-target", "8"]
        subprocess.run([jdk.home / "bin" / "javac", *options, "-d", folder / name, folder / file], check=True)
    return folder
