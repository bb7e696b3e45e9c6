"""From a campaign's `simulator:` entry to an object that drives."""

from farm.core.errors import InputError
from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.spec import BuiltinSpec, CustomSpec, SimulatorSpec


def make_simulator(spec: SimulatorSpec, slot: Slot) -> Simulator:
    """Each kind's libraries load only where that kind runs."""
    if isinstance(spec, BuiltinSpec):
        from farm.driving.simulators.builtin.simulator import BuiltinSimulator

        return BuiltinSimulator(spec.profile)
    if isinstance(spec, BeamngSpec):
        from farm.driving.simulators.beamng.simulator import BeamngSimulator

        return BeamngSimulator(spec, slot)
    from farm.driving.user_code.loading import load_object

    assert isinstance(spec, CustomSpec)
    simulator_class = load_object(spec.kind)
    if not callable(getattr(simulator_class, "drive", None)):
        raise InputError(f"{spec.kind}: a simulator is a class with a method drive(road, setup).")
    return simulator_class(**spec.params)
