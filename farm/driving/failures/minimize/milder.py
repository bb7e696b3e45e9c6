"""Shrinks one failing scenario: milder parameters first, then fewer road users, manoeuvres and conditions."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

from farm.core.errors import InputError
from farm.driving.generators.run import Result
from farm.driving.scenario.distributions import is_number
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.driving.scenario.space import Space

_HALVINGS = 5
# Where the built-in families are mildest. Any other parameter is moved towards its default.
_MILDEST: dict[str, float] = {
    **dict.fromkeys(("ego_kmh", "speed_limit_kmh", "deceleration_mps2", "walking_kmh", "turn_deg"), 0.0),
    **dict.fromkeys(("gap_m", "obstacle_gap_m", "headway_s", "other_kmh", "radius_m", "visibility_m"), 1e6),
}

Steps = Generator[Scenario, Result, bool]


class ScenarioShrinker:
    """`steps()` yields scenarios to drive, and is sent each result. It is used as a `Shrinker` is.

    A smaller scenario must fail in the same `way`: by the same kind of failure, as avoidable as it was.
    """

    def __init__(
        self,
        scenario: Scenario,
        way: list[Any],
        setup: Setup,
        space: Space | None,
        confirmations: int,
        most: int,
    ) -> None:
        self.best, self.confirmed, self.drives = scenario, False, 0
        self._way, self._setup, self._space = way, setup, space
        self._confirmations, self._most = confirmations, most

    def steps(self) -> Generator[Scenario, Result, None]:
        """At most `most` scenarios."""
        if not (yield from self._try(lambda: self.best)):
            return
        if space := self._space:
            for name, entry in space.items():
                mildest: Any = _MILDEST.get(name, space.defaults.get(name, getattr(self._setup, name, None)))
                if (
                    is_number(now := self.best.parameters.get(name))
                    and is_number(mildest)
                    and entry.kind != "choice"
                ):
                    target = min(max(mildest, entry.low), entry.high)
                    yield from self._bisect(partial(self._with_parameter, name), now, target)  # type: ignore[arg-type]
        tried = 0
        while smaller := list(_without_one_part(self.best))[tried : tried + 1]:
            tried += not (yield from self._try(smaller.pop))
        if not self._space and self.best.start.speed_kmh:
            yield from self._bisect(
                self._with_speed, self.best.start.speed_kmh, self.best.start.speed_kmh / 4
            )

    def _with_parameter(self, name: str, value: float) -> Scenario:
        assert self._space is not None
        return self._space.scenario(self.best.parameters | {name: value})

    def _with_speed(self, kmh: float) -> Scenario:
        return self.best.replacing(car=self.best.start.model_copy(update={"speed_kmh": kmh}), parameters={})

    def _bisect(
        self, make: Callable[[float], Scenario], failing: float, mild: float
    ) -> Generator[Any, Result, None]:
        if failing == mild or (yield from self._try(partial(make, mild))):
            return
        for _ in range(_HALVINGS):
            middle = float(f"{(failing + mild) / 2:.3g}")
            failing, mild = (
                (middle, mild) if (yield from self._try(partial(make, middle))) else (failing, middle)
            )

    def _try(self, make: Callable[[], Scenario]) -> Steps:
        try:
            scenario = make()
        except InputError:
            return False
        if broken_rule(scenario, self._setup) or self.drives + self._confirmations > self._most:
            return False
        for _ in range(self._confirmations):
            self.drives += 1
            result = yield scenario
            if [result.failure, result.avoidable] != self._way:
                return False
        self.best, self.confirmed = scenario, True
        return True


def _without_one_part(scenario: Scenario) -> Iterator[Scenario]:
    """No parameters make these, so they claim none."""
    plain, others = (
        scenario.replacing(parameters={}, car=scenario.start if scenario.is_staged else None),
        scenario.others,
    )
    for place in range(len(others)):
        yield plain.replacing(others=_without(others, place))
    for place, other in enumerate(others):
        for move in range(len(other.manoeuvres)):
            calmer = other.model_copy(update={"manoeuvres": _without(other.manoeuvres, move)})
            yield plain.replacing(others=(*others[:place], calmer, *others[place + 1 :]))
    for name in sorted(scenario.conditions.keys() - scenario.parameters.keys()):
        yield plain.replacing(
            conditions={key: value for key, value in scenario.conditions.items() if key != name}
        )


def _without(parts: tuple[Any, ...], place: int) -> tuple[Any, ...]:
    return parts[:place] + parts[place + 1 :]
