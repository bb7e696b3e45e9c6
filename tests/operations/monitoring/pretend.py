"""A monitor on a virtual clock, and the events that a scheduler would send it."""

import numpy as np

from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle import records
from farm.driving.oracle.trace import Trace, pack
from farm.driving.scenario.roads.points import pack_points
from farm.driving.scheduling.seen_obe import SeenObe
from farm.engine.campaign.runs import RunKey
from farm.engine.scheduling.snapshot import Outage, RunView, SimulatorView, Snapshot
from farm.operations.monitoring import news
from farm.operations.monitoring.monitor import Monitor

KEY = RunKey("a", "s", 1)
ROAD = pack_points([(10, 10), (60, 40), (110, 30), (150, 90)])
_PATH = np.linspace(10, 60, 400)
TRACE = pack(Trace(t=_PATH, x=_PATH, y=_PATH, heading_rad=0 * _PATH, speed_mps=_PATH))
OBE = records.Obe("left", b"", *[0.0] * 8)


class PretendFarm:
    def __init__(self, **options):
        self.now = 1_000_000.0
        self.monitor = Monitor("builtin", lambda: self.now, **options)

    def open(self, job="j", name="demo", tools=("a",), budget="100 tests", repetitions=1):
        setups = {"s": {"budget": budget, "repetitions": repetitions}}
        campaign = Campaign(name=name, tools=dict.fromkeys(tools, "random"), setups=setups)
        self.monitor.job_opened(job, campaign, campaign.runs(), "results")
        return self

    def test(self, outcome="pass", key=KEY, job="j", node="n1", charged_s=48.0):
        record = records.TestRecord(1, ROAD, records.Finding(outcome, trace=TRACE, obe=OBE, node=node), 0)
        obe = SeenObe(record, 4.0) if outcome == "fail" else None
        self.monitor.test_recorded(job, key, news.TestNews(outcome, "why", node, charged_s, 0.0, 0.3, obe))

    def tick(
        self,
        seconds=1.0,
        states=None,
        queued=0,
        restarts=None,
        paused=(),
        used=0.0,
        written=True,
        cause="",
        age_s=3.0,
    ):
        """Let time pass, and report. `states` lists each node's simulators."""
        self.now += seconds
        simulators = [
            SimulatorView(f"{node}-{i}", node, state, age_s, 7)
            for node, listed in (states or {"n1": ["busy"]}).items()
            for i, state in enumerate(listed)
        ]
        runs = [RunView("j", KEY, "n1", used, 0.0, queued)]
        seen = {one.state for one in simulators}
        is_down = queued and not paused and not seen & {"idle", "busy", "starting"}
        outages = [Outage(cause, {"j": queued}, seen == {"drained"})] if is_down else []
        silent = frozenset(one.node for one in simulators if one.state == "unreachable")
        self.monitor.snapshot(Snapshot(simulators, runs, restarts or {}, frozenset(paused), outages, silent))
        if written:
            self.monitor.flushed("j", None, 2**39, 2**40)

    def job(self):
        return self.monitor.status()["jobs"][0]

    def problems(self):
        return [(p["name"], p["node"]) for p in self.monitor.status()["health"]["problems"]]

    def samples(self, name, **labels):
        return [
            sample.value
            for family in self.monitor.collect()
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
