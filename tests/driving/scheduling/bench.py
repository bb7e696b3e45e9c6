"""The scheduler on a bench."""

from farm import Setup
from farm.driving.oracle.records import Finding
from farm.driving.scheduling.events import Charged
from farm.driving.scheduling.fair_share import JobShare
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.scheduler import Scheduler
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId
from farm.engine.recovery.faults import Fault

BAD = b"bad"


class Bench:
    """The real policy, with pretend simulators and a clock that the test moves. A road is its duration."""

    def __init__(self, *nodes):
        self.now = 0.0
        self.policy = Scheduler(lambda road, setup: "too sharp" * (road == BAD), lambda: self.now)
        for node in nodes:
            self.add(node)

    def add(self, node):
        member = self.policy.pool.member(f"sim-{len(self.policy.pool.members)}")
        member.node = node
        self.policy.pool.set_state(member, "idle")

    def open(self, budget="1000 tests", job="job", name="s", **setup):
        self.policy.shares.jobs.setdefault(job, JobShare())
        number, setup = len(self.policy.runs) + 1, Setup(budget=budget, **setup)
        return self.policy.open_run(
            AttemptId(job, RunKey("t", name, number), number), setup, Ledger(setup), 0, ""
        )

    def submit(self, run, *durations, generation_s=0.0):
        self.policy.submit(run, [BAD if d is None else str(d).encode() for d in durations], generation_s)

    def finish(self, lease, took_s=1):
        durations = [1] if lease.probe else [float(drive.road) for drive in lease.drives]
        findings = [Finding("pass", duration_s=duration_s, simulation_s=took_s) for duration_s in durations]
        self.policy.complete(lease, findings)

    def fail(self, lease, final=False, of_agent=False):
        self.policy.complete(lease, [], Fault("it crashed\nlog", final, of_agent=of_agent))
        self.policy.pool.set_state(lease.member, "idle")

    def drive_all(self):
        while leases := self.policy.assign():
            for lease in leases:
                self.finish(lease)

    def drive_while(self, fails, seconds=0, **fault):
        """Drive all there is, and go on for some seconds. Returns the leases."""
        until, given = self.now + seconds, []
        while (leases := self.policy.assign()) or self.now < until:
            for lease in leases:
                self.fail(lease, **fault) if fails(lease) else self.finish(lease)
            given += leases
            self.now += 0.25
            assert len(given) < 10_000
        return given

    @property
    def stored(self):
        return [event.record for event in self.policy.events if isinstance(event, Charged)]
