"""Every decision between a generator's road and a simulator, as plain code with an injected clock.

`scheduler` validates roads, shares simulators (`fair_share`), retries faults and charges budgets (`ledger`,
`wall_clock`). `triage` says whose fault a failed drive was, and `reuse` answers a road that was driven
before. `pool` follows the simulators' health, `slots` says where they are started and when they are replaced,
and `outage` how long a job waits for one.
"""
