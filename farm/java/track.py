"""Java unit-test generation as a track of the engine."""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from farm.core.errors import InputError
from farm.core.wording import count_of, duration
from farm.engine.campaign.runs import RunKey
from farm.engine.hosting import Hosting
from farm.engine.results.layout import MANIFEST
from farm.engine.results.manifest import Manifest
from farm.engine.results.stages import Rows
from farm.engine.results.store import Store
from farm.engine.results.writer import BaseWriter
from farm.engine.track import Needs, StagedTrack, StageInput, TextTable
from farm.java import runs
from farm.java.campaign import JavaCampaign
from farm.java.class_sources import class_sources
from farm.java.generation.runtool import tool_files
from farm.java.jvm.jdk import find_jdk
from farm.java.results.folder import STAGE_NAMES, JavaFolder, jars_folder, source_file

if TYPE_CHECKING:
    from farm.engine.report.page import Page


class JavaTrack(StagedTrack[JavaCampaign]):
    """A run is one tool on one class with one budget: it generates, and four stages assess."""

    folder_type = JavaFolder

    @property
    def hosting(self) -> Hosting[JavaCampaign]:
        from farm.java.hosting import JavaHosting

        return JavaHosting()

    def check(self, campaign: JavaCampaign) -> dict[str, str]:
        return runs.versions(campaign)

    def estimate(self, campaign: JavaCampaign, runs: list[RunKey]) -> list[str]:
        setups = [campaign.setups[campaign.cell(key.setup).setup] for key in runs]
        return [
            f"Classes:       {sum(len(subject.classes) for subject in campaign.subjects.values())}",
            f"Generation:    {duration(sum(s.budget * s.cores for s in setups))} of a core, then assessment",
            f"Measured with: {campaign.simulator_label}",
        ]

    def export(self, location: str, out: Path) -> str:
        from farm.java.juge.exporting import export_juge

        return count_of(export_juge(JavaFolder.open(location), out), "run")

    def writer(self, location: str, manifest: Manifest, redo: Iterable[RunKey] = ()) -> BaseWriter[Any]:
        # A standing farm takes up its unfinished jobs after an upgrade, without planning a resume.
        store = Store(location)
        if store.exists(MANIFEST) and (cause := JavaFolder(store, manifest).outdated()):
            raise InputError(f"{store}: old and new results don't mix. {cause}")
        return super().writer(location, manifest, redo)

    def stage_names(self, campaign: JavaCampaign) -> Sequence[str]:
        return STAGE_NAMES

    def prepare(self, campaign: JavaCampaign, keep: Callable[[str, bytes], None]) -> runs.Pins:
        pins = runs.pin(campaign)
        keep("jars.json", json.dumps(pins._asdict(), indent=1).encode())
        for subject, class_name, source in class_sources(campaign, find_jdk(pins.java)):
            keep(source_file(subject, class_name), source)
        for name, tool in campaign.tools.items():
            for file in tool_files(Path(tool.runtool)) if tool.runtool else ():
                if file.suffix == ".jar":
                    keep(
                        f"{jars_folder(name)}/{file.as_posix()}", Path(tool.runtool or "", file).read_bytes()
                    )
        return pins

    def needs(self, campaign: JavaCampaign, key: RunKey) -> Needs:
        setup = campaign.setups[campaign.cell(key.setup).setup]
        return Needs({"CPU": setup.cores, "memory": int(setup.memory)})

    def run_stage(self, stage: str, campaign: JavaCampaign, given: StageInput) -> Rows:
        rows = {name: own for record in given.earlier for name, own in record.rows.items() if own}
        new = runs.run_stage(
            stage, campaign, given.shared, given.key, rows, given.scratch, given.sandboxed, given.job
        )
        for row in new.get("generation", ()):
            given.log(f"{row['log']}\n{row['detail'] or ''}")
        return new

    def page(self, folder: JavaFolder, test: str | None = None) -> "Page":
        from farm.java.results.report import build_page

        return build_page(folder, test)

    def totals(self, location: str) -> list[TextTable]:
        from farm.java.results.standings import Standings
        from farm.java.results.tables import by_budget, leaderboard

        folder = JavaFolder.open(location)
        standings = Standings.of(folder)
        return [
            TextTable.of(table, f"{table.title} ({folder.simulator})", 2)
            for table in (leaderboard(standings), by_budget(standings))
        ]

    def summary(self, location: str) -> dict[str, Any]:
        from farm.java.results.standings import Standings

        folder = JavaFolder.open(location)
        standings = Standings.of(folder)
        return {
            "simulator": folder.simulator,
            "tools": standings.leaderboard(),
            "setups": standings.by_setup(),
        }
