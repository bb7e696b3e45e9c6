"""An object in another Python: its values, its errors and its end."""

import sys
import zipfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest

from farm import Camera
from farm.core.errors import InputError, SimulatorFault
from farm.core.interpreters.installer import resolve
from farm.core.interpreters.packages import python_with
from farm.core.interpreters.remote import RemoteError, RemoteObject

SERVED = """
    import os, sys, time
    import farm

    class Served:
        def __init__(self, name): self.name = name
        def echo(self, value): print("noise"); return value
        def refuse(self): raise farm.InputError("no such road")
        def divide(self): return 1 / 0
        def hang(self): time.sleep(600)
        def crash(self): os._exit(3)
"""


@pytest.fixture
def serve(write):
    variables = {"PYTHONPATH": str(write({"served.py": SERVED}))}
    with ExitStack() as stack:
        yield lambda python=sys.executable: stack.enter_context(
            closing(RemoteObject(python, "served:Served", "Ada", label="It", seconds=60, variables=variables))
        )


def test_oldest_python_gets_the_farms_types_and_returns_its_errors(serve):
    served = serve(min(Path.home().glob(".pyenv/versions/3.[7-9].*/bin/python"), default=sys.executable))

    assert served.call("name") == "Ada"
    assert served.call("echo", (Camera(width=8), np.float32(0.5))) == (Camera(width=8), 0.5)
    with pytest.raises(InputError, match=r"^no such road$"):
        served.call("refuse")
    with pytest.raises(RemoteError, match=r"It raised ZeroDivisionError(.|\n)*served\.py"):
        served.call("divide")
    assert served.call("echo", 1) == 1


def test_array_keeps_its_shape_and_type(serve):
    picture = np.arange(600_000).astype(np.uint8).reshape(400, 500, 3)[:, ::-1]

    np.testing.assert_array_equal(serve().call("echo", picture), picture, strict=True)


@pytest.mark.parametrize(
    ("method", "seconds", "fault"), [("hang", 0.1, "no answer within 0.1 s"), ("crash", 60, "with code 3")]
)
def test_hang_or_crash_is_a_fault_and_leaves_no_process(serve, method, seconds, fault):
    served = serve()

    with pytest.raises(SimulatorFault, match=fault):
        served.call(method, seconds=seconds)
    assert not served.process.is_running()
    with pytest.raises(SimulatorFault):
        served.call("name")


def test_wrapper_script_may_print_but_must_start_a_python(serve, write):
    folder = write(
        {"good": f'#!/bin/sh\necho Welcome\nexec {sys.executable} "$@"', "bad": "#!/bin/sh\nexit 2"}
    )
    for name in ("good", "bad"):
        (folder / name).chmod(0o755)

    assert serve(folder / "good").call("name") == "Ada"
    with pytest.raises(InputError, match=r"exited with code 2\. Name Python 3\.7"):
        serve(folder / "bad")


def write_wheel(path, source, metadata=""):
    with zipfile.ZipFile(path, "w") as files:
        files.writestr("extra.py", source)
        files.writestr(
            "extra-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: extra\nVersion: 1\n{metadata}"
        )
        files.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        files.writestr("extra-1.dist-info/RECORD", "")


def test_pip_adds_packages_to_the_farms_own_once_for_each_build_of_them(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    wheel = tmp_path / "extra-1-py3-none-any.whl"
    lines = ["--no-index", str(wheel)]

    for answer in (41, 42):
        write_wheel(wheel, f"import numpy\nclass Extra: answer = {answer}")
        python = python_with(lines)
    wheel.unlink()

    assert python_with(lines) == python
    with closing(RemoteObject(python, "extra:Extra", label="It", seconds=60)) as extra:
        assert extra.call("answer") == 42


def test_pips_own_settings_apply_and_the_farms_packages_are_not_installed_again(tmp_path, monkeypatch):
    write_wheel(tmp_path / "extra-1-py3-none-any.whl", "", "Requires-Dist: numpy\n")
    (tmp_path / "pip.conf").write_text(f"[global]\nno-index = true\n[install]\nfind_links = {tmp_path}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)

    assert resolve(["extra", "scipy"], sandboxed=False) == ["extra==1"]
    with pytest.raises(InputError, match=r"(?s)could not be installed.*extra>=2"):
        resolve(["extra>=2"], sandboxed=False)


def test_a_wrong_hash_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    write_wheel(tmp_path / "extra-1-py3-none-any.whl", "")

    with pytest.raises(InputError, match="Hash mismatch"):
        python_with(["--no-index", f"--find-links {tmp_path}", f"extra==1 --hash=sha256:{'0' * 64}"])
