"""The options of `simulator: {kind: beamng}`."""

import math
import re
import socket
import sys
from collections.abc import Collection
from contextlib import suppress
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self

from pydantic import ByteSize, Field, field_validator, model_validator

from farm.core.errors import FarmError, InputError
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.beamng.releases import (
    NEWEST,
    OPEN_PORT,
    RELEASES,
    Release,
    release_in,
    release_named,
    short_name,
)
from farm.driving.simulators.spec import Ability, SimulatorSpec
from farm.engine.campaign.identity import UNKNOWN, Identity
from farm.engine.campaign.section import Deadline

RESOURCE = "beamng"
"""The custom Ray resource that a node with BeamNG.tech advertises."""

# It only marks the node, so one unit is enough for a hundred instances.
_RESOURCE_SHARE = 0.01
# BeamNG's unit of `speed_factor`: this many simulated seconds per frame.
_SPEED_FACTOR_S = 0.05
# For importing beamngpy and for tidying up, which lie outside the launch's deadline.
_SLACK_S = 60.0
_RELEASE_PART, _FILES_PART = "simulator's release", "simulator's user folder"
_NAME = r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$"

PerNode = str | dict[str, str] | None
"""A path, or paths by node name with an optional `default`."""


class BeamngSpec(SimulatorSpec):
    """Where BeamNG.tech is, how many of it run, and how long each phase may take. See docs/beamng.md."""

    installed_paths: ClassVar[set[str]] = {"home", "python", "user_dir", "user_template", "level_dir"}
    operational: ClassVar[set[str]] = {
        *("attach", "per_gpu", "cpus", "headless", "recycle_after", "recycle_memory"),
        *("launch_timeout", "load_timeout", "drive_timeout", "reply_timeout", "close_timeout"),
    }

    kind: Literal["beamng"] = "beamng"
    release: str | None = None
    """`"0.26"`, or `"0.32"` to `"0.39"`; by default the installation's."""
    home: PerNode = None
    """The installation's folder; by default the node's `BNG_HOME`."""
    python: PerNode = None
    """The interpreter, or its environment, that has the release's beamngpy."""
    user_dir: PerNode = None
    """Where each instance gets a user folder for its lifetime, if not in the temporary one. BeamNG.tech can't
    start if the path has a space."""
    user_template: PerNode = None
    """A user folder to copy into each new one: settings, shader cache, mods and levels."""
    attach: tuple[str, ...] = ()
    """The addresses of instances that somebody else has started."""

    gpu: bool = True
    """`false` is BeamNG's no-GPU mode, which has no cameras."""
    per_gpu: int | None = Field(default=None, ge=1, le=32)
    """How many instances share a GPU."""
    cpus: float | None = Field(default=None, gt=0)
    """What each instance reserves."""
    headless: bool = True
    """`false` opens a window."""
    args: tuple[str, ...] = ()
    """More launch flags. `{gpu}` becomes the number of the instance's GPU, and `{gpu_name}` its name. Where
    Ray assigns none, a machine's instances take its GPUs in turn."""
    env: dict[str, str] = Field(default_factory=dict)
    """More environment variables, with the same two names."""

    level: str = Field(default=NEWEST.level, pattern=_NAME)
    """A flat level. On 0.26 this default stands for `tig`."""
    level_dir: PerNode = None
    """The folder of a level that doesn't come with BeamNG.tech. It is copied before each launch."""
    ground_z_m: float | None = None
    """The height of the level's ground: 0, or −28 on `tig`."""
    road_material: str | None = Field(default=None, pattern=_NAME)
    """One that the level has; by default `track_editor_C_center`, or on `tig` its own road."""
    vehicle: str = Field(default="etk800", pattern=_NAME)
    """The car's model."""

    steps_per_second: int = Field(default=60, ge=1, le=2000)
    """A step simulates the inverse of this, unless there is a `speed_factor`."""
    speed_factor: int | None = Field(default=None, ge=1)
    """A step simulates this many times 50 ms, with no frame limit, to drive faster than real time."""
    sample_interval_s: float = Field(default=1 / 12, gt=0, le=2)
    """The longest simulated time between observations, rounded down to whole steps."""
    timer_tolerance: float = Field(default=0.25, gt=0)
    """The share by which BeamNG's timer may differ from that interval."""

    launch_timeout: Deadline = 180.0
    """From the launch until the instance answers. The default `test_timeout` covers a relaunch and all
    phases."""
    load_timeout: Deadline = 180.0
    """Loading a scenario and connecting to its car."""
    drive_timeout: Deadline = 900.0
    """One whole drive on the clock, with the agent's time."""
    reply_timeout: Deadline = 60.0
    """Starting or stopping a scenario, and each observation or step."""
    close_timeout: Deadline = 15.0
    """Quitting, before it is killed."""

    recycle_after: int = Field(default=100, ge=1)
    """Tests after which an instance is replaced."""
    recycle_memory: ByteSize | None = None
    """A size such as `12GB`. An instance that has outgrown it is replaced before the next test."""

    @field_validator("release", mode="before")
    @classmethod
    def _known_release(cls, given: Any) -> Any:
        if given is None:
            return None
        # YAML reads an unquoted 0.30 as the number 0.3.
        written = f"{given:.2f}" if isinstance(given, float) and round(given, 2) == given else str(given)
        if not re.fullmatch(r"[vV]?\d+([.,]\d+)+", written.strip()):
            raise InputError(f'{written!r:.40} is not a release. Write one such as "0.26" or "0.39".')
        return release_named(written.strip()).name

    @field_validator("level", "vehicle", mode="before")
    @classmethod
    def _lower_case(cls, name: Any) -> Any:
        # Windows finds a level in any letter case, Linux only in lower case.
        return name.strip().lower() if isinstance(name, str) else name

    @field_validator("speed_factor", mode="before")
    @classmethod
    def _beamng_default(cls, factor: Any) -> Any:
        return None if factor == -1 else factor

    @field_validator("attach", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("args", mode="before")
    @classmethod
    def _words(cls, given: Any) -> Any:
        return given.split() if isinstance(given, str) else given

    @field_validator("attach")
    @classmethod
    def _check_addresses(cls, addresses: tuple[str, ...]) -> tuple[str, ...]:
        if len({split_address(address) for address in addresses}) < len(addresses):
            raise InputError("An address is listed twice; one instance drives one road at a time.")
        return addresses

    @field_validator("user_dir")
    @classmethod
    def _check_user_dir(cls, given: PerNode) -> PerNode:
        for path in given.values() if isinstance(given, dict) else [given or ""]:
            refuse_spaces(path)
        return given

    @model_validator(mode="after")
    def _check_combination(self) -> "BeamngSpec":
        if self.release:
            self.on_release(RELEASES[self.release])
        if self.per_gpu and not self.gpu:
            raise InputError("per_gpu has no meaning with gpu: false. Use instances or cpus.")
        if self.attach and (self.per_gpu or self.cpus):
            raise InputError("Attached instances reserve nothing; remove per_gpu and cpus.")
        if self.attach and (self.instances or 0) > len(self.attach):
            raise InputError(f"instances is {self.instances}, but attach lists {len(self.attach)}.")
        if self.steps_per_sample < 1:
            option = "speed_factor" if self.speed_factor else "steps_per_second"
            raise InputError(
                f"With {option}: {getattr(self, option)} one step lasts {self.step_s:.3f} s, longer than "
                f"sample_interval_s ({self.sample_interval_s:.3f}), so the oracle would miss excursions. "
                f"Change {option}, or raise sample_interval_s."
            )
        if "test_timeout" not in self.model_fields_set:
            phases = self.start_timeout + self.load_timeout + self.drive_timeout + 2 * self.close_timeout
            # The model is frozen for its users, not for its own validation.
            object.__setattr__(self, "test_timeout", phases + self.reply_timeout)
        return self

    def on_release(self, release: Release) -> Self:
        """A copy for the release that a node turned out to have. Raises `InputError` if it can't serve."""
        if not self.gpu and not release.since("0.32"):
            raise InputError(f"BeamNG.tech {release.name} needs a GPU and a display; remove gpu: false.")
        return self.replacing(release=release.name)

    @property
    def expected_release(self) -> Release | None:
        """The release as far as the options tell: the given one, or the one that all homes name."""
        if self.release:
            return RELEASES[self.release]
        homes = self.home.values() if isinstance(self.home, dict) else [self.home or ""]
        names = {short_name(release_in(home) or "") for home in homes}
        return RELEASES.get(names.pop()) if len(names) == 1 else None

    @property
    def level_name(self) -> str:
        """The level to load. The default stands for the release's usual one, also once it has been stored."""
        return (self.expected_release or NEWEST).level if self.level == NEWEST.level else self.level

    def deciding_options(self) -> dict[str, Any]:
        """The release is among the `installed_parts`, and its usual level goes with it."""
        usual = (self.expected_release or NEWEST).level
        return super().deciding_options() | {
            "release": None,
            "level": None if self.level_name == usual else self.level,
        }

    def portable_options(self, only_given: bool = False) -> dict[str, Any]:
        options, spec = super().portable_options(only_given), self if only_given else self.as_installed()
        settled = {"release": spec.expected_release and spec.expected_release.name, "level": spec.level_name}
        return options | {key: value for key, value in settled.items() if key in options}

    def as_installed(self) -> Self:
        """A copy that names its release, as far as the options or this machine tell it."""
        with suppress(FarmError):
            pair = resolve_name(f"{__package__}.versions:ReleasePair")
            return self.replacing(
                release=(self.expected_release or pair(self, socket.gethostname()).release).name
            )
        return self

    def installed_parts(self, look: bool, versions: Collection[str] = ()) -> Identity:
        named = (self.as_installed() if look else self).expected_release
        parts = {_RELEASE_PART: _recorded(r"BeamNG\.tech (\d+\.\d+)", versions) or (named and named.name)}
        parts[_FILES_PART] = _recorded(r"user folder (\w+)", versions)
        if not (self.user_template or self.level_dir):
            parts[_FILES_PART] = "none"
        elif look:
            parts[_FILES_PART] = resolve_name(f"{__package__}.user_folder:digest_of")(
                self, socket.gethostname()
            )
        return {part: value or UNKNOWN for part, value in parts.items()}

    def held_to(self, identity: Identity) -> Self:
        is_open = not self.expected_release and identity.get(_RELEASE_PART) in RELEASES
        return self.replacing(release=identity[_RELEASE_PART]) if is_open else self

    def instances_taken(self) -> set[str]:
        return {
            "{}:{}".format(*split_address(one)).replace("localhost:", "127.0.0.1:") for one in self.attach
        }

    def check_setup(self, setup: Setup) -> None:
        """Whether there is a camera depends on the release."""
        SimulatorSpec.check_setup(self.as_installed() if setup.agent else self, setup)

    def check_scenario(self, scenario: Scenario, setup: Setup) -> None:
        super().check_scenario(scenario, setup)
        release = self.as_installed().expected_release if scenario.is_staged else None
        if release and not release.since("0.32"):
            raise InputError(
                f"BeamNG.tech {release.name} can't drive scenarios: it resets a vehicle in order to turn it. "
                "Use 0.32 or later."
            )

    def plain(self) -> SimpleNamespace:
        """The options and what follows from them, for a Python that can't import this class."""
        derived = {name: getattr(self, name) for name in ("level_name", "step_s", "steps_per_sample")}
        return SimpleNamespace(**self.model_dump(mode="json"), **derived)

    @property
    def why_no_camera(self) -> str:
        if not self.gpu:
            return "with gpu: false BeamNG.tech renders nothing. Set gpu: true, or remove the agent's camera."
        return "BeamNG.tech 0.26 and 0.32 give no pictures on Linux. Use a later release, or Windows."

    def cautions(self) -> list[str]:
        release = self.expected_release
        return [OPEN_PORT] if release and release.listens_everywhere else []

    @property
    def start_timeout(self) -> float:
        """The most that one launch takes, failed ones and their clean-up included."""
        return self.launch_timeout + self.close_timeout + _SLACK_S

    @property
    def step_s(self) -> float:
        """The simulated time that one step should take."""
        return self.speed_factor * _SPEED_FACTOR_S if self.speed_factor else 1 / self.steps_per_second

    @property
    def steps_per_sample(self) -> int:
        """As many steps as fit into `sample_interval_s`, which may be written rounded (0.083)."""
        return math.floor(self.sample_interval_s * 1.01 / self.step_s)

    def fixed_instances(self) -> int | None:
        return self.instances or len(self.attach) or None

    def resources(self) -> dict[str, float]:
        """A share of a node with BeamNG.tech. A pool that follows the cluster is limited by GPU or CPU."""
        if self.attach:
            return {}
        follows_cluster = self.instances is None
        per_gpu = self.per_gpu or (1 if follows_cluster and self.gpu else None)
        cpus = self.cpus or (2.0 if follows_cluster and not self.gpu else None)
        reserved = {RESOURCE: _RESOURCE_SHARE}
        if per_gpu:
            # Ray counts in ten-thousandths; rounding up would leave no room for the last instance.
            reserved["GPU"] = 10_000 // per_gpu / 10_000
        if cpus:
            reserved["CPU"] = cpus
        return reserved

    def abilities(self) -> set[Ability]:
        is_early = self.expected_release and not self.expected_release.since("0.33")
        is_blind = is_early and sys.platform == "linux" and not self.attach
        return {"camera"} if self.gpu and not is_blind else set()

    def build(self, slot: Slot) -> Simulator:
        return resolve_name("farm.driving.simulators.beamng.simulator:BeamngSimulator")(self, slot)


def _recorded(pattern: str, versions: Collection[str]) -> str:
    return " + ".join(sorted({found[1] for text in versions if (found := re.search(pattern, text))}))


def split_address(address: str) -> tuple[str, int]:
    """The host and port of `HOST:PORT`."""
    host, _, port = address.strip().rpartition(":")
    if not host or ":" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise InputError(f"'{address}' is not an address. Write HOST:PORT, such as 192.168.1.20:25252.")
    return host.lower(), int(port)


def refuse_spaces(user_dir: str) -> None:
    """Refuse a user folder with a space in its path: BeamNG.tech would die without a word."""
    if " " in user_dir:
        raise InputError(
            f"The user folder '{user_dir}' has a space in its path, and BeamNG.tech can't start with one. "
            "Set the simulator's user_dir to a path without spaces."
        )


def on_node(option: PerNode, node: str) -> str | None:
    """An option's value on one node."""
    if not isinstance(option, dict):
        return option
    by_name = {name.lower(): path for name, path in option.items()}
    names = (node.lower(), node.lower().partition(".")[0], "default")
    return next((by_name[name] for name in names if name in by_name), None)
