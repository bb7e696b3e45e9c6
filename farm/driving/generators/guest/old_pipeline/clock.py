"""The old pipeline's wall clock, played from a budget that may only move when tests are charged."""

import time

from farm.driving.generators.run import Run

from .spin import SpinWatch

SECONDS_PER_TEST = 48
BUDGET_EXIT = 123

# A tool is stalled once it has looked at the clock this often, and for this long, without submitting.
STALL_LOOKS = 10
STALL_S = 10.0
# The end is near within the longer of these, but never in the first third of the budget.
NEAR_END_S = 600.0
NEAR_END_SHARE = 0.1

_FIRST_WATCH_S = 0.1


class Clock:
    """Shows the budget in seconds. A tool that stops submitting sees it run on, or run out.

    - A loop that does nothing but wait for the end sees the end at once.
    - So does a tool that stalls near the end, for much longer than it has ever paused.
    - Any other stalled tool may be searching offline: it sees real time pass, as it would have then.

    A submission sets the clock back to the budget, so none of this costs the tool anything.
    """

    def __init__(self, run: Run, folder: str) -> None:
        budget = run.setup.budget
        self._run = run
        self._scale = SECONDS_PER_TEST if budget.kind == "tests" else 1
        self._runs_by_itself = budget.kind == "wall"
        total_s = budget.amount * self._scale
        self.total_s = int(total_s) if total_s == int(total_s) else total_s
        self._watch = SpinWatch(folder)
        self._near_end_s = min(max(NEAR_END_S, NEAR_END_SHARE * total_s), total_s * 2 / 3)
        self._longest_pause_s = 0.0
        self._reset()

    def look(self) -> float:
        """The seconds that remain. Ends the run if the tool keeps looking long after the end."""
        now = time.monotonic()
        if self._looks == 0:
            self._first_look_at = now
        self._looks += 1
        self._pause_s = now - self._first_look_at
        remaining_s = float(self._run.remaining * self._scale)
        if self._is_idle() or self._has_given_up(remaining_s):
            self._end()
        elif self._is_stalled(STALL_S) and not self._runs_by_itself:
            remaining_s = max(0.0, remaining_s - (self._pause_s - STALL_S))
        return 0.0 if self._is_over else remaining_s

    def submitting(self) -> None:
        """Note that the tool is about to submit a test."""
        if self._looks >= STALL_LOOKS:
            self._longest_pause_s = max(self._longest_pause_s, self._pause_s)
        self._reset()

    def close(self) -> None:
        """Stop watching the tool, which is done."""
        self._watch.stop()

    def _reset(self) -> None:
        self._watch.stop()
        self._looks = 0
        self._first_look_at = self._pause_s = 0.0
        self._next_watch_s = _FIRST_WATCH_S
        self._is_over = False

    def _end(self) -> None:
        if self._is_over:
            raise SystemExit(BUDGET_EXIT)
        self._reset()
        self._is_over = True

    def _is_idle(self) -> bool:
        if self._watch.is_idle():
            return True
        if self._pause_s >= self._next_watch_s:
            # Ever more rarely, because a watched tool runs slower.
            self._next_watch_s = 2 * self._pause_s + 1
            self._watch.stop()
            self._watch.start()
        return False

    def _has_given_up(self, remaining_s: float) -> bool:
        is_near_end = remaining_s <= self._near_end_s
        return (self._is_over or is_near_end) and self._is_stalled(max(STALL_S, 3 * self._longest_pause_s))

    def _is_stalled(self, for_s: float) -> bool:
        return self._looks >= STALL_LOOKS and self._pause_s > for_s
