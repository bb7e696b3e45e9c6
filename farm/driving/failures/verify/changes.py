"""What has changed between finding a campaign's failures and driving them again."""

from collections.abc import Iterable

from farm.driving.results.folder import ResultsFolder
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.identity import differences, unchecked


def changes_since(results: ResultsFolder, setups: Iterable[str], spec: SimulatorSpec | None) -> list[str]:
    """What will drive these setups' failures otherwise than it found them, and what can't be checked."""
    if "imported" in results.manifest:
        return []
    campaign, lines = results.campaign, []
    if spec:
        campaign = campaign.with_simulators(lambda _: spec)
    then, now = results.identities(), campaign.identities()
    for name in dict.fromkeys(setups):
        if changed := differences(then[name], now[name]):
            lines.append(
                f"Setup '{name}': the {' and the '.join(changed)} changed since these failures were found."
            )
        if unknown := unchecked(then[name], now[name]):
            lines.append(
                f"Setup '{name}': without a digest, the {' and the '.join(unknown)} can't be checked."
            )
    return lines
