"""What a competition gives the engine to become a track, and how tracks are found."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import DEFAULT_TRACK, BaseCampaign
from farm.engine.campaign.identity import Identity
from farm.engine.campaign.runs import RunKey
from farm.engine.hosting import Hosting
from farm.engine.results.folder import BaseFolder, TrackCampaign
from farm.engine.results.layout import REPORT
from farm.engine.results.manifest import Manifest, read_manifest, track_of
from farm.engine.results.run_files import BaseRunFiles
from farm.engine.results.stages import Rows, StageFiles, StageRecord
from farm.engine.results.store import Store, shown
from farm.engine.results.writer import BaseWriter

if TYPE_CHECKING:
    from farm.engine.report.page import Page
    from farm.engine.report.table import Table


class TextTable(NamedTuple):
    """A table for the terminal. The first `names` columns hold names, and the others figures."""

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int = 1

    @classmethod
    def of(cls, table: "Table", title: str, names: int) -> "TextTable":
        """A table of the report, without its intervals."""
        rows = [
            [column.show(value) for column, value in zip(table.columns, row, strict=True)]
            for row in table.rows
        ]
        return cls(title, [column.title for column in table.columns], rows, names)


class Track(ABC, Generic[TrackCampaign]):
    """One competition: its campaign file, its results and its report.

    Every process of a farm may load a track, so heavy libraries are imported inside its methods.
    """

    folder_type: type[BaseFolder[TrackCampaign]]
    files_type: ClassVar[type[BaseRunFiles]]

    @property
    def campaign_model(self) -> type[TrackCampaign]:
        """What the track's campaign file holds."""
        return self.folder_type.campaign_model

    @property
    def name(self) -> str:
        """The value of a campaign's `track:`."""
        return self.campaign_model.model_fields["track"].default

    @property
    def hosting(self) -> Hosting[TrackCampaign]:
        """How a standing farm takes the track's jobs."""
        return Hosting()

    @abstractmethod
    def check(self, campaign: TrackCampaign) -> dict[str, str]:
        """Raise `InputError` for whatever can't work, and return a digest of each tool's version."""

    @abstractmethod
    def write_report(self, location: str) -> list[str]:
        """Write `report.html` into a results folder, and return what a reader must be warned of."""

    @abstractmethod
    def totals(self, location: str) -> list[TextTable]:
        """The tables that a campaign ends with in the terminal."""

    @abstractmethod
    def summary(self, location: str) -> dict[str, Any]:
        """A folder's `simulator` and the figures of its `tools`, for `--json`."""

    def check_to_submit(self, campaign: TrackCampaign) -> None:
        """As `check`, on a machine that only sends the campaign to a standing farm."""
        self.check(campaign)

    def identities(self, campaign: TrackCampaign) -> dict[str, Identity]:
        """For each setup, what decides its results beside the tool, with the files as they are now."""
        return {}

    def estimate(self, campaign: TrackCampaign, runs: list[RunKey]) -> list[str]:
        """Lines on what the runs will cost, for `--dry-run`."""
        return []

    def export(self, location: str, out: Path) -> str:
        """Write a results folder in the layout of the track's competition, and say how much: "3 runs"."""
        raise InputError(f"{shown(location)}: results of track {self.name} have no layout to be exported in.")

    def conclude(self, location: str) -> tuple[list[str], list[TextTable]]:
        """`write_report` and then `totals`, for a track that can do both in less time."""
        return self.write_report(location), self.totals(location)

    def prepare_report(self, campaign: TrackCampaign) -> None:
        """Load what `write_report` will need. Called in a thread of its own, while the campaign runs."""
        for module in ("pandas", "farm.engine.report.page", "matplotlib.backends.backend_svg"):
            import_module(module)

    def writer(self, location: str, manifest: Manifest, redo: Iterable[RunKey] = ()) -> BaseWriter[Any]:
        """Take a results folder for writing."""
        return BaseWriter(self.folder_type(Store(location), manifest), self.files_type, redo)


class StageInput(NamedTuple):
    """What a stage works with. `shared` is what the track prepared, and `scratch` an empty folder.

    If it is `sandboxed`, the tool is an author's, and must run in a sandbox. `log` takes what it printed.
    """

    key: RunKey
    seed: int
    shared: Any
    earlier: Sequence[StageRecord]
    scratch: Path
    sandboxed: bool
    job: str = ""
    log: Callable[[str], None] = print


class Needs(NamedTuple):
    """What a run's process reserves, by Ray's names, and where it goes.

    Runs with the same `queue` follow each other. One that is `beside_driver` runs where the job was started.
    """

    resources: Mapping[str, float]
    queue: str | None = None
    beside_driver: bool = False


class StagedTrack(Track[TrackCampaign]):
    """A track whose run is a few plain functions, called in turn by one Ray task.

    Each stage's rows are stored as it ends, and a run that is lost goes on after its last stored stage. A
    tool's bad answer is a result, and belongs in the rows. An exception makes the run `crashed`.
    """

    files_type = StageFiles

    @abstractmethod
    def stage_names(self, campaign: TrackCampaign) -> Sequence[str]:
        """The stages of every run, in order."""

    @abstractmethod
    def run_stage(self, stage: str, campaign: TrackCampaign, given: StageInput) -> Rows:
        """Carry out one stage. The campaign's paths are those of the node that this is called on."""

    @abstractmethod
    def page(self, folder: Any, test: str | None = None) -> "Page":
        """The report of a folder of `folder_type`. `test` names a test of significance, if not its own."""

    def write_report(self, location: str) -> list[str]:
        from farm.engine.report.page import to_html

        folder = self.folder_type.open(location)
        folder.write_summaries()
        page = self.page(folder)
        folder.write_bytes(REPORT, to_html(page))
        return list(page.warnings)

    def prepare(self, campaign: TrackCampaign, keep: Callable[[str, bytes], None]) -> Any:
        """Work out once what all runs share. `keep` stores a file under `inputs/` in the results."""

    def files_for_stages(self, campaign: TrackCampaign) -> list[str]:
        """The files and folders that are sent to every node which runs a stage."""
        return campaign.needed_files()

    def needs(self, campaign: TrackCampaign, key: RunKey) -> Needs:
        """By default, a CPU anywhere."""
        return Needs({"CPU": 1})


def find_track(name: object = None) -> Track[Any]:
    """The track installed under the entry point `sdc_farm.tracks`; without a name, driving."""
    return _load(str(name or DEFAULT_TRACK).strip().lower())


def hosting_of(campaign: BaseCampaign) -> Hosting[Any]:
    """How a standing farm takes this campaign."""
    return find_track(campaign.track).hosting


def open_results(location: str | os.PathLike[str]) -> BaseFolder[Any]:
    """A results folder of any track."""
    store = Store(location)
    manifest = read_manifest(store)
    return find_track(track_of(manifest)).folder_type(store, manifest)


@cache
def _load(name: str) -> Track[Any]:
    installed = entry_points(group="sdc_farm.tracks")
    if name not in installed.names:
        raise InputError(f"Unknown track '{name}'. {suggest(name, installed.names)}")
    return installed[name].load()()
