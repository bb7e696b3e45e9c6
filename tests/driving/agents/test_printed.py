"""An agent's standard streams work as a script's do, and what it writes stays with its test."""

import sys

import pytest

import farm
from farm.driving.simulators.batch import drive_all
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner
from tests.driving.simulators.beamng.roads import SHORT

SCRIPT = """
import io, logging, subprocess, sys

sys.stdout.reconfigure(line_buffering=True)
subprocess.run([sys.executable, "-Sc", ""], stdout=sys.stdout, check=True)
log = logging.Logger("mine")
log.addHandler(logging.StreamHandler())

def act(state):
    if not state.t:
        print("é" * int(state.setup.aggression == 1) * 100_000)
        io.TextIOWrapper(sys.stdout.buffer, "utf-8").write("wrapped\\n")
        log.warning("logged at %s", state.setup.aggression)
    return 0, 1, 0
"""


@pytest.mark.parametrize("options", [{}, {"python": sys.executable}], ids=["here", "in its own Python"])
def test_each_test_has_the_end_of_what_was_written_in_it(write, options):
    agent = {"kind": f"{write({'script.py': SCRIPT})}/script.py:act", **options}
    batch = [(SHORT.points.tobytes(), farm.Setup(agent=agent, aggression=value)) for value in (1, 2)]

    findings, fault = drive_all(SimulatorRunner(BuiltinSpec()), batch)

    assert fault is None
    assert [finding.printed for finding in findings] == [
        ("é" * 3977, "wrapped", "logged at 1.0"),
        ("wrapped", "logged at 2.0"),
    ]
