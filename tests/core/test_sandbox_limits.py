"""The sandbox's limits, under the real kernel. Each load is four times its small limit, and soon ends."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from farm.core.sandbox import cgroups, trial
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.tree import Sandbox, SandboxedTree

SMALL = Limits(memory_bytes=60_000_000, disk_bytes=8_000_000, processes=16)
PROCESSES = "for _ in range(64): os.fork() or (time.sleep(5), os._exit(0))"
FILLING = "for n in range(32): open(f'{}/{{n}}', 'wb').write(bytes(10**6))"
SPINNING = """
os.sched_setaffinity(0, range(os.cpu_count()))
for _ in range(4):
    if not os.fork():
        time.sleep(0.2)
        end = time.monotonic() + 4
        while time.monotonic() < end: pass
        print(len(os.sched_getaffinity(0)), time.process_time(), flush=True)
        os._exit(0)
for _ in range(4): os.wait()
"""


@pytest.fixture(autouse=True)
def bubblewrap(program):
    program("bwrap")


@pytest.fixture
def cgroup():
    """Sandboxes get cgroups, which are children of this process's."""
    if not cgroups.homes():
        pytest.skip("this process has no cgroup to divide")


@pytest.fixture(params=["cgroup", "no cgroup"])
def has_cgroup(request, monkeypatch):
    if request.param == "cgroup":
        request.getfixturevalue("cgroup")
    else:
        monkeypatch.setattr(cgroups, "homes", dict)
    return request.param == "cgroup"


def started(code, limits=SMALL, **options):
    command = [sys.executable, "-I", "-S", "-c", f"import os, time\n{code}"]
    sandbox = Sandbox(limits=limits, **options)
    return SandboxedTree(command, sandbox, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def outcome(*arguments, **options):
    """How it ended, and what it printed."""
    with started(*arguments, **options) as tree, tree.stdout as printed:
        said = printed.read().decode()
        tree.wait()
        tree.limit_met(said)
    return tree.ending, said


@pytest.mark.parametrize(
    ("code", "limit"),
    [
        ("held = b'x' * 240_000_000", "memory limit of 60 MB"),
        ("os.fork(), os.fork(), os.fork(); held = b'x' * 30_000_000", "memory limit of 60 MB"),
        (PROCESSES, "process limit of 16"),
        (FILLING.format("/tmp"), "disk limit of 8 MB"),
        (FILLING.format("/dev/shm"), "disk limit of 8 MB"),
        (FILLING.format("/out"), "disk limit of 8 MB"),
    ],
    ids=["memory", "memory of several", "processes", "tmp", "shm", "folder"],
)
def test_four_times_a_limit_ends_the_sandbox_with_the_limits_name(has_cgroup, tmp_path, code, limit):
    ending, _ = outcome(f"{code}\ntime.sleep(5)", writable={"/out": tmp_path})

    assert f"was stopped at its {limit}" in ending


def test_files_in_tmp_count_as_memory(has_cgroup):
    code = "open('/tmp/a', 'wb').writelines([bytes(10**6)] * 100); time.sleep(5)"

    assert "memory limit" in outcome(code, SMALL._replace(disk_bytes=10**9))[0]


@pytest.mark.parametrize(
    ("code", "refusal"),
    [
        (FILLING.format("/tmp"), "No space left"),
        ("open('/out/a', 'wb').write(bytes(32 * 10**6))", "File too large"),
        ("held = bytearray(700_000_000)", "MemoryError"),
        (PROCESSES, "Resource temporarily unavailable"),
    ],
    ids=["tmp", "file", "memory", "processes"],
)
def test_the_kernel_holds_it_though_nobody_looks(has_cgroup, monkeypatch, tmp_path, code, refusal):
    monkeypatch.setattr(SandboxedTree, "_look", lambda *arguments, **options: None)
    if code == PROCESSES and not has_cgroup and os.geteuid() == 0:
        refusal = "survived"  # Root is exempt from that resource limit, so its processes are only counted.

    ending, said = outcome(f"{code}\nprint('survived')", writable={"/out": tmp_path})

    assert refusal in said or (has_cgroup and refusal == "MemoryError" and ending == "exited with code 137")


def test_four_busy_processes_are_held_to_one_core(has_cgroup, capsys):
    ending, said = outcome(SPINNING)

    cores, seconds = zip(*(map(float, line.split()) for line in said.splitlines()), strict=True)
    assert ending == "exited with code 0"
    assert sum(seconds) < 4.6 if has_cgroup else cores == (1, 1, 1, 1)
    assert "held to its CPU limit of 1 core" in capsys.readouterr().err


def test_a_jobs_sandboxes_share_a_cgroup_and_leave_none(cgroup):
    def folders():
        return set(cgroups.homes()["cpu"].glob(f"sdc-farm-sandboxes/*/{os.getpid()}-*"))

    earlier = folders()  # An agent's sandbox is kept from test to test.
    trees = [started("print(flush=True); time.sleep(5)", job=job) for job in "aab"]
    assert all(tree.stdout.readline() for tree in trees)
    members = folders() - earlier
    assert all((folder / "cgroup.procs").read_text() for folder in members)
    for tree in trees:
        tree.close()
        tree.stdout.close()

    assert (len(members), len({folder.parent for folder in members}), folders()) == (3, 2, earlier)


def test_calls_that_no_generator_needs_are_denied_and_threads_work():
    code = """
import ctypes, socket, threading
libc = ctypes.CDLL(None, use_errno=True)
print(libc.unshare(0x10000000), libc.memfd_create(b"a", 0), libc.shmget(0, 4096, 0o1600), ctypes.get_errno())
print(libc.socket(socket.AF_ALG, socket.SOCK_SEQPACKET, 0), ctypes.get_errno())
threading.Thread(target=print, args=[os.getuid(), *open("/proc/self/status")]).start()
"""
    denied, family, status = outcome(code)[1].split("\n", 2)

    assert (denied, family, status.split()[0]) == ("-1 -1 -1 38", "-1 97", str(os.getuid()))
    assert "CapEff:\t0000000000000000" in status and "Seccomp:\t2" in status


def test_a_machine_that_bars_namespaces_gets_the_command_that_mends_it(write, monkeypatch):
    said = "bwrap: setting up uid map: Permission denied"
    files = {
        "bwrap": f"#!/bin/sh\necho {said} >&2; exit 1",
        "kernel/apparmor_restrict_unprivileged_userns": "1",
    }
    (write(files) / "bwrap").chmod(0o755)
    assert trial.why_no_sandbox() is None
    monkeypatch.setenv("PATH", str(write({})), prepend=os.pathsep)
    monkeypatch.setattr(trial, "_SETTINGS", write({}))

    cause = trial.why_no_sandbox()

    _, _, profile, *rest = trial.remedy(cause).split()
    assert said in cause and "apparmor_parser" in rest
    assert "userns," in Path(profile).read_text()
