"""Checks of one node, from its files to a launch."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from farm.core.errors import FarmError, InputError
from farm.driving.simulators.base import Slot
from farm.driving.simulators.beamng import installation
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis, failure
from farm.driving.simulators.beamng.gpus import nvidia_gpus
from farm.driving.simulators.beamng.ports import PortLease
from farm.driving.simulators.beamng.releases import OPEN_PORT, Release
from farm.driving.simulators.beamng.spec import BeamngSpec, on_node
from farm.driving.simulators.beamng.user_folder import Seed, find_key
from farm.driving.simulators.beamng.versions import ReleasePair

DEFAULTS = BeamngSpec.model_validate({})

_LOW_DISK_BYTES = 5 * 2**30
# An attached instance is up already, or it isn't: no need to wait as long as for a launch.
_ATTACH_PATIENCE_S = 10.0
_VULKAN_DRIVERS = ("/etc/vulkan/icd.d", "/usr/share/vulkan/icd.d", "/usr/local/share/vulkan/icd.d")


def has_home(spec: BeamngSpec, node: str) -> bool:
    """Whether anything says where BeamNG.tech is on this node."""
    return bool(on_node(spec.home, node) or os.environ.get("BNG_HOME"))


def examine(spec: BeamngSpec, node: str, drive: bool) -> Iterator[Diagnosis]:
    """Check this node. An instance is started only if nothing that it needs is missing."""
    needs = []
    if not spec.attach:
        binary = _attempt("binary", lambda: str(installation.find_binary(installation.find_home(spec, node))))
        needs += [binary, _user_folder(spec, node), _attempt("ports", _free_port)]
        yield from needs
        if binary.status == "fail":
            return
    try:
        pair = ReleasePair(spec, node)
        settled = spec.on_release(pair.release)
    except FarmError as error:
        yield failure("version", error)
        return
    release = pair.release
    yield Diagnosis(
        "beamngpy", "ok", f"Version {pair.beamngpy}, in {pair.python or 'the Python of the farm'}."
    )
    detail = (
        f"beamngpy {pair.beamngpy} goes with BeamNG.tech {release.name}; the launch checks that this is it."
    )
    yield Diagnosis("version", "ok", detail)
    if release.listens_everywhere:
        yield Diagnosis("network", "warn", *failure("network", InputError(OPEN_PORT))[2:])
    if not spec.attach:
        licence = _attempt("licence", lambda: str(find_key(spec, release, node)))
        yield from (licence, _graphics(spec), *_display(spec, release))
        if licence.status == "fail" and release.key_in == "user folder":
            return
        needs.append(_attempt("level", lambda: _level(settled, release, node)))
        yield needs[-1]
    if all(need.status != "fail" for need in needs):
        for number in range(len(spec.attach) or 1):
            yield from _try_instance(spec, Slot(number, node), drive)


def _attempt(check: str, describe: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(check, "ok", describe())
    except FarmError as error:
        return failure(check, error)


def _free_port() -> str:
    lease = PortLease()
    lease.release()
    return f"The next instance gets port {lease.port}."


def _user_folder(spec: BeamngSpec, node: str) -> Diagnosis:
    try:
        folder = installation.make_user_folder(spec, node)
    except InputError as error:
        return failure("user folder", error)
    folder.rmdir()
    free = shutil.disk_usage(folder.parent).free
    detail = f"Made in {folder.parent}, which has {free / 2**30:.0f} GB free."
    if free < _LOW_DISK_BYTES:
        return Diagnosis("user folder", "warn", detail, "Each holds caches; set user_dir to a larger disk.")
    return Diagnosis("user folder", "ok", detail)


def _level(spec: BeamngSpec, release: Release, node: str) -> str:
    Seed(spec, release, node)
    return str(installation.find_level(spec, node) or spec.level_name)


def _display(spec: BeamngSpec, release: Release) -> Iterator[Diagnosis]:
    if not release.headless and sys.platform == "linux" and not (os.environ | spec.env).get("DISPLAY"):
        detail = f"There is no display, and BeamNG.tech {release.name} has no documented headless mode."
        yield Diagnosis("display", "warn", detail, "Start an X server, and name it as DISPLAY in env.")


def _graphics(spec: BeamngSpec) -> Diagnosis:
    """Look for a GPU. Finding none only warns, because no search finds every GPU: the launch decides."""
    if not spec.gpu:
        return Diagnosis("gpu", "ok", "None is needed with gpu: false. Agents get no camera.")
    gpus = nvidia_gpus() or [device.name for device in Path("/dev/dri").glob("renderD*")]
    if not gpus:
        return Diagnosis("gpu", "warn", "No GPU was found.", "Install its driver, or set gpu: false.")
    detail = ", ".join(gpus)
    if sys.platform == "linux" and not _has_vulkan_driver():
        advice = "Install it; in a container, set NVIDIA_DRIVER_CAPABILITIES=all."
        return Diagnosis("gpu", "warn", f"{detail}, but no Vulkan driver was found.", advice)
    # BeamNG.tech is told its GPU's name, which singles one out only where the names differ.
    is_ambiguous = len(gpus) > 1 and (
        len(set(gpus)) < len(gpus) or not nvidia_gpus() or "GPU" not in spec.resources()
    )
    if is_ambiguous and not any("{gpu}" in text for text in (*spec.args, *spec.env.values())):
        advice = "Pass {gpu} to your driver's device selector in env or args, or run one container per GPU."
        return Diagnosis("gpu", "warn", f"{detail}. All instances may render on the first.", advice)
    return Diagnosis("gpu", "ok", detail)


def _has_vulkan_driver() -> bool:
    named = os.environ.get("VK_DRIVER_FILES") or os.environ.get("VK_ICD_FILENAMES")
    return bool(named) or any(any(Path(folder).glob("*.json")) for folder in _VULKAN_DRIVERS)


def _try_instance(spec: BeamngSpec, slot: Slot, drive: bool) -> Iterator[Diagnosis]:
    from farm.driving.simulators.beamng.doctor.trial import trial_drive
    from farm.driving.simulators.beamng.simulator import BeamngSimulator

    check = f"attach {spec.attach[slot.number]}" if spec.attach else "launch"
    if spec.attach:
        spec = spec.model_copy(update={"launch_timeout": min(spec.launch_timeout, _ATTACH_PATIENCE_S)})
    with closing(BeamngSimulator(spec, slot)) as simulator:
        started = time.monotonic()
        try:
            simulator.start()
        except FarmError as error:
            told = isinstance(error, InputError) or spec.attach
            advice = "See what the log says. If the machine is only slow, raise launch_timeout."
            yield failure(check, error, "" if told else advice)
            return
        yield Diagnosis(check, "ok", f"{simulator.version} answered in {time.monotonic() - started:.0f} s.")
        if drive:
            yield from trial_drive(simulator)
