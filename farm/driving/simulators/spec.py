"""A simulator's options model, through which it tells the rest of the farm all about itself."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import Field

from farm.core.errors import InputError
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import SANDBOX, Setup
from farm.driving.simulators.base import Simulator, Slot
from farm.engine.campaign.budget import TYPICAL_TEST_S
from farm.engine.campaign.identity import Identity, differences
from farm.engine.campaign.section import Deadline, Section

MAX_INSTANCES = 10_000

Ability = Literal["camera", "friction", "looks", "repeatable"]
_NEEDS = {"friction": "friction"} | dict.fromkeys(("look", "light", "visibility_m", "worn_markings"), "looks")


class SimulatorSpec(Section):
    """A campaign's `simulator:` entry. Each simulator subclasses it with its own options and `build`.

    It is loaded wherever a campaign is read, so a simulator's libraries are imported only in `build`.
    """

    shorthand: ClassVar[str | None] = "kind"

    # Options that name a file, which is shipped to the nodes.
    shipped_paths: ClassVar[set[str]] = set()
    # Options that name something installed on each node. They don't decide results.
    installed_paths: ClassVar[set[str]] = set()
    # Other options that don't decide results, beside the pool's size and deadlines below.
    operational: ClassVar[set[str]] = set()
    # The clock time of a test, for `--dry-run`.
    typical_test_s: ClassVar[float] = TYPICAL_TEST_S
    # Whether an instance waits for nothing but one CPU.
    only_computes: ClassVar[bool] = False

    kind: str
    instances: int | None = Field(default=None, ge=1, le=MAX_INSTANCES)
    """The pool's size. Without it the pool follows the cluster's: one for each CPU, or as BeamNG's keys
    say."""
    test_timeout: Deadline = 600.0
    """Seconds after which a drive is killed and tried again."""
    wait_timeout: Deadline = 60.0
    """How many seconds a campaign waits while no simulator works or is starting."""

    @abstractmethod
    def build(self, slot: Slot) -> Simulator:
        """Make one instance, in the process that will drive it."""

    def abilities(self) -> set[Ability]:
        """What it can do with these options.

        `friction` and `looks`: it honours those keys of a setup. `repeatable`: a road's trace is the same
        bit for bit.
        """
        return set()

    @property
    def label(self) -> str:
        """The name that every table and report gives this simulator."""
        return self.kind

    @property
    def start_timeout(self) -> float:
        """The scheduler's deadline for one start."""
        return max(self.test_timeout, 120.0)

    @property
    def why_no_camera(self) -> str:
        """Ends the refusal of an agent that asks for a camera."""
        return "this simulator draws no pictures."

    def check_files(self) -> None:
        """Raise `InputError` if a file that the options name can't be used."""
        for path in self.files():
            if not Path(path).exists():
                raise InputError(f"{path}: no such file.")

    def check_installed(self) -> None:
        """Raise `InputError` if it can't run here. A machine that only submits the campaign doesn't ask."""

    def cautions(self) -> list[str]:
        """What a user must hear before anything runs on it."""
        return []

    def check_setup(self, setup: Setup) -> None:
        """Raise `InputError` for a setup that this simulator can't drive."""
        self.check_conditions(setup)
        # An author's agent is not loaded until it drives.
        if setup.agent and "camera" not in self.abilities() and setup.agent_options.python != SANDBOX:
            from farm.driving.agents.agent import camera_of

            if camera_of(setup):
                raise InputError(f"The agent {setup.agent} asks for a camera, but {self.why_no_camera}")

    def check_scenario(self, scenario: Scenario, setup: Setup) -> None:
        """Raise `InputError` for a scenario that this simulator can't drive. `setup` has its conditions."""
        if scenario.conditions:
            self.check_conditions(setup)

    def resources(self) -> dict[str, float]:
        """What one instance reserves on its node, by Ray's names. A local farm has one named as its kind."""
        return {}

    def fixed_instances(self) -> int | None:
        """The pool's size, unless it follows the cluster's."""
        return self.instances

    def files(self) -> list[str]:
        """The files and folders that must go along for it to run on another machine."""
        return list(self._paths(self.shipped_paths).values())

    def with_shipped_paths(self, convert: Callable[[str], str]) -> Self:
        """A copy with the path of each shipped file converted."""
        return self._converted(self.shipped_paths, convert)

    def with_installed_paths(self, convert: Callable[[str], str | None]) -> Self:
        """A copy with each path on the nodes converted."""
        return self._converted(self.installed_paths, convert)

    def deciding_options(self) -> dict[str, Any]:
        """The options that decide what a drive finds, and so can't change within one results folder."""
        ignored = {"instances", "test_timeout", "wait_timeout"} | self.installed_paths | self.operational
        return self.model_dump(mode="json", exclude=ignored)

    def installed_parts(self, look: bool, versions: Collection[str] = ()) -> Identity:
        """The parts of an identity that lie in the installation, such as its release. Some may be `UNKNOWN`.

        They are read from the `versions` that its tests recorded, or with `look` from this machine.
        """
        return {}

    def held_to(self, identity: Identity) -> Self:
        """A copy whose instances refuse to start on another installation than the identity's."""
        return self

    def instances_taken(self) -> set[str]:
        """The running instances that it drives, and that no other pool may."""
        return set()

    def can_share_pool_with(self, other: "SimulatorSpec") -> bool:
        """Whether both drive the same running instances, and in the same way."""
        same = self.instances_taken() == other.instances_taken() != set()
        same = same and not differences(self.installed_parts(look=False), other.installed_parts(look=False))
        return same and self.deciding_options() == other.deciding_options()

    def portable_options(self, only_given: bool = False) -> dict[str, Any]:
        """The options as another machine can compare them: files by digest, no places and no pool size."""
        ignored = {"kind", "instances"} | self.installed_paths
        values = self.model_dump(mode="json", exclude_unset=only_given, exclude=ignored)
        values |= dict.fromkeys(self.shipped_paths)
        for name, path in self._paths(self.shipped_paths).items():
            values[name] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
        return {"kind": self.label} | values

    def check_conditions(self, setup: Setup) -> None:
        """Raise `InputError` for a condition that would have no effect here."""
        for key, value in setup.unusual.items():
            if key in _NEEDS and _NEEDS[key] not in self.abilities():
                raise InputError(
                    f"The simulator {self.label} can't honour {key}: {value}. "
                    "Leave the key out, or use the simulator builtin or metadrive."
                )
        if (setup.noise_m or setup.delay_s) and not setup.agent:
            raise InputError("noise_m and delay_s are in what an agent senses; name one, such as agent: idm.")

    def _paths(self, options: set[str]) -> dict[str, str]:
        return {name: path for name, path in self if name in options and path and isinstance(path, str)}

    def _converted(self, options: set[str], convert: Callable[[str], str | None]) -> Self:
        return self.replacing(**{name: convert(path) for name, path in self._paths(options).items()})
