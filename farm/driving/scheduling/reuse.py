"""Answers a road from an earlier drive of it, for a campaign with `reuse_drives`."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping

from farm.driving.oracle.records import Finding
from farm.driving.scheduling.runs import Drive

# About ten thousand drives with their traces. Past it, the least recently used are forgotten.
MAX_BYTES = 256 * 2**20

Driven = tuple[str, bytes, Finding]
"""A setup's name, a packed road, and what became of it."""


def size_of(road: bytes, finding: Finding) -> int:
    """Roughly the memory that a remembered drive takes."""
    return 1000 + len(road) + len(finding.trace or b"")


class KnownDrives:
    """One job's drives, finished and under way. `identities` is equal for setups that drive alike."""

    def __init__(self, identities: Mapping[str, str], stored: Iterable[Driven] = ()) -> None:
        self._identities = identities
        self._findings: OrderedDict[tuple[str, bytes], Finding] = OrderedDict()
        self._bytes = 0
        self._under_way: dict[tuple[str, bytes], list[Drive]] = {}
        for setup, road, finding in stored:
            self._remember((identities[setup], road), finding)

    def answer(self, drive: Drive) -> bool:
        """Give a drive its finding, if its road was driven before."""
        if not (finding := self._findings.get(key := self._key(drive))):
            return False
        self._findings.move_to_end(key)
        drive.finding = finding._replace(reused=True, simulation_s=0.0)
        drive.prepaid_s = finding.simulation_s
        return True

    def follows(self, drive: Drive) -> bool:
        """Whether the drive now waits for another of the same road. If not, later ones will wait for it."""
        waiting = self._under_way.setdefault(self._key(drive), [])
        waiting.append(drive)
        return len(waiting) > 1

    def note_end(self, drive: Drive) -> list[Drive]:
        """Take a drive that has left its simulator, well or not, and return those that waited for it."""
        key = self._key(drive)
        if drive.finding and drive.finding.outcome != "error":
            self._remember(key, drive.finding)
        return self._under_way.pop(key)[1:] if drive in self._under_way.get(key, ())[:1] else []

    def _key(self, drive: Drive) -> tuple[str, bytes]:
        return self._identities[drive.run.attempt_id.key.setup], drive.road

    def _remember(self, key: tuple[str, bytes], finding: Finding) -> None:
        if key not in self._findings:
            self._findings[key] = finding
            self._bytes += size_of(key[1], finding)
        while self._bytes > MAX_BYTES:
            (_, road), oldest = self._findings.popitem(last=False)
            self._bytes -= size_of(road, oldest)
