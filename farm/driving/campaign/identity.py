"""When two drives are comparable. Resuming, merging, verifying, reuse and the leaderboard all ask this."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from farm.core.errors import InputError
from farm.core.user_code.loading import locate
from farm.core.user_code.reference import split_reference
from farm.core.user_code.sources import Sources, digest_of
from farm.driving.agents.files import agent_data, agent_files
from farm.driving.campaign.paths import convert_setup, scenario_files
from farm.driving.scenario.distributions import ROWS
from farm.driving.scenario.families import FAMILIES
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.identity import UNKNOWN, Identity
from farm.engine.campaign.paths import file_name
from farm.engine.data_files import data_files

# These say how much a run may drive, not what a drive finds.
BUDGET_KEYS = {"budget", "generation_budget", "test_charge_s", "invalid_charge_s"}
# These count only where they are set, so that the stored identities of plain roads stay short.
_RARE_KEYS = ("light", "visibility_m", "worn_markings", "noise_m", "delay_s", "scenario", "parameters")

Digest = Callable[[Path], str]


def identity_of(spec: SimulatorSpec, setup: Setup, digest: Digest | None) -> Identity:
    """What decides a drive. Files count by content, and are `UNKNOWN` without a way to `digest` them.

    Folders, deadlines and the pool's size don't count.
    """
    unused = [key for key in _RARE_KEYS if getattr(setup, key) == getattr(Setup(), key)]
    conditions = convert_setup(setup, file_name).model_dump(
        mode="json", exclude={*BUDGET_KEYS, "repetitions", *unused}
    )
    agent, options = conditions.pop("agent"), conditions.pop("agent_options")
    identity: Identity = {}
    if split_reference(spec.kind):
        identity["simulator's data"] = _summed(lambda: data_files(Sources(*locate(spec.kind))), digest)
    if split_reference(setup.agent or ""):
        identity["agent's data"] = _summed(lambda: agent_data(setup), digest)
    if options["pip"]:
        identity["agent's packages"] = options["pip_versions"] or UNKNOWN
    if setup.scenario not in (None, *FAMILIES) or ROWS in str(setup.parameters).lower():
        identity["scenario's files"] = _summed(lambda: scenario_files(setup), digest)
    identity |= spec.installed_parts(look=digest is not None) | {
        "simulator": spec.with_shipped_paths(file_name).deciding_options(),
        "simulator's files": _summed(lambda: _simulator_files(spec), digest) if spec.files() else None,
        "agent": agent and [agent, options["params"], options["pip"]],
        "agent's files": _summed(lambda: _agent_files(setup), digest) if agent else None,
        "conditions": conditions,
    }
    return json.loads(json.dumps(identity))


def file_digest(path: Path) -> str:
    """A digest of a file's content; for text, whatever its line ends."""
    if path.suffix.lower() in (".py", ".json", ".txt", ".xosc", ".xodr"):
        return digest_of([path.read_bytes().removeprefix(b"\xef\xbb\xbf")])
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _simulator_files(spec: SimulatorSpec) -> list[Path]:
    """For a user's class, its source and not its whole folder, which may hold anything."""
    if split_reference(spec.kind) and (sources := Sources.of(spec.kind)):
        return sources.files()
    return [Path(path) for path in spec.files()]


def _agent_files(setup: Setup) -> list[Path]:
    pip = setup.agent_options.pip
    return agent_files(setup) + ([Path(pip)] if isinstance(pip, str) else [])


def _summed(files: Callable[[], list[Path]], digest: Digest | None) -> str:
    try:
        return hashlib.sha256("".join(map(digest, files())).encode()).hexdigest() if digest else UNKNOWN
    except (OSError, InputError):
        return UNKNOWN
