"""Facing a suite with a sample of PIT's mutants."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from farm.java.assessment.bench import Bench
from farm.java.assessment.runner import SuiteRun, SuiteRunner
from farm.java.suite import Files
from farm.java.target import Mutant

# A mutant's loops are endless after this many turns, plus a multiple of the most that any test needs.
_TURNS, _TURNS_FACTOR = 20_000_000, 100
_TIME_FACTOR = 3
_CONTROL_TRIES = 10
_UNRELIABLE = "Ever more tests fail on the original class, so none is trusted."
_SLOW_S = 0.25
# Each batch of tests is so many times as large as the one before.
_GROWTH = 20
_NOT_LOADABLE = re.compile(r"java\.lang\.(VerifyError|ClassFormatError)")

ALIVE = ("survived", "uncovered")
"""The verdicts that count against a suite."""


class Verdict(NamedTuple):
    """What became of a mutant: `killed`, `survived`, `uncovered`, `invalid` or `not_run`.

    The last two are in no ratio. A kill has the test, and how that failed.
    """

    mutant: Mutant
    status: str
    killed_by: str | None = None
    cause: str | None = None


def sample(mutants: Sequence[Mutant]) -> Sequence[Mutant]:
    """The competition's sample: all of up to 200, every second of up to 400, and else every third."""
    return mutants[:: 1 if len(mutants) <= 200 else 2 if len(mutants) <= 400 else 3]


def judge_mutants(
    bench: Bench, compiled: Files, broken: Collection[str], shortcuts: bool = True
) -> list[Verdict]:
    """Each mutant that an unbroken test reaches faces such tests, until one fails.

    With `shortcuts`, mutants share a JVM and face only the tests that reach them. If the original fails there
    afterwards, they have left traces, and each is judged again by the whole suite in a JVM of its own.
    """
    if not (mutants := sample(bench.target.mutants())):
        return []
    with SuiteRunner(bench, compiled, reuse=shortcuts, verify=not shortcuts) as runner:
        if not (control := _control(runner, bench, broken)):
            return [Verdict(mutant, "survived", cause=_UNRELIABLE) for mutant in mutants]
        trial = _Trial(runner, bench, *control)
        verdicts = [trial.judge(mutant, shortcuts) for mutant in mutants]
        left_traces = shortcuts and trial.run("control").failures
    return judge_mutants(bench, compiled, broken, shortcuts=False) if left_traces else verdicts


class _Trial:
    """Judges one mutant after another, and learns which tests kill."""

    def __init__(self, runner: SuiteRunner, bench: Bench, control: SuiteRun, barred: set[str]) -> None:
        self._runner, self._patience_s = runner, bench.settings.mutation_timeout
        self._control, self._barred = control, barred
        longest_s = max(self._control.seconds.values(), default=0)
        self._test_s = max(bench.settings.test_timeout, _TIME_FACTOR * longest_s)
        self._kills: Counter[tuple[str, int | str]] = Counter()
        self._passing: dict[frozenset[str], bool] = {}
        self._spent_s = 0.0

    def judge(self, mutant: Mutant, selecting: bool) -> Verdict:
        """A mutant's verdict: if `selecting`, from the tests that reach it, and else from all."""
        if not (tests := self._reaching(mutant)):
            return Verdict(mutant, "uncovered")
        if self._spent_s > self._patience_s:
            return Verdict(mutant, "not_run")
        run = (self._face(mutant, tests) if selecting else None) or self.run(mutant.number)
        for test in run.failures:
            self._kills.update([(test, mutant.line), (test, mutant.method)])
        return _verdict(mutant, run)

    def run(self, variant: str | int, tests: Collection[str] = ()) -> SuiteRun:
        """Run those tests, or else all that aren't barred, until one fails."""
        max_turns = _TURNS + _TURNS_FACTOR * self._control.most_turns
        only = {test: self._control.class_of[test] for test in tests}
        run = self._runner.run(variant, "kill", self._test_s, self._barred, max_turns, only=only)
        self._spent_s += run.own_s
        return run

    def _reaching(self, mutant: Mutant) -> list[str]:
        """The likeliest killer first: one that has killed nearby, is quick, and executes little else."""
        control, kills = self._control, self._kills
        tests = [
            test
            for test in control.seconds
            if any(mutant.number in control.reached[place] for place in (test, control.class_of[test], ""))
        ]
        return sorted(
            tests,
            key=lambda test: (
                control.seconds[test] > _SLOW_S,
                -kills[test, mutant.line],
                mutant.number not in control.reached[test],
                -kills[test, mutant.method],
                len(control.reached[test]),
            ),
        )

    def _face(self, mutant: Mutant, tests: list[str]) -> SuiteRun | None:
        """The run that decides. None if the tests depend on others, so that only the whole suite can."""
        for batch in _batches(tests):
            run = self.run(mutant.number, batch)
            if run.failures:
                ran, killer = list(run.seconds), next(iter(run.failures))
                return run if self._passes(ran[: ran.index(killer) + 1] if killer in ran else batch) else None
            if run.seconds.keys() != set(batch):
                return None
        return run

    def _passes(self, tests: list[str]) -> bool:
        """Whether they pass on the original when they run by themselves."""
        if (key := frozenset(tests)) not in self._passing:
            self._passing[key] = not self.run("control", tests).failures
        return self._passing[key]


def _batches(tests: list[str]) -> Iterator[list[str]]:
    """Every run loads the classes anew, so only the likeliest killer runs alone."""
    size = 1
    while tests:
        yield tests[:size]
        tests, size = tests[size:], size * _GROWTH


def _control(runner: SuiteRunner, bench: Bench, broken: Collection[str]) -> tuple[SuiteRun, set[str]] | None:
    """Bar, too, the tests that pass only after a broken one: they would kill every mutant.

    None if ever more fail. That is the suite's fault, and no crash, which would cost it its coverage too.
    """
    barred = set(broken)
    for _ in range(_CONTROL_TRIES):
        control = runner.run("control", "all", 2 * bench.settings.test_timeout, barred)
        if not control.failures:
            return control, barred
        barred |= control.failures.keys()
    return None


def _verdict(mutant: Mutant, run: SuiteRun) -> Verdict:
    for test, failure in run.failures.items():
        if _NOT_LOADABLE.search(failure.message):
            return Verdict(mutant, "invalid", cause=failure.message[:200])
        return Verdict(mutant, "killed", test, failure.cause)
    return Verdict(mutant, "survived")
