"""The scheduling policy: validates roads, shares simulators, retries faults and enforces budgets."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from farm.driving.oracle.records import Finding, TestRecord
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling import triage
from farm.driving.scheduling.events import Charged, Event, Waiting
from farm.driving.scheduling.fair_share import FairShare
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.pool import Lease, Member, Pool, PoolView
from farm.driving.scheduling.reuse import KnownDrives
from farm.driving.scheduling.runs import ActiveRun, Drive
from farm.driving.scheduling.wall_clock import WallClock
from farm.engine.recovery.attempts import AttemptId
from farm.engine.recovery.faults import Fault
from farm.engine.scheduling.snapshot import RunView, Snapshot

# A message costs a good part of a quick drive, so quick drives travel together: this much driving, at most.
_BATCH_S = 0.02
_MAX_BATCH = 32
# A run stops itself at its generation budget. These allowances are for one that can't.
_START_UP_ALLOWANCE_S = 30.0
_SILENCE_ALLOWANCE_S = 10.0

Rejection = Callable[[bytes | None, Setup], str]
"""Says why a packed road is invalid, or "" if it is valid."""


class Scheduler:
    """Takes roads from runs, leases them to simulators, and charges their findings in order.

    It does no input or output: its caller empties `answered` and `events`, and carries out `assign`.
    """

    def __init__(self, rejection: Rejection, clock: Callable[[], float]) -> None:
        self._rejection = rejection
        self._clock = clock
        self.pool = Pool(clock)
        self.shares = FairShare()
        self.runs: dict[AttemptId, ActiveRun] = {}
        self.answered: list[tuple[ActiveRun, list[Finding]]] = []
        self.events: list[Event] = []
        self.queued = 0
        self._retries: list[Drive] = []
        self._doubts: dict[Drive, triage.Doubt] = {}
        self._typical_drive_s = 1.0

    def open_run(
        self, attempt_id: AttemptId, setup: Setup, ledger: Ledger, generation_s: float, node: str
    ) -> ActiveRun:
        """Admit a run of a job in `shares`. The ledger and `generation_s` carry on from what is stored."""
        record = self.shares.jobs[attempt_id.job].setups[attempt_id.key.setup]
        run = self.runs[attempt_id] = ActiveRun(
            attempt_id, setup, ledger, WallClock(ledger.charged_s), node, generation_s, record
        )
        run.closed = bool(record.halted)
        replay_s = setup.generation_budget if ledger.tests else 0.0
        run.due_at = self._due(run) + _START_UP_ALLOWANCE_S + replay_s
        return run

    def close_run(self, run: ActiveRun) -> None:
        """Forget a run. Results of its drives in flight will be dropped."""
        run.closed = True
        self.report_waiting([run])
        del self.runs[run.attempt_id]
        self._drop_pending(run)

    def report_waiting(self, runs: Iterable[ActiveRun]) -> None:
        """Have finished drives kept that can't be charged yet, so that a kill wastes none. Call often."""
        for run in runs:
            self.events += (Waiting(run.attempt_id, record) for record in run.newly_waiting())

    def submit(self, run: ActiveRun, roads: Sequence[bytes | None], generation_s: float) -> None:
        """Take a batch. The run appears in `answered` once all of it is charged, or the budget ends."""
        now = self._clock()
        run.clock.note_generation(now, generation_s)
        run.generation_s += generation_s
        run.asked = len(roads)
        if run.closed:
            return
        least_cost, known = 0.0, self._known_to(run)
        for road in roads:
            unasked, salvaged = run.take_salvaged(road or b"", now) if run.salvaged else ([], None)
            run.pending += unasked
            for drive in unasked:
                least_cost += run.ledger.least_cost(valid=not self._rejection(drive.road, run.setup))
            reason = self._rejection(road, run.setup)
            least_cost += run.ledger.least_cost(valid=not reason)
            if not run.ledger.could_afford(least_cost) or self._out_of_time(run):
                break
            drive = salvaged or Drive(run, road or b"", generation_s / len(roads), now)
            run.pending.append(drive)
            if reason:
                drive.finding = Finding("invalid", reason)
            elif not salvaged and not (known and known.answer(drive)):
                run.queue.append(drive)
                self.queued += 1
        self._settle(run, now)

    def assign(self) -> list[Lease]:
        """Give idle simulators their next roads."""
        leases = [self._probe_again(member) for member in self.pool.due_for_probe()] if self.pool.sick else []
        if self._retries:
            leases += self._assign_retries()
        while self.pool.idle and self.queued:
            fair_part = -(-self.queued // len(self.pool.idle))
            size = max(1, min(_MAX_BATCH, fair_part, int(_BATCH_S / self._typical_drive_s)))
            drives: list[Drive] = []
            while len(drives) < size and (run := self.shares.next_run(self.pool.size)):
                self.queued -= 1
                drive, known = run.queue.popleft(), self._known_to(run)
                if known and (known.answer(drive) or known.follows(drive)):
                    self._settle(run, self._clock())
                else:
                    drives.append(self._send(drive))
            if not drives:
                break
            leases.append(self._lease(next(iter(self.pool.idle)), drives))
        return leases

    def complete(self, lease: Lease, findings: Sequence[Finding], fault: Fault | None = None) -> None:
        """Take a simulator's findings, in order. A fault is at the next road, and means a restart."""
        member, now = lease.member, self._clock()
        if member.lease is not lease:
            return
        member.lease = None
        self.pool.set_state(member, "starting" if fault else "idle")
        if fault and not fault.of_agent:
            self.pool.restarts[member.node] += 1
        if lease.probe:
            is_error = findings and findings[0].outcome == "error"
            self._end_probe(lease, Fault(findings[0].reason) if is_error else fault)
            return
        worked_s = sum(finding.simulation_s for finding in findings)
        free_s = sum(finding.free_s for finding in findings)
        for drive, finding in zip(lease.drives, findings, strict=False):
            if finding.outcome == "error":
                self._fail(drive, Fault(finding.reason, final=True), lease, now, finding)
            else:
                if drive.run.setup.budget.kind == "wall":
                    drive.run.clock.note_drive(lease.started_at, now, worked_s, free_s)
                self._succeed(drive, finding, member, now)
        if fault:
            culprit, *untried = lease.drives[len(findings) :]
            self._fail(culprit, fault, lease, now)
            for drive in untried:
                self._take_back(drive, now)

    def lose(self, member: Member, message: str, final: bool = False) -> None:
        """A simulator died, froze or failed to start. Its roads are driven again."""
        lease, member.lease, now = member.lease, None, self._clock()
        was_starting = member.state == "starting"
        self.pool.set_state(member, "lost")
        self.pool.restarts[member.node] += 1
        if lease and lease.probe:
            self._end_probe(lease, Fault(message))
            return
        if lease and len(lease.drives) == 1 and member.node not in self.pool.unreachable:
            self._fail(lease.drives[0], Fault(message), lease, now)
            return
        self.events.append(Fault(message, node=member.node))
        if lease:
            # The link or any road of a batch may be the cause, so none is counted; retries go one by one.
            for drive in lease.drives:
                self._take_back(drive, now)
        elif was_starting:
            self.pool.note_failed_start(member, message, final)
            self._blame(member.node)

    def let_go(self, name: str, failure: str | None, for_good: bool) -> None:
        """Stop using a slot's simulator, because of a failure or because it isn't needed."""
        if member := self.pool.members.get(name):
            if member.state != "lost" and (failure or member.lease):
                self.lose(member, failure or f"Simulator {name} was let go.")
            if for_good:
                self.pool.remove(member)

    def pool_view(self) -> PoolView:
        """The pool's state, for planning its slots. Call often: it also keeps the outage's clock."""
        pool, jobs = self.pool, len(self.shares.jobs)
        pool.outage(wanted=jobs > 0)
        lost = {name: member.failed_starts for name, member in pool.members.items() if member.state == "lost"}
        parked = [name for name, member in pool.members.items() if member.state in ("drained", "quarantined")]
        return PoolView(
            lost, parked, pool.size - len(pool.idle) + self.queued, jobs, pool.excluded, pool.unreachable
        )

    def overdue(self) -> list[ActiveRun]:
        """Runs that are silent well past their generation or wall budget, or whose setup is halted."""
        now = self._clock()
        for run in self.runs.values() if self.pool.unreachable else ():
            if run.node in self.pool.unreachable:
                run.due_at = self._due(run) + _START_UP_ALLOWANCE_S
        return [run for run in self.runs.values() if run.closed or (not run.asked and now > run.due_at)]

    def snapshot(self) -> Snapshot:
        """The present, for the dashboards."""
        again = Counter(drive.run.attempt_id for drive in self._retries if drive.run.pending)
        runs = [
            RunView(
                at.job, at.key, run.node, run.ledger.used_ratio, run.generation_s, len(run.queue) + again[at]
            )
            for at, run in self.runs.items()
        ]
        paused = frozenset(job for job, share in self.shares.jobs.items() if "paused" in share.holds)
        queued = Counter[str]()
        for view in (view for view in runs if view.queued and view.job not in paused):
            queued[view.job] += view.queued
        pool, outage = self.pool, self.pool.standstill(dict(queued))
        return Snapshot(
            pool.views(), runs, dict(pool.restarts), paused, [outage] if outage else [], pool.unreachable
        )

    def _assign_retries(self) -> list[Lease]:
        leases, waiting = [], []
        for drive in self._retries:
            if not drive.run.pending:
                self._doubts.pop(drive, None)
                continue
            job, doubt = drive.run.attempt_id.job, self._doubts.get(drive)
            allowed = self.shares.jobs[job].may_drive(self.pool.size)
            # A last try goes to the simulator that has just passed its probe, the latest to be idle.
            is_last = not doubt and drive.strikes == triage.MAX_ATTEMPTS - 1
            member = (
                next(reversed(self.pool.idle), None) if is_last else self.pool.idle_member(drive.failed_on)
            )
            if not (allowed and member):
                waiting.append(drive)
            elif doubt:
                leases.append(self._lease(member, [], triage.Probe(job, doubt.setup, doubt.roads[0], drive)))
            else:
                leases.append(self._lease(member, [self._send(drive)]))
        self._retries = waiting
        return leases

    def _probe_again(self, member: Member) -> Lease:
        probe = member.must_pass
        assert probe
        # Every other time without an agent: its job may be gone, or the road good no longer.
        if probe.job not in self.shares.jobs or member.failed_probes % 2 == 0:
            probe = triage.Probe(
                probe.job, triage.without_agent(probe.setup), triage.plain_roads(probe.setup)[0]
            )
        return self._lease(member, [], probe)

    def _end_probe(self, lease: Lease, fault: Fault | None) -> None:
        assert lease.probe
        node, drive = lease.member.node, lease.probe.suspect
        is_sick = fault and not fault.of_agent
        self.pool.note_probe(lease, fault.message if fault and is_sick else None)
        if fault and is_sick:
            self.events.append(fault._replace(node=node))
            self._forgive(node, drive)
        if not drive:
            return
        doubt = self._doubts.pop(drive, None)
        if doubt and fault and doubt.of_agent:
            del doubt.roads[0]
            self._doubts[drive] = doubt
            if not doubt.roads:
                triage.halt(drive.run, doubt.cause)
        elif doubt:
            triage.confirm(drive, doubt)
        if drive.finding is None:
            self._retries.insert(0, drive)
        self._settle_or_halt(drive.run, self._clock())

    def _forgive(self, node: str, suspect: Drive | None) -> None:
        """A simulator is sick, so what has failed there is not to blame. Nor is the node, in an outage."""
        if suspect:
            # If only plain roads get through later, this one must not condemn the pool again and again.
            suspect.run.record.good_road = None
        waiting = [drive for drive in self._retries if node in drive.failed_on or not self.pool.size]
        for drive in filter(None, [suspect, *waiting]):
            drive.strikes, drive.failed_on = 0, ()
            self._doubts.pop(drive, None)

    def _lease(self, member: Member, drives: list[Drive], probe: triage.Probe | None = None) -> Lease:
        member.lease = Lease(member, drives, self._clock(), probe)
        self.pool.set_state(member, "busy")
        return member.lease

    def _send(self, drive: Drive) -> Drive:
        now = self._clock()
        drive.queue_wait_s += now - drive.queued_at
        self._count_driving(drive.run, +1)
        self._refile(drive.run)
        return drive

    def _succeed(self, drive: Drive, finding: Finding, member: Member, now: float) -> None:
        member.tests += 1
        self._typical_drive_s = max(
            1e-4, finding.simulation_s, (self._typical_drive_s + finding.simulation_s) / 2
        )
        self.pool.credit(member.node)
        # Only a road that another node can drive shows that the failure was the node's, not the road's.
        for node in set(drive.failed_on) - {member.node}:
            self._blame(node)
        drive.attempts += 1
        drive.finding = finding
        drive.run.record.good_road, drive.run.record.agent_failures = drive.road, 0
        self._count_driving(drive.run, -1)
        self._settle(drive.run, now)
        self._release_followers(drive, now)

    def _fail(
        self, drive: Drive, fault: Fault, lease: Lease, now: float, error: Finding | None = None
    ) -> None:
        node = lease.member.node
        self.events.append(fault._replace(node=node, attempt_id=drive.run.attempt_id))
        if doubt := triage.note_failure(drive, fault, node):
            doubt.error = error or doubt.error
            self._doubts[drive] = doubt
        self._take_back(drive, now)

    def _blame(self, node: str) -> None:
        if node and self.pool.strike(node):
            advice = "`farm drain --undo` takes it back"
            self.events.append(
                Fault(f"Node {node} keeps failing and is out of the pool; {advice}.", node=node)
            )

    def _take_back(self, drive: Drive, now: float) -> None:
        run = drive.run
        self._count_driving(run, -1)
        if drive.finding is None:
            drive.queued_at = now
            self._retries.append(drive)
        self._settle_or_halt(run, now)
        self._release_followers(drive, now)

    def _known_to(self, run: ActiveRun) -> KnownDrives | None:
        share = self.shares.jobs.get(run.attempt_id.job)
        return share.known if share else None

    def _release_followers(self, drive: Drive, now: float) -> None:
        """Answer the drives that waited for this one of the same road, or else queue them again."""
        if known := self._known_to(drive.run):
            for follower in known.note_end(drive):
                if follower.run.pending and not known.answer(follower):
                    follower.run.queue.appendleft(follower)
                    self.queued += 1
                self._settle(follower.run, now)

    def _settle_or_halt(self, run: ActiveRun, now: float) -> None:
        if not run.record.halted:
            self._settle(run, now)
            return
        for other in self.runs.values():
            if other.record is run.record:
                other.closed = True
                self._drop_pending(other)

    def _count_driving(self, run: ActiveRun, change: int) -> None:
        run.driving += change
        if share := self.shares.jobs.get(run.attempt_id.job):
            share.driving += change

    def _settle(self, run: ActiveRun, now: float) -> None:
        """Charge what is ready, and answer the generator if its batch is through."""
        # Finishing order varies with load; passing it on would let one seed give different roads on
        # different pools.
        while run.pending and (finding := run.pending[0].finding):
            drive = run.pending.popleft()
            run.clock.spent_s += drive.prepaid_s
            charged_s = run.ledger.charge(finding, run.clock.spent_s)
            if charged_s is None:
                self._drop_pending(run)
                break
            times = (charged_s, drive.generation_s, drive.queue_wait_s)
            record = TestRecord(run.ledger.tests, drive.road, finding, *times, drive.attempts)
            self.events.append(Charged(run.attempt_id, record))
            if drive.is_asked:
                run.answers.append(finding)
        self._refile(run)
        if run.asked and not run.pending and not run.closed:
            run.ledger.exhausted |= len(run.answers) < run.asked
            run.clock.note_answer(now)
            self.answered.append((run, run.answers))
            run.asked, run.answers, run.due_at = 0, [], self._due(run)

    def _drop_pending(self, run: ActiveRun) -> None:
        self.queued -= len(run.queue)
        run.queue.clear()
        run.pending.clear()
        self._refile(run)

    def _refile(self, run: ActiveRun) -> None:
        if share := self.shares.jobs.get(run.attempt_id.job):
            share.refile(run)

    def _out_of_time(self, run: ActiveRun) -> bool:
        return run.setup.budget.kind == "wall" and run.clock.spent_s > run.setup.budget.amount

    def _due(self, run: ActiveRun) -> float:
        left_s = run.setup.generation_budget - run.generation_s
        if run.setup.budget.kind == "wall" and not run.ledger.exhausted:
            left_s = min(left_s, run.ledger.remaining)
        return self._clock() + left_s + _SILENCE_ALLOWANCE_S
