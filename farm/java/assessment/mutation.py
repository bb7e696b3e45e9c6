"""Facing a suite with a sample of PIT's mutants."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from farm.core.errors import FarmError
from farm.java.assessment.bench import Bench
from farm.java.assessment.runner import SuiteRun, SuiteRunner
from farm.java.suite import Files
from farm.java.target import Mutant

# A mutant's loops are endless after this many turns, plus a multiple of the most that any test needs.
_TURNS, _TURNS_FACTOR = 20_000_000, 100
_TIME_FACTOR = 3
_CONTROL_TRIES = 10
_NOT_LOADABLE = re.compile(r"java\.lang\.(VerifyError|ClassFormatError)")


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
    bench: Bench, compiled: Files, broken: Collection[str], covered_lines: Collection[int], reuse: bool = True
) -> list[Verdict]:
    """Each mutant on a covered line faces the tests that aren't broken, until one fails.

    With `reuse`, mutants share a JVM. If the original fails in it afterwards, they have left traces, and all
    are judged again in a JVM each.
    """
    mutants = sample(bench.target.mutants())
    verdicts = {mutant: Verdict(mutant, "uncovered") for mutant in mutants}
    # Without line numbers in the class, no mutant can be ruled out.
    reached = [mutant for mutant in mutants if mutant.line in covered_lines or mutant.line <= 0]
    if not reached:
        return list(verdicts.values())
    with SuiteRunner(bench, compiled, reuse) as runner:
        control, barred = _control(runner, bench, broken)
        test_s = max(bench.settings.test_timeout, _TIME_FACTOR * control.longest_s)
        max_turns, spent_s = _TURNS + _TURNS_FACTOR * control.most_turns, 0.0
        for mutant in reached:
            if spent_s > bench.settings.mutation_timeout:
                verdicts[mutant] = Verdict(mutant, "not_run")
                continue
            run = runner.run(mutant.number, "kill", test_s, barred, max_turns)
            verdicts[mutant], spent_s = _verdict(mutant, run), spent_s + run.own_s
        left_traces = reuse and runner.run("control", "kill", test_s, barred).failures
    if left_traces:
        return judge_mutants(bench, compiled, broken, covered_lines, reuse=False)
    return list(verdicts.values())


def _control(runner: SuiteRunner, bench: Bench, broken: Collection[str]) -> tuple[SuiteRun, set[str]]:
    """Bar, too, the tests that pass only after a broken one: they would kill every mutant."""
    barred = set(broken)
    for _ in range(_CONTROL_TRIES):
        control = runner.run("control", "all", 2 * bench.settings.test_timeout, barred)
        if not control.failures:
            return control, barred
        barred |= control.failures.keys()
    raise FarmError(f"Tests keep failing on the original class, such as {next(iter(control.failures))}.")


def _verdict(mutant: Mutant, run: SuiteRun) -> Verdict:
    for test, failure in run.failures.items():
        if _NOT_LOADABLE.search(failure.message):
            return Verdict(mutant, "invalid", cause=failure.message[:200])
        return Verdict(mutant, "killed", test, failure.cause)
    return Verdict(mutant, "survived")
