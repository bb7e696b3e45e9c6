"""What a standing farm needs of a track, beyond running it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol

from farm.core.errors import InputError
from farm.core.sandbox.limits import Limits
from farm.core.wording import count_of, crash_site
from farm.engine.results.folder import BaseFolder, TrackCampaign


class Board(NamedTuple):
    """One ranking of a campaign's tools. `titles` names its measures by key, the one that ranks first.

    `tools` has each one's `rank`, its `scored_runs` and its value of every measure, None where undefined.
    """

    titles: dict[str, str]
    tools: dict[str, dict[str, Any]]
    verdict: str
    higher_is_better: bool = True


class UploadForm(NamedTuple):
    """What an author is asked for: the upload, and if the track needs it, the part of that to start."""

    file: str
    entry: str | None = None
    default_entry: str = ""


class OfferedSimulator(Protocol):
    """A simulator that the operator runs for everyone. Only the tracks that use it know more of it."""

    @property
    def label(self) -> str: ...


class Hosting(Generic[TrackCampaign]):
    """As it is, this suits a track that needs no simulator, and that only operators can use."""

    # Whether the track can run an author's code in a sandbox.
    has_sandbox: ClassVar[bool] = False
    # Without it, the track takes no uploads and has no competitions.
    form: ClassVar[UploadForm | None] = None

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

    def limits_asked(self, campaign: TrackCampaign, setups_too: bool) -> dict[str, Limits]:
        """The memory and cores that a campaign asks for a run, by the place where it does."""
        return {}

    def for_checks(self, campaign: TrackCampaign) -> TrackCampaign:
        """An author's campaign, such that checking it runs none of its code."""
        return campaign

    def uploaded_tool(self, folder: Path, entry: str) -> Any:
        """The value under `tools:` for a folder that was uploaded through the `form`."""
        raise InputError("This track takes no uploads.")

    def describe_setups(self, campaign: TrackCampaign) -> list[dict[str, Any]]:
        """What an author needs to know of each setup, with all of it in words as `about`."""
        return [
            {"name": name, "about": count_of(setup.repetitions, "run")}
            for name, setup in campaign.setups.items()
        ]

    def as_phases(self, rules: TrackCampaign, final: TrackCampaign) -> tuple[TrackCampaign, TrackCampaign]:
        """A competition's two campaigns, such that no entry can change them or learn the final."""
        return rules, final

    def boards(self, location: str) -> dict[str, Board]:
        """A finished campaign's rankings, by name, as its report has them."""
        return {}

    def why_worthless(self, folder: BaseFolder[Any]) -> str | None:
        """Why a finished campaign shows nothing of its tools, if that is so."""
        endings = list(folder.endings().values())
        if not endings or any(ending.status == "done" for ending in endings):
            return None
        return f"Every run crashed or timed out. {crash_site(endings[0].error or '')}".strip()
