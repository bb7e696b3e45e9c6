"""What the routes need of the running farm behind them."""

from typing import Any, Protocol

from farm.operations.service.jobs import StoredJob


class FarmControls(Protocol):
    """What an operator can do to any running farm."""

    def status(self) -> dict[str, Any]: ...

    def drain(self, node: str, undo: bool) -> None: ...

    def pause(self, job: str, paused: bool) -> None: ...


class JobControls(FarmControls, Protocol):
    """What carries a standing farm's jobs out."""

    def take(self, job: StoredJob) -> None: ...

    def cancel(self, job: StoredJob) -> None: ...
