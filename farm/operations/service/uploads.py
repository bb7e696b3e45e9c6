"""Turns a tool that was uploaded by itself into a campaign, under a preset or a competition's rules."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from farm.core.errors import InputError, suggest
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.checking import changed
from farm.engine.hosting import OfferedSimulator
from farm.engine.planning.loading import load_any_campaign, presets
from farm.engine.track import hosting_of
from farm.engine.uploaded import unpack_upload
from farm.operations.service import submission


class Upload(NamedTuple):
    """One file or a zip. `entry` names the part to start, and `changes` are made to a preset's setups."""

    content: bytes
    filename: str
    entry: str | None
    preset: str | None
    changes: dict[str, Any]

    def campaign(
        self, files: Path, rules: BaseCampaign | None, simulators: Sequence[OfferedSimulator], max_bytes: int
    ) -> BaseCampaign:
        """Put the tool among a job's `files`. Of the campaign's paths, the sender chooses none."""
        base = rules or preset_on(self.preset, simulators, files)
        name = unpack_upload(self.content, self.filename, folder := files / "upload", max_bytes)
        hosting = hosting_of(base)
        entry = (self.entry or "").strip() or (hosting.form.default_entry if hosting.form else "")
        setups = None if rules else {key: changed(setup, self.changes) for key, setup in base.setups.items()}
        return changed(
            base, {"name": name, "tools": {name: hosting.uploaded_tool(folder, entry)}, "setups": setups}
        )


def offered_presets(simulators: Sequence[OfferedSimulator]) -> dict[str, BaseCampaign]:
    """The presets that this farm can run."""
    offered = {}
    for name in sorted(presets()):
        with suppress(InputError), TemporaryDirectory() as folder:
            offered[name] = preset_on(name, simulators, Path(folder))
    return offered


def preset_on(name: str | None, simulators: Sequence[OfferedSimulator], files: Path) -> BaseCampaign:
    """A preset, or the default setup, as this farm would run it. Raises `InputError` if it can't."""
    known = presets()
    if name and name not in known:
        raise InputError(f"There is no setup {name!r:.80}. {suggest(name, known)}")
    preset = load_any_campaign(known[name] if name else {"tools": {"random": "random"}})
    return submission.unpack(submission.pack(preset), files, simulators)
