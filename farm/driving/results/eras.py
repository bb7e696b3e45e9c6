"""What a reader of stored results must know about the release of BeamNG.tech behind them."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow.compute as pc

from farm.driving.results.folder import ResultsFolder
from farm.driving.simulators.builtin.named import INFERRED, INFERRED_NAME
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.era import Era, era_of, is_barren, mismatch
from farm.engine.results.layout import MANIFEST
from farm.engine.results.store import is_uri


def eras_in(folder: ResultsFolder) -> dict[str, Era | None]:
    """Each setup's era. Imported results have none: their campaign is made up."""
    if "imported" in folder.manifest:
        return dict.fromkeys(folder.campaign.setups)
    return {
        name: era_of(folder.campaign.simulator_of(name), folder.simulator_versions.get(name, ()))
        for name in folder.campaign.setups
    }


def mismatches(folders: list[ResultsFolder], other: Era | None) -> list[str]:
    """A warning for each era in the folders that doesn't belong with another."""
    found = (mismatch(era, other) for folder in folders for era in eras_in(folder).values())
    return list(dict.fromkeys(filter(None, found)))


def remarks_on(folder: ResultsFolder) -> list[str]:
    """That a profile is only inferred, and that a setup which found nothing could hardly have."""
    campaign, remarks = folder.campaign, []
    if any(isinstance(spec, BuiltinSpec) and spec.profile == INFERRED_NAME for spec in campaign.simulators()):
        remarks.append(f"The profile {INFERRED_NAME} is {INFERRED}.")
    barren = {name: era for name, era in eras_in(folder).items() if is_barren(era, campaign.setups[name])}
    if not barren:
        return remarks
    tests = folder.table("tests", ["setup", "outcome"])
    for name, era in barren.items():
        outcomes = set(tests.filter(pc.equal(tests["setup"], name))["outcome"].to_pylist())
        if era and "pass" in outcomes and "fail" not in outcomes:
            setup = campaign.setups[name]
            remarks.append(
                f"The setup {name} found nothing, and is known to find nothing on {era.name}. Since 0.33 the "
                "road graph lacks the gaps behind the competition's failures, and the built-in car stays "
                f"within an oob_tolerance of {setup.oob_tolerance:g} at aggression {setup.aggression:g}. "
                "This says nothing of the tools; try the setup of the preset beamng39."
            )
    return remarks


def stored_in(locations: Iterable[str]) -> list[ResultsFolder]:
    """The results folders among some files and folders. Only they say which release drove their tests."""
    found = (place for place in locations if is_uri(place) or Path(place, MANIFEST).is_file())
    return [ResultsFolder.open(place) for place in dict.fromkeys(found)]
