"""A whole farm in one thread, on a pretend clock, with every delay and death drawn from one seed.

The driver, the runs' state machine, the recorder and its fence, the scheduler, the pool's slots and a
generator's links are the real ones. Stand-ins replace only Ray (`world`, `actors`, `ports`) and Parquet
(`disk`). To add a kind of fault, write a function in `faults` and list it there.
"""
