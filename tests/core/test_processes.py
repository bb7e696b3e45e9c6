"""Process trees, with real processes. BeamNG's tests add the ways in which Ray kills an owner."""

import subprocess
import sys
import time

import psutil
import pytest

from farm.core.processes.killing import find_process, kill_tree
from farm.core.processes.tree import ProcessTree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and needs a subreaper")

# Prints the id of a grandchild that has left both its session and its parent.
DAEMON = """
import os, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        print(os.getpid(), flush=True)
        time.sleep(100)
    os._exit(0)
sys.exit(int(sys.stdin.readline() or time.sleep(100)))
"""
OWNER = """
import pathlib, sys, time
from farm.core.processes.tree import ProcessTree
tree = ProcessTree([sys.executable, "-c", sys.argv[1]], scratch=pathlib.Path(sys.argv[2]))
time.sleep(100)
"""


def python(source):
    return ProcessTree([sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def test_command_that_exits_takes_its_daemon_along_and_keeps_its_code():
    with python(DAEMON) as tree:
        daemon = psutil.Process(int(tree.stdout.readline()))
        tree.stdin.write(b"3\n")
        tree.stdin.flush()

        assert tree.wait(30)
        assert not daemon.is_running()
    assert (tree.returncode, tree.ending) == (3, "exited with code 3")


def test_command_past_its_deadline_is_killed_with_its_daemon_and_has_no_code():
    with python(DAEMON) as tree:
        daemon = psutil.Process(int(tree.stdout.readline()))

        assert not tree.wait(0.05)
    assert not daemon.is_running()
    assert (tree.returncode, tree.ending, tree.stdout.read()) == (None, "", b"")


def test_death_by_signal_is_told_from_being_killed_by_the_owner():
    with python("import os; os.kill(os.getpid(), 9)") as tree:
        tree.wait()

    assert tree.ending == "died of signal 9 (SIGKILL)"


def test_missing_command_raises_and_leaks_nothing(tmp_path):
    descriptors = psutil.Process().num_fds()

    with pytest.raises(FileNotFoundError, match="absent"):
        ProcessTree([tmp_path / "absent"])

    assert psutil.Process().num_fds() <= descriptors


def test_killed_owner_leaves_neither_processes_nor_its_scratch_folder(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with subprocess.Popen([sys.executable, "-c", OWNER, DAEMON, scratch], stdout=subprocess.PIPE) as owner:
        daemon = psutil.Process(int(owner.stdout.readline()))
        owner.kill()

    assert eventually(lambda: not daemon.is_running() and not scratch.exists())


def test_tree_is_killed_by_id_only_if_the_start_time_is_its_own():
    command = ["sh", "-c", "sleep 100 & echo $!; wait"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as shell:
        child = psutil.Process(int(shell.stdout.readline()))
        started_at = psutil.Process(shell.pid).create_time()

        kill_tree(shell.pid, started_at - 60)
        with pytest.raises(subprocess.TimeoutExpired):
            shell.wait(0.1)
        kill_tree(shell.pid, started_at)

    assert shell.returncode == -9
    assert eventually(lambda: not find_process(child.pid, child.create_time()))
