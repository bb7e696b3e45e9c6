"""How to get the same results, and the same report, again."""

import shlex

import yaml

from farm.driving.analysis.measures.summary import Summary
from farm.driving.results.folder import ResultsFolder
from farm.engine.report.page import Item, Listing, Part
from farm.engine.report.table import Column, Table, Value
from farm.engine.results.store import shown


def reproduction(summary: Summary) -> list[Part]:
    """Each folder's campaign and versions, and the scoring."""
    several = len(summary.folders) > 1
    parts = [
        Part(
            str(folder.store) if several else "",
            folder.simulator,
            _folder_items(folder, f"-{count}" if several else ""),
        )
        for count, folder in enumerate(summary.folders, 1)
    ]
    return [*parts, Part("", summary.simulator, [Listing("This report", _report_command(summary))])]


def _folder_items(folder: ResultsFolder, suffix: str) -> list[Item]:
    manifest = folder.manifest
    if "imported" in manifest:
        columns = [
            Column("Tool", "tool"),
            Column("Setup", "text"),
            Column("Repetition"),
            Column("Source", "text"),
        ]
        sources = [
            [run.get(key) for key in ("tool", "setup", "repetition", "source")]
            for run in manifest["imported"]
        ]
        return [
            "Imported results can't be run again, but farm verify drives their failures.",
            Table(f"sources{suffix}", "Imported from", columns, sources, folded=True),
        ]
    file = f"campaign{suffix}.yaml"
    campaign = folder.campaign.model_dump(mode="json", exclude={"tools"})
    campaign["tools"] = {
        name: tool.model_dump(mode="json", exclude_defaults=True)
        for name, tool in folder.campaign.tools.items()
    }
    shard = f" --shard {manifest['shard']}" if manifest.get("shard") else ""
    text = yaml.safe_dump(campaign, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120)
    rows: list[list[Value]] = [
        ["created", manifest.get("created_at")],
        *map(list, manifest.get("versions", {}).items()),
    ]
    rows += [[f"source of {tool}", digest] for tool, digest in manifest.get("sources", {}).items()]
    return [
        f"farm reproduce {shlex.quote(str(folder.store))} --out NEW runs it again, and says which "
        "tests differ.",
        Listing("The campaign", f"# farm run {file}{shard}\n{shown(text)}", file),
        Table(
            f"versions{suffix}",
            "Versions",
            [Column("Part", "text"), Column("Version", "text")],
            rows,
            folded=True,
        ),
    ]


def _report_command(summary: Summary) -> str:
    scoring = summary.scoring
    flags = [
        shlex.join(["farm", "report", *(str(folder.store) for folder in summary.folders)]),
        " ".join(f"--axis {axis}" for axis in scoring.axes),
        *(f"--measure {shlex.quote(measure.source or measure.key)}" for measure in scoring.own_measures),
        f"--rank-by {scoring.rank_by} " * bool(scoring.rank_by)
        + f"--test {scoring.test}{' --partial' if scoring.partial else ''}",
    ]
    return " \\\n  ".join(flags)
