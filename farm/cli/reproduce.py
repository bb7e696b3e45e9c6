"""`farm reproduce`."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from farm.cli import options as flag
from farm.cli.printing import say
from farm.core.wording import count_of, printable

_SHOWN = 10


def reproduce(
    folder: Annotated[str, Argument(metavar="DIR", help="A results folder. Its code is run.")],
    out: Annotated[str, Option(metavar="NEW", help="A new folder, or that of an earlier try.")],
    instances: flag.Instances = None,
    address: flag.RayAddress = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON line.")] = False,
) -> None:
    """Run a results folder's campaign again, and say which tests differ."""
    from farm.cli.own_campaigns import own_campaigns
    from farm.driving.campaign.flags import with_simulator_flags
    from farm.driving.campaign.loading import load_campaign
    from farm.driving.failures.reproducing import campaign_to_repeat, differences, plan_repetition
    from farm.driving.results.folder import ResultsFolder
    from farm.driving.results.source import code_of
    from farm.engine.report.table import Column, Table, to_csv
    from farm_actors.launch.one_off import Options

    old = ResultsFolder.open(folder)
    with tempfile.TemporaryDirectory(prefix="farm-source-") as scratch:
        campaign, notes = campaign_to_repeat(old, Path(scratch).resolve())
        code = (
            ", ".join(dict.fromkeys(one.layout.file.name for one in code_of(campaign)))
            or "the farm's own tools"
        )
        say(printable("\n".join([f"This runs the code of {old.store} with your rights: {code}.", *notes])))
        plan = plan_repetition(old, load_campaign(with_simulator_flags(campaign, None, instances)), out)
        if plan.finished_tools != campaign.tools.keys():
            with own_campaigns(Options(address), reports=True) as carry_out:
                carry_out(plan)
    new = ResultsFolder.open(out)
    rows = list(differences(old, new))
    different = [list(row.values()) for row in rows if row["differs"]]
    for tool, setup, repetition, index, what in different[:_SHOWN]:
        say(printable(f"Test {index} of {tool}/{setup}/{repetition} differs in: {what}."))
    for key, ending in new.endings().items():
        if ending.status != "done":
            cause = (ending.error or "").strip().rpartition("\n")[2]
            say(printable(f"Run {key} ended as {ending.status}: {cause}"))
    if different:
        table = Table("", "", [Column(name) for name in rows[0]], different)
        new.store.write("differences.csv", to_csv(table, new.simulator))
    line = {"tests": len(rows), "same": len(rows) - len(different), "different": len(different)}
    words = f"{line['same']} of {count_of(len(rows), 'test')} are the same on {new.simulator}."
    words += f" {new.store}/differences.csv lists the others." * bool(different)
    print(json.dumps(line | {"simulator": new.simulator}) if as_json else printable(words))
    if different:
        raise Exit(3)
