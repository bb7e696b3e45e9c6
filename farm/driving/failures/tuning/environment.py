"""The Gymnasium environment `farm:Drive-v0`.

A simulator's `drive` calls its agent, and Gymnasium wants to be the caller. So each episode is an ordinary
drive in a thread, whose agent waits for the next action.
"""

import logging
import threading
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import Any, ClassVar

import gymnasium
import numpy as np

from farm.core.errors import InputError
from farm.driving.agents.interface import Camera, CarState, Controls
from farm.driving.agents.policy import BOUND, SIZE, Policy
from farm.driving.failures.tuning.bench import Bench, drive, lent
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.generators.run import Result
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.runner import SimulatorRunner

_log = logging.getLogger("farm")

_FAILURE_REWARD, _METRES_PER_REWARD = -10.0, 10.0
_MAX_DRAWS = 100
# It ends an episode that is given up, and unlike an exception leaves the simulator running.
_OFF_THE_ROAD = (1.0, 1.0)


class _Learner:
    """The agent: it hands each observation and reward over, and waits for the action."""

    is_learning = True

    def __init__(self, camera: Camera | None) -> None:
        self.camera = camera
        self.seen: SimpleQueue[Any] = SimpleQueue()
        self.actions: SimpleQueue[Any] = SimpleQueue()

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Learner":
        self._policy, self._rewarded_m = Policy(self._decide, self.camera), 0.0
        return self

    def act(self, state: CarState) -> Controls:
        return self._policy.act(state)

    def _decide(self, observation: Any) -> Any:
        policy = self._policy
        gained_m, self._rewarded_m = policy.passed_m - self._rewarded_m, policy.passed_m
        self.seen.put((observation, gained_m / _METRES_PER_REWARD * (1 - min(policy.aside**2, 1) / 2)))
        return self.actions.get()


class DriveEnv(gymnasium.Env[Any, Any]):
    """An episode for each valid test, in turn. Without tests, each is drawn from the setup's `scenario`.

    The arguments are those of `farm.simulate`. Observations and actions are those of `farm.Policy`, and the
    last step's `info` has the test's `result`.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(
        self,
        tests: Any = None,
        simulator: Any = None,
        camera: Camera | None = None,
        render_mode: None = None,
        **setup: Any,
    ) -> None:
        if "agent" in setup:
            raise InputError("In farm:Drive-v0 the learner drives, so it takes no agent.")
        self._learner, self._held = _Learner(camera), ExitStack()
        name = self._held.enter_context(lent(self._learner))
        self._bench = bench = Bench(tests, simulator, setup | {"agent": name})
        self._tests = [test for test in bench.tests if _is_valid(*test)]
        if not self._tests and (bench.tests or bench.space is None):
            raise InputError("farm:Drive-v0 needs a valid test, or a scenario to draw from.")
        if invalid := len(bench.tests) - len(self._tests):
            _log.warning("%d of the %d tests are invalid, and have no episode.", invalid, len(bench.tests))
        self._runner = self._held.enter_context(closing(SimulatorRunner(bench.spec)))
        self._next, self._is_driving = 0, False
        self.action_space = gymnasium.spaces.Box(-1, 1, (2,), np.float32)
        self.observation_space = (
            gymnasium.spaces.Box(0, 255, (camera.height, camera.width, 3), np.uint8)
            if camera
            else gymnasium.spaces.Box(-BOUND, BOUND, (SIZE,), np.float32)
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin the next test. A `seed`, or the option `index`, says with which to go on."""
        super().reset(seed=seed)
        self._give_up()
        self._next = (options or {}).get("index", 1 + (self._next if seed is None else seed)) - 1
        for _ in range(len(self._tests) or _MAX_DRAWS):
            index, self._is_driving = self._next % (len(self._tests) or 2**63) + 1, True
            self._next = index
            threading.Thread(target=self._drive, args=(*self._test(index), index), daemon=True).start()
            if not isinstance(seen := self._wait(), Result):
                self._observation = seen[0]
                return seen[0], {"index": index}
        raise InputError("Every test that was tried is invalid, or ends before its agent takes over.")

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The reward is a tenth of the metres gained, halved at the lane's edge, and −10 for a failure."""
        if not self._is_driving:
            raise gymnasium.error.ResetNeeded("The episode is over; call reset.")
        self._learner.actions.put(np.array(action, dtype=float).reshape(2))
        if isinstance(seen := self._wait(), Result):
            reward, is_error = _FAILURE_REWARD * (seen.outcome == "fail"), seen.outcome == "error"
            return self._observation.copy(), reward, not is_error, is_error, {"result": seen}
        self._observation, reward = seen
        return self._observation, float(reward), False, False, {}

    def close(self) -> None:
        self._give_up()
        self._held.close()

    def _test(self, index: int) -> tuple[RoadEntry, Setup]:
        if self._tests or self._bench.space is None:
            return self._tests[index - 1]
        return self._bench.entry(self._bench.space.draw(self.np_random)[0]), self._bench.setup

    def _drive(self, entry: RoadEntry, setup: Setup, index: int) -> None:
        try:
            self._learner.seen.put(drive(self._runner, entry, setup, index))
        except BaseException as error:
            self._learner.seen.put(error)

    def _wait(self) -> Any:
        seen = self._learner.seen.get()
        self._is_driving = isinstance(seen, tuple)
        if isinstance(seen, BaseException):
            raise seen
        return seen

    def _give_up(self) -> None:
        while self._is_driving:
            self.step(_OFF_THE_ROAD)


def _is_valid(entry: RoadEntry, setup: Setup) -> bool:
    return not (entry.refusal or broken_rule(entry.test, setup))
