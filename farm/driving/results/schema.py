"""The columns of driving's data sets. A change here needs a new format version and a migration."""

import pyarrow as pa

from farm.driving.oracle.trace import COLUMNS
from farm.engine.results.schema import RUN_KEY

_TEST_KEY = [*RUN_KEY, ("index", pa.int64())]
_POINTS = pa.list_(pa.list_(pa.float64()))


TESTS = pa.schema(
    [
        *_TEST_KEY,
        ("outcome", pa.string()),
        ("reason", pa.string()),
        ("road_points", _POINTS),
        ("max_oob", pa.float64()),
        ("min_oob_distance", pa.float64()),
        ("oob_tolerance", pa.float64()),
        ("duration_s", pa.float64()),
        ("charged_s", pa.float64()),
        ("generation_s", pa.float64()),
        ("queue_wait_s", pa.float64()),
        ("simulation_s", pa.float64()),
        ("attempts", pa.int64()),
        ("simulator", pa.string()),
        ("simulator_version", pa.string()),
        ("node", pa.string()),
        ("reused", pa.bool_()),
        ("failure", pa.string()),
        ("avoidable", pa.bool_()),
        *((name, pa.float64()) for name in ("min_gap_m", "min_ttc_s", "impact_kmh")),
        # JSON; null for a bare road.
        ("scenario", pa.string()),
    ]
)

OBES = pa.schema(
    [
        *_TEST_KEY,
        ("side", pa.string()),
        ("segment", _POINTS),
        *(
            (name, pa.float64())
            for name in ("t", "x", "y", "dir_cov", "max_curv", "std_sa", "mean_lp", "max_lp")
        ),
    ]
)

# A row per drive, a list per column; `box` and `others` are flattened. `signals` are the agent's own.
TRACES = pa.schema(
    [
        *_TEST_KEY,
        *((name, pa.list_(pa.float32())) for name in COLUMNS),
        ("signals", pa.map_(pa.string(), pa.list_(pa.float32()))),
    ]
)

# In the order written: a test is stored only once its trace and its OBE are.
SCHEMAS = {"traces": TRACES, "obes": OBES, "tests": TESTS}
