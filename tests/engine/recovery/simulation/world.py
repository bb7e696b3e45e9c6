"""Time, chance and the network."""

import heapq
import itertools
import random

LONGEST_JOB_S = 3600


class World:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.now = self.down_until = 0.0
        self._agenda = []
        self._order = itertools.count()

    def clock(self):
        return self.now

    def after(self, seconds, action, *args):
        heapq.heappush(self._agenda, (self.now + seconds, next(self._order), action, args))

    def delay(self):
        """Mostly short, and now and then long enough to outlast a restart."""
        return self.random.uniform(0, 3 if self.random.random() < 0.03 else 0.03)

    def send(self, action, *args):
        """Deliver a message late, and so in any order."""
        self.after(self.delay(), action, *args)

    def sleep(self, seconds):
        """Let everything else happen meanwhile."""
        until = self.now + seconds
        assert until < LONGEST_JOB_S, "the job never ends"
        while self._agenda and self._agenda[0][0] <= until:
            self.now, _, action, args = heapq.heappop(self._agenda)
            action(*args)
        self.now = until
