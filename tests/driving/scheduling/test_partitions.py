import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.driving.campaign.loading import load_campaign
from farm.driving.scheduling.partitions import SIMULATORS_PER_PARTITION, partitions_of

TOOLS = {"tools": {"r": "random"}}


@given(st.integers(1, 300), st.integers(1, 50))
def test_partitions_share_out_every_simulator_and_each_has_a_run(cpus, runs):
    sizes = [spec.fixed_instances() for spec in partitions_of(load_campaign(TOOLS), runs, cpus)]

    if cpus < 2 * SIMULATORS_PER_PARTITION or runs == 1:
        assert not sizes
    else:
        assert sum(sizes) == cpus
        assert 2 <= len(sizes) <= runs
        assert SIMULATORS_PER_PARTITION <= min(sizes) >= max(sizes) - 1


@pytest.mark.parametrize(
    ("keys", "cpus", "count"),
    [
        ({"simulator": {"instances": 12}}, None, 3),
        ({"simulator": {"instances": 2}}, 64, 0),
        ({"parallel_runs": 2}, 64, 2),
        ({}, None, 0),
        ({"reuse_drives": True}, 64, 0),
        ({"simulator": "metadrive"}, 64, 0),
        ({"setups": {"s": {"agent": "dave2"}}}, 64, 0),
    ],
)
def test_only_a_known_number_of_quick_simulators_is_split(keys, cpus, count):
    assert len(partitions_of(load_campaign(TOOLS | keys), 100, cpus)) == count
