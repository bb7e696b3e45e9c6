"""Times that were numbers in 2021 and objects later. Each of these works as both."""

import operator
from typing import Any, Callable

from farm.driving.generators.run import Shared

from .clock import Clock

_KEY = "time-budget"
# The split budgets of 2022. The farm has one budget, and gives it under these names too.
_SPLIT_KEYS = ("generation-budget", "execution-budget")


class RemainingTimes(dict):
    """`{"time-budget": seconds}`, which also compares and calculates as the seconds."""

    def __missing__(self, key: str) -> float:
        if key not in _SPLIT_KEYS:
            raise KeyError(key)
        return self[_KEY]

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self or key in _SPLIT_KEYS else default

    def __eq__(self, other: object) -> bool:
        return dict(self) == other if isinstance(other, dict) else self[_KEY] == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __format__(self, spec: str) -> str:
        return format(self[_KEY], spec) if spec else str(self)


def _on_seconds(function: Callable[..., Any], swapped: bool = False) -> Callable[..., Any]:
    def method(self: RemainingTimes, *others: Any) -> Any:
        return function(*others, self[_KEY]) if swapped else function(self[_KEY], *others)

    return method


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod"):
    setattr(RemainingTimes, f"__{_name}__", _on_seconds(getattr(operator, _name)))
    setattr(RemainingTimes, f"__r{_name}__", _on_seconds(getattr(operator, _name), swapped=True))
for _name in ("lt", "le", "gt", "ge", "neg", "abs"):
    setattr(RemainingTimes, f"__{_name}__", _on_seconds(getattr(operator, _name)))
for _function in (float, int, bool, round):
    setattr(RemainingTimes, f"__{_function.__name__}__", _on_seconds(_function))


class RemainingSeconds(float):
    """The seconds, which can also be read as `{"time-budget": seconds}`."""

    def __getitem__(self, key: str) -> float:
        return remaining_times(self)[key]

    def __contains__(self, key: str) -> bool:
        return key == _KEY

    def __getattr__(self, name: str) -> Any:
        if name not in ("get", "keys", "values", "items"):
            raise AttributeError(name)
        return getattr(remaining_times(self), name)


def remaining_times(seconds: float) -> RemainingTimes:
    """The later form of the remaining time."""
    return RemainingTimes({_KEY: float(seconds)})


class TimeBudget(Shared, float):
    """`executor.time_budget`: the total in seconds, with the later pipeline's methods."""

    _clock: Clock

    @classmethod
    def of(cls, clock: Clock) -> "TimeBudget":
        """The budget that a clock counts down."""
        budget = cls(clock.total_s)
        budget._clock = clock
        return budget

    @property
    def time_budget(self) -> float:
        return self._clock.total_s

    execution_budget = generation_budget = time_budget

    def get_remaining_real_time(self) -> float:
        return self._clock.look()

    get_remaining_simulated_time = get_remaining_real_time

    def get_remaining_time(self) -> RemainingTimes:
        return remaining_times(self._clock.look())

    def is_over(self) -> bool:
        return self._clock.look() <= 0

    def can_run_a_test(self) -> bool:
        return not self.is_over()
