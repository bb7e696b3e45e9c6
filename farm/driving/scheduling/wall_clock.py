"""The time that a wall budget counts."""

# A message that takes longer than this was held up, by the network or by the farm.
_USUAL_TRANSIT_S = 0.5


class WallClock:
    """Counts while a run's generator works, or one of its roads is driven to a verdict.

    So start-up, replay, waiting for a simulator, drives that fail and messages that are held up are free.
    """

    def __init__(self, spent_s: float) -> None:
        self.spent_s = spent_s
        self._answered_at: float | None = None
        # The counted spans of the present batch, none touching. Drives side by side count once.
        self._spans: list[tuple[float, float]] = []

    def note_answer(self, now: float) -> None:
        """The generator gets the answer to its batch."""
        self._answered_at, self._spans = now, []

    def note_generation(self, now: float, generation_s: float) -> None:
        """The next batch has come, which by the generator's own clock took `generation_s`."""
        since = now - generation_s if self._answered_at is None else self._answered_at
        self.spent_s += max(generation_s, _counted(now - since, generation_s))

    def note_drive(self, sent_at: float, now: float, worked_s: float, free_s: float = 0.0) -> None:
        """A lease is back, which by its simulator's own clock took `worked_s`, and `free_s` for the farm."""
        start, end = sent_at, sent_at + _counted(now - sent_at - free_s, worked_s)
        apart = []
        for span in self._spans:
            if span[1] < start or span[0] > end:
                apart.append(span)
            else:
                start, end = min(start, span[0]), max(end, span[1])
                self.spent_s -= span[1] - span[0]
        self._spans = [*apart, (start, end)]
        self.spent_s += end - start

    def while_generating(self, now: float) -> float:
        """The time spent, if the generator has been at work since its last answer."""
        return self.spent_s + (0.0 if self._answered_at is None else now - self._answered_at)


def _counted(elapsed_s: float, worked_s: float) -> float:
    return elapsed_s if elapsed_s - worked_s <= _USUAL_TRANSIT_S else worked_s
