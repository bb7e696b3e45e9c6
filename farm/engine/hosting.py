"""What a standing farm needs of a track, beyond running it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol

from farm.engine.results.folder import TrackCampaign

EntryScores = dict[str, dict[str, float | None]]
"""For each setup, an entry's mean of each measure, and its number of `scored_runs`."""


class OfferedSimulator(Protocol):
    """A simulator that the operator runs for everyone. Only the tracks that use it know more of it."""

    @property
    def label(self) -> str: ...


class Hosting(Generic[TrackCampaign]):
    """As it is, this suits a track that needs no simulator, and that only operators can use."""

    # Whether the track can run an author's code in a sandbox.
    has_sandbox: ClassVar[bool] = False
    # What a competition's leaderboard shows of an entry. The first one ranks.
    measures: ClassVar[tuple[str, ...]] = ()

    def simulators_named(self, campaign: TrackCampaign) -> dict[str, Any]:
        """What a submission says of its simulators, which are the farm's and don't travel with it."""
        return {}

    def on_simulators(
        self, campaign: TrackCampaign, named: dict[str, Any], offered: Sequence[OfferedSimulator]
    ) -> TrackCampaign:
        """The campaign on those of the farm's simulators that fit `simulators_named`."""
        return campaign

    def authors_part(self, campaign: TrackCampaign) -> TrackCampaign:
        """The campaign without what `on_simulators` gave it, which is the operator's."""
        return campaign

    def pools_of(self, campaign: TrackCampaign, offered: Sequence[OfferedSimulator]) -> dict[str, int]:
        """For each setup that needs a simulator, its place in `offered`. Raises `InputError` if none fits."""
        return {}

    def check_for_sandbox(self, campaign: TrackCampaign, files: Path, setups_too: bool) -> list[Path]:
        """Raise `InputError` for what a sandbox can't give, and return the files that the farm would read."""
        return []

    def for_checks(self, campaign: TrackCampaign) -> TrackCampaign:
        """An author's campaign, such that checking it runs none of its code."""
        return campaign

    def describe_setups(self, campaign: TrackCampaign) -> list[dict[str, Any]]:
        """What an author needs to know of each setup."""
        return [{"name": name, "budget": str(campaign.budget_of(name))} for name in campaign.setups]

    def entry_scores(self, location: str, tool: str) -> EntryScores:
        """A finished entry's `measures`."""
        return {}
