"""`farm estimate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from farm.cli import options as flag
from farm.cli.printing import say
from farm.core.errors import InputError
from farm.core.wording import printable


def estimate(
    campaign: Annotated[str, Argument(help="A campaign file or a preset. It needs no tools.")],
    tests: Annotated[
        int | None, Option(min=20, help="For each setup; by default its budget, or else 10,000.")
    ] = None,
    max_probability: Annotated[
        float | None,
        Option(min=0, max=1, metavar="P", help="Exit with status 3 if an interval ends above this."),
    ] = None,
    seed: flag.Seed = None,
    simulator: flag.Simulator = None,
    instances: flag.Instances = None,
    out: Annotated[
        Path | None, Option(help="A new folder, or one to finish; by default below results/.")
    ] = None,
    address: flag.RayAddress = None,
    as_json: Annotated[bool, Option("--json", help="Print a JSON line per setup.")] = False,
) -> None:
    """Estimate how often an agent fails under each setup's distributions."""
    from farm.cli.own_campaigns import own_campaigns
    from farm.driving.analysis.estimates import GENERATOR, Estimate, estimates_in
    from farm.driving.analysis.measures.runs import read_runs
    from farm.driving.campaign.flags import campaign_from_flags, tools_from_flags, with_simulator_flags
    from farm.driving.campaign.loading import load_campaign
    from farm.driving.failures.estimating import drive_estimates
    from farm.driving.report.write import write_report
    from farm_actors.launch.one_off import Options

    if max_probability != max_probability:
        raise InputError("--max-probability: give a number from 0 to 1.")
    wanted = campaign_from_flags(campaign, tools_from_flags([GENERATOR]), {}, seed)
    wanted = load_campaign(with_simulator_flags(wanted, simulator, instances))
    with own_campaigns(Options(address)) as carry_out:
        folder = drive_estimates(wanted, tests, out, carry_out)
    lines = estimates_in(read_runs(folder))
    if len(lines) < len(wanted.setups):  # Or the gate would pass for want of a figure.
        raise InputError(f"{folder.store}: an estimate is missing from files/. Choose another --out.")
    for line in lines:
        print(json.dumps(line) if as_json else printable(f"{line['setup']}: {Estimate(**line).in_words()}"))
    write_report(folder.location)
    say(printable(f"Driven on {folder.simulator}; see {folder.store}/report.html."))
    if max_probability is not None and (
        over := [one["setup"] for one in lines if one["high"] > max_probability]
    ):
        say(printable(f"Gate failed: the probability in {', '.join(over)} may be above {max_probability:g}."))
        raise Exit(3)
