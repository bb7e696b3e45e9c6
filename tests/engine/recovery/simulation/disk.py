"""A results writer that keeps its folder in memory, and loses with its process what it has not flushed."""

from collections import Counter, defaultdict
from types import SimpleNamespace

from farm.driving.results.run_files import Totals


class Disk:
    """What survives the metrics actor."""

    location, unit = "memory", "test"
    store = SimpleNamespace(disk_bytes=lambda: (None, None), exists=lambda name: False)

    def __init__(self, campaign):
        self.campaign = campaign
        self.runs = campaign.runs
        self.tests = defaultdict(list)
        self.ended, self.superseded = {}, Counter()

    def final_endings(self):
        return dict(self.ended)

    def started_runs(self):
        return set()  # Only the dashboards ask.


class Files:
    def __init__(self, disk, key):
        self._disk, self._key = disk, key
        self.records, self.ending = list(disk.tests[key]), None

    @property
    def totals(self):
        outcomes = Counter(record.finding.outcome for record in self.records)
        return Totals(outcomes, charged_s=sum(record.charged_s for record in self.records))

    @property
    def steps(self):
        return len(self.records)

    def add(self, record):
        self.records.append(record)

    def log(self, lines):
        pass

    def reopen(self):
        self.ending = None
        self._disk.ended.pop(self._key, None)

    def flush(self):
        stored = self._disk.tests[self._key]
        assert self.records[: len(stored)] == stored, "a stored test was replaced"
        self._disk.tests[self._key] = list(self.records)
        if self.ending:
            self._disk.ended[self._key] = self.ending


class Writer:
    """Takes any test, in any order, so that only the code under test keeps duplicates out."""

    def __init__(self, disk):
        self.folder, self._runs = disk, {}

    def run(self, key):
        if key not in self._runs:
            self._runs[key] = Files(self.folder, key)
        return self._runs[key]

    def supersede(self, key):
        assert key.tool == "unseeded", f"{key} is deterministic, yet was taken to have diverged"
        self._runs.pop(key, None)
        self.folder.tests[key] = []
        self.folder.superseded[key] += 1

    def check_run(self, key):
        self.run(key).flush()
        return []

    def unwritten(self):
        return 0

    def flush(self):
        for files in self._runs.values():
            files.flush()

    def release(self):
        pass
