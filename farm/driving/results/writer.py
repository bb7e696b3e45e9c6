"""Writing a driving campaign's results."""

import os
from collections.abc import Iterable

from farm.driving.oracle.records import TestRecord
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.run_files import RunFiles
from farm.engine.campaign.runs import RunKey
from farm.engine.results.manifest import Manifest
from farm.engine.results.store import Store
from farm.engine.results.writer import BaseWriter


class ResultsWriter(BaseWriter[RunFiles]):
    """The engine's writer, taking tests."""

    folder: ResultsFolder

    def __init__(
        self, location: str | os.PathLike[str], manifest: Manifest, redo: Iterable[RunKey] = ()
    ) -> None:
        super().__init__(ResultsFolder(Store(location), manifest), RunFiles, redo)

    def add(self, key: RunKey, record: TestRecord) -> None:
        """Append a run's next test."""
        self.run(key).add(record)
