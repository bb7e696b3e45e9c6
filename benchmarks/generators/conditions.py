"""The conditions that the generators are compared under, and what apex aims at in each."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from farm.driving.campaign.identity import file_digest, identity_of
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.spec import SimulatorSpec


@dataclass(frozen=True)
class Condition:
    """A simulator and a setup, as a campaign would give them.

    `targets` says, by measure, how many times better than the best rival apex should be.
    """

    name: str
    simulator_keys: dict[str, Any]
    setup_keys: dict[str, Any]
    targets: dict[str, float] = field(default_factory=dict)

    @cached_property
    def simulator(self) -> SimulatorSpec:
        return parse_simulator(self.simulator_keys)

    @cached_property
    def setup(self) -> Setup:
        """With the default budget of 150 tests, unless the keys give another."""
        return Setup.model_validate(self.setup_keys)

    @cached_property
    def version(self) -> str:
        """Differs wherever runs can't be compared."""
        spec = self.simulator
        car = spec.load_profile().version if isinstance(spec, BuiltinSpec) else None
        identity = identity_of(spec, self.setup, file_digest)
        return json.dumps([identity, car, str(self.setup.budget)], sort_keys=True)


_BUILTIN = {"kind": "builtin"}
_EVEN_GRAPH = _BUILTIN | {"profile": "beamng-0.39"}
_METADRIVE = {"kind": "metadrive"}
_SLOW_STEERING = {"steering_lag_s": 0.3, "yaw_lag_s": 0.25, "steering_gain": 1, "look_ahead_s": 0.6}
_FAR_SIGHTED = {"kind": "pure-pursuit", "params": {"look_ahead_s": 1.5}}

CONDITIONS = {
    condition.name: condition
    for condition in (
        Condition("sbst21", _BUILTIN, {}, {"coverage": 3, "robust": 2}),
        Condition("beamng39", _EVEN_GRAPH, {"oob_tolerance": 0.33}, {"coverage": 2}),
        Condition("metadrive", _METADRIVE, {"speed_limit_kmh": 30}, {"coverage": 2, "first_failure": 2}),
        Condition("dave2", _METADRIVE, {"agent": "dave2", "speed_limit_kmh": 48}, {"coverage": 2}),
        Condition(
            "slippery",
            _EVEN_GRAPH | {"overrides": {"grip_mps2": 4.5}},
            {},
            {"coverage": 1.3, "sparseness": 1},
        ),
        # Apex was developed without sight of those below. Each has another kind of failure.
        Condition(
            "weak-brakes",
            _EVEN_GRAPH | {"overrides": {"brakes_mps2": 3}},
            {"map_size": 400, "speed_limit_kmh": 120, "aggression": 0.9},
        ),
        Condition("weaving", _EVEN_GRAPH | {"overrides": _SLOW_STEERING}, {}),
        Condition("cutting", _METADRIVE, {"agent": _FAR_SIGHTED, "speed_limit_kmh": 40}),
    )
}
