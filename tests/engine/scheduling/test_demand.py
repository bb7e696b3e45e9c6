from hypothesis import given
from hypothesis import strategies as st

from farm.engine.scheduling.demand import SimulatorDemand


def requests(seconds, demand, limit):
    """What stands each second with an autoscaler that looks every five, and refuses more than `limit`."""
    now, asked, refused, standing = 0, 0, None, []
    request = SimulatorDemand(lambda: now)
    for now in range(seconds):
        if now % 5 == 0:
            refused = asked if asked > limit(now) else None
        if now % 2 == 0:
            asked = request.next(demand(now), refused)
        standing.append(asked)
    return standing


def test_demand_within_the_limit_is_asked_for_at_once_and_follows_it_down():
    standing = requests(60, lambda now: 40 if now < 30 else 3, lambda now: 100)

    assert (set(standing[:30]), set(standing[30:])) == ({40}, {3})


@given(st.integers(1, 10_000), st.integers(1, 2000), st.integers(0, 5))
def test_demand_beyond_the_limit_gets_some_nodes_soon_and_then_all(demand, limit, jitter):
    standing = requests(300, lambda now: demand + now % (jitter + 1), lambda now: limit)

    assert min(standing[:45]) <= limit
    assert min(demand, limit) <= standing[-1] <= min(demand + jitter, limit)


def test_limit_that_changes_is_found_again():
    standing = requests(1500, lambda now: 500, lambda now: 16 if now < 200 else 4 if now < 400 else 60)

    assert (standing[199], standing[399]) == (16, 4)
    assert 60 in standing[1200:]
