"""What a tool is asked to do, and what comes of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from farm.core.sandbox.limits import Limits
from farm.core.sandbox.tree import Sandbox
from farm.java.campaign import JavaSetup
from farm.java.jvm.jdk import Jdk
from farm.java.target import Target


class Task(NamedTuple):
    """One class for one tool. `folder` is the run's own, and empty."""

    target: Target
    sources: str | None
    setup: JavaSetup
    jdk: Jdk
    seed: int
    folder: Path
    sandbox: Sandbox | None = None

    @property
    def work(self) -> Path:
        """The tool's working folder."""
        return self.folder / "work"

    @property
    def tests(self) -> Path:
        """Where the tool leaves its tests."""
        return self.work / "temp" / "testcases"

    @property
    def limits(self) -> Limits:
        """What the tool may take."""
        return Limits(self.setup.memory, self.setup.disk, self.setup.cores)

    @property
    def patience_s(self) -> float:
        """The competition waits twice the budget, and then takes whatever files there are."""
        return 2 * self.setup.budget


@dataclass
class Outcome:
    """How generation ended: `ok`, `timeout`, `exited`, `protocol`, `out_of_memory` or `out_of_disk`."""

    status: str = "ok"
    detail: str = ""
    preparation_s: float = 0.0
    generation_s: float = 0.0
    log: str = ""
    classpath: list[Path] = field(default_factory=list)
