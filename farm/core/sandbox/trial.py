"""Tries a real sandbox on this machine, and says what would mend it."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from farm.core.errors import FarmError
from farm.core.sandbox import cgroups
from farm.core.sandbox.tree import Sandbox, SandboxedTree

_PROFILE = Path(__file__).with_name("bwrap.apparmor")
_INSTALL = "sudo apt install bubblewrap libseccomp2 mount util-linux"
# A setting of the kernel, the value at which it bars a user's namespaces, and the command that lifts that.
_BARS = (
    ("user/max_user_namespaces", "0", "sudo sysctl user.max_user_namespaces=10000"),
    ("kernel/unprivileged_userns_clone", "0", "sudo sysctl kernel.unprivileged_userns_clone=1"),
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        f"sudo cp {_PROFILE} /etc/apparmor.d/bwrap && sudo apparmor_parser --replace /etc/apparmor.d/bwrap",
    ),
)
_SETTINGS = Path("/proc/sys")

WITHOUT_CGROUP = (
    "The farm has no cgroup to divide, so a sandbox's processes are limited one by one, their sum is only "
    "measured, and jobs don't get equal shares of the CPUs."
)
FOR_A_CGROUP = (
    "Give the unit of `farm serve` or `farm node` the line Delegate=yes, or put in front of the command: "
    "sudo systemd-run --pty --same-dir --uid=$USER --property=Delegate=yes"
)


def why_no_sandbox() -> str | None:
    """Why this machine can't run Python in a sandbox, or None if it can."""
    if sys.platform != "linux":
        return "This machine has no sandbox, which needs Linux."
    command = [sys.executable, "-I", "-S", "-c", ""]
    try:
        with SandboxedTree(command, Sandbox(), stderr=subprocess.PIPE) as tree:
            assert tree.stderr
            with tree.stderr as stream:
                said = stream.read().decode(errors="replace").strip()
            tree.wait()
    except FarmError as error:
        return str(error)
    except OSError as error:
        return f"This machine has no sandbox: {error}."
    return None if tree.returncode == 0 else f"This machine has no sandbox: {said.rstrip('.')}."


def remedy(cause: str) -> str:
    """What to do about the answer of `why_no_sandbox`."""
    if sys.platform != "linux":
        return "Run authors' jobs on Linux."
    if "is not installed" in cause or not shutil.which("bwrap"):
        return _INSTALL
    for setting, barring, command in _BARS:
        with suppress(OSError):
            if (_SETTINGS / setting).read_text().strip() == barring:
                return command
    return (
        "Allow user namespaces. A container also needs seccomp and AppArmor unconfined, and /proc unmasked."
    )


def has_cgroup() -> bool:
    """Whether sandboxes that this process starts get cgroups."""
    return sys.platform == "linux" and bool(cgroups.homes())
