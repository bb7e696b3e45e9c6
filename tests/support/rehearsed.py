"""Carries out the campaigns of `farm compare` and its kin in this process, without Ray."""

import json
from contextlib import nullcontext
from functools import partial

from farm.driving.campaign.loading import load_campaign
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.generators.launch import launch
from farm.engine.planning.plan import plan_campaign
from farm.engine.results.layout import own_folder
from farm.engine.results.runs import RunRecord
from tests.support.farms import farm_here


class Rehearsals:
    """Stands in for `own_campaigns`. It counts its `drives`, and is interrupted after `runs_left` runs."""

    def __init__(self, monkeypatch):
        self.drives, self.runs_left = 0, float("inf")
        monkeypatch.setattr("farm.cli.own_campaigns.own_campaigns", lambda *_, **__: nullcontext(self))

    def campaign(self, out, keep_traces="all", **setup):
        """Store a run of random roads, on which the agent fails now and then."""
        setup = {"agent": "pure-pursuit", "speed_limit_kmh": 50, "budget": "8 tests"} | setup
        campaign = {"name": "rehearsed", "tools": {"random": "random"}, "setups": {"main": setup}}
        self(plan_campaign(load_campaign(campaign | {"keep_traces": keep_traces}), out))
        self.drives = 0
        return out

    def __call__(self, plan):
        campaign = plan.campaign
        with plan.track.writer(plan.location, plan.manifest) as writer:
            for key in sorted(set(campaign.runs()) - writer.folder.endings().keys()):
                if not self.runs_left:
                    raise InterruptedError
                self.runs_left -= 1
                generator = partial(_launch, campaign.tools[key.tool], writer.folder.store, key)
                setup = campaign.setups[key.setup].conditions
                for record in rehearse(generator, setup, 0, campaign.simulator_of(key.setup)):
                    writer.run(key).add(record)
                    self.drives += 1
                writer.end_run(key, RunRecord("done"))


def json_lines(*args, status=0):
    return [json.loads(line) for line in farm_here(*args, "--json", status=status).splitlines()]


def _launch(tool, store, key, run):
    launch(tool, run)
    for file in run.dir.iterdir():
        store.write(f"{own_folder(key)}/{file.name}", file.read_bytes())
