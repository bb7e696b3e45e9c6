"""Which simulator drives a campaign, and how many of it."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, JsonValue, PlainSerializer, PlainValidator

from farm.core.errors import InputError, suggest
from farm.driving.setup import Setup
from farm.driving.user_code.reference import split_reference
from farm.engine.campaign.section import Deadline, Section, normal_key

MAX_INSTANCES = 10_000


class SimulatorSpec(Section):
    """What every kind of simulator has. Without `instances` the pool follows the cluster's size."""

    shorthand: ClassVar[str | None] = "kind"

    kind: str
    instances: int | None = Field(None, ge=1, le=MAX_INSTANCES)
    # Enforced by the scheduler, from the moment that a test is handed to the simulator.
    test_timeout: Deadline = 600.0
    # How long a campaign waits while no simulator works or is starting, before it stops.
    wait_timeout: Deadline = 60.0

    @property
    def label(self) -> str:
        """The name that every table and report gives this simulator."""
        return self.kind

    @property
    def start_timeout(self) -> float:
        """The scheduler's deadline for one start."""
        return max(self.test_timeout, 120.0)

    def check_setup(self, setup: Setup) -> None:
        """Raise `InputError` for a setup that this simulator can't drive."""

    def resources(self) -> dict[str, float]:
        """What one instance reserves on its node, by Ray's names."""
        return {}

    def fixed_instances(self) -> int | None:
        """The pool's size, unless it follows the cluster's."""
        return self.instances


class BuiltinSpec(SimulatorSpec):
    """`profile` is a file written by `farm calibrate`."""

    kind: Literal["builtin"] = "builtin"
    profile: str | None = None


class CustomSpec(SimulatorSpec):
    """`kind` is `FILE.py:CLASS`, and `params` go to the class as keyword arguments."""

    params: dict[str, JsonValue] = Field(default_factory=dict)
    cpus: float = Field(0, ge=0)
    gpus: float = Field(0, ge=0)

    @property
    def label(self) -> str:
        return self.kind.replace("\\", "/").rpartition("/")[2]

    def resources(self) -> dict[str, float]:
        return {name: amount for name, amount in (("CPU", self.cpus), ("GPU", self.gpus)) if amount}


def parse_simulator(given: Any) -> SimulatorSpec:
    """Check a campaign's `simulator:` entry against the model of its kind."""
    from farm.driving.simulators.beamng.spec import BeamngSpec  # It builds on this module.

    if isinstance(given, SimulatorSpec):
        return given
    if not isinstance(given, str | dict):
        raise InputError("Write builtin, beamng, FILE.py:CLASS or a mapping with a kind.")
    values = {"kind": given} if isinstance(given, str) else dict(given)
    key = next((key for key in values if normal_key(key) == "kind"), "kind")
    kind = str(values.pop(key, "builtin"))
    if split_reference(kind):
        return CustomSpec.model_validate(values | {"kind": kind})
    models: dict[str, type[SimulatorSpec]] = {"builtin": BuiltinSpec, "beamng": BeamngSpec}
    name = kind.strip().lower().replace("-", "")
    name = "builtin" if name == "mock" else name  # The old pipeline's word for "without BeamNG".
    if name not in models:
        raise InputError(f"Unknown simulator '{kind}'. {suggest(name, models)} Your own is FILE.py:CLASS.")
    return models[name].model_validate(values | {"kind": name})


AnySimulator = Annotated[
    SimulatorSpec,
    PlainValidator(parse_simulator),
    PlainSerializer(lambda spec: spec.model_dump(mode="json")),
]
