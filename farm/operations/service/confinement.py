"""The bounds of an author's job. They are checked at intake, and again before the job starts."""

from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.trial import why_no_sandbox
from farm.core.sandbox.view import is_shared
from farm.core.wording import count_of, size
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.section import normal_key
from farm.engine.results.store import is_uri
from farm.engine.scheduling.run_limit import FEWEST_RUNS
from farm.engine.track import find_track, hosting_of
from farm.operations.service.token import default_path

MAX_LIMITS = Limits(4 * 2**30, cores=2)

_WAY_OUT = "Its operator can allow them with `farm serve --no-sandbox`."


def require_sandbox(state: Path, results: str | None) -> None:
    """Raise `InputError` unless this machine has a sandbox, and it hides the farm's own folders."""
    private = [state, default_path(), *([Path(results)] if results and not is_uri(results) else [])]
    shown = [f"{path} lies in a folder that a sandbox shows." for path in private if is_shared(path)]
    if cause := next(iter(shown), None) or why_no_sandbox():
        raise InputError(f"{cause} So this farm takes no authors' jobs. {_WAY_OUT}")


def require_safe_to_load(values: dict[str, Any]) -> None:
    """Raise `InputError` for an author's campaign whose loading would read the files that it names."""
    for key, value in ((normal_key(key), value) for key, value in values.items()):
        if key == "track":
            _require_sandboxed_track(find_track(value).name)
        if (key == "benchmarks_list" and value) or (key == "subjects" and isinstance(value, str)):
            raise InputError(f"{key}: an author's job names its subjects itself.")


def require_own_files(campaign: BaseCampaign, files: Path) -> None:
    """Raise `InputError` if a campaign names a file that it didn't bring, or a server."""
    hosting_of(campaign).authors_part(campaign).with_paths(lambda path: _inside(path, files))
    for path in campaign.needed_files():
        _inside(path, files)
    for address in campaign.addresses():
        raise InputError(f"{address}: an author's job may not have the farm call another server.")


def require_fit_for_sandbox(campaign: BaseCampaign, files: Path, agents_too: bool = True) -> None:
    """Raise `InputError` for what can't run in a sandbox, or would have the farm read for it outside."""
    _require_sandboxed_track(campaign.track)
    for file in hosting_of(campaign).check_for_sandbox(campaign, files, agents_too):
        if not is_shared(file):
            _inside(str(file), files)


def require_modest(campaign: BaseCampaign, most: Limits, setups_too: bool) -> None:
    """Raise `InputError` if an author raises a run's limits past those that the operator allows."""
    for place, asked in hosting_of(campaign).limits_asked(campaign, setups_too).items():
        if asked.memory_bytes > most.memory_bytes or asked.cores > most.cores:
            allowed = f"{size(most.memory_bytes)} of memory and {count_of(int(most.cores), 'core')}"
            raise InputError(f"{place}: this farm gives an author's run at most {allowed}.")
    if setups_too and (campaign.parallel_runs or 0) > FEWEST_RUNS:
        raise InputError(
            f"parallel_runs: an author may ask for at most {FEWEST_RUNS}. Without it, the job gets enough."
        )


def _inside(path: str, files: Path) -> str:
    if not Path(path).resolve().is_relative_to(files):
        raise InputError(f"{path}: an author's job may use only the files that it brings.")
    return path


def _require_sandboxed_track(track: str) -> None:
    if not find_track(track).hosting.has_sandbox:
        raise InputError(
            f"Track {track} has no sandbox, so this farm takes no authors' jobs of it. {_WAY_OUT}"
        )
