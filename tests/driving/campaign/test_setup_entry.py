import pandas as pd
import pytest

import farm
from farm.core.errors import InputError
from farm.driving.analysis.measures.summary import Summary
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.loading import load_campaign
from farm.driving.campaign.pools import pools_of
from farm.driving.campaign.setup_entry import SetupEntry
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.registry import parse_simulator
from farm.engine.planning.plan import plan_campaign
from farm.operations.service.database import Database
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.submission import pack
from tests.support.farms import farm_here

SHIFTED = """
import farm

class Shifted(farm.BuiltinSimulator):
    def drive(self, road, setup):
        return super().drive(road, setup.model_copy(update={"speed_limit_kmh": 20}))
"""


def campaign(**setups):
    return load_campaign({"tools": {"random": "random"}, "setups": setups})


def test_a_grid_becomes_setups_that_survive_being_stored():
    loaded = campaign(
        cam={"grid": {"Speed-Limit-KMH": [30, 50], "lane_width_m": [3]}, "oob_tolerance": 0.3}, plain={}
    )

    names = ["cam[speed_limit_kmh=30,lane_width_m=3]", "cam[speed_limit_kmh=50,lane_width_m=3]", "plain"]
    assert list(loaded.setups) == names
    assert [setup.oob_tolerance for setup in loaded.setups.values()] == [0.3, 0.3, 0.85]
    assert list(loaded.setup_columns()["speed_limit_kmh"].values()) == [30, 50, 70]
    assert load_campaign(loaded.model_dump(mode="json")) == loaded
    assert loaded.setups["plain"].conditions == farm.Setup()


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"grid": {"speed_limit": [30]}}, "Did you mean 'speed_limit_kmh'"),
        ({"grid": {"speed_limit_kmh": []}}, "0 combinations"),
        ({"grid": {"speed_limit_kmh": [30, 900]}}, "grid of a: speed_limit_kmh.*900"),
        ({"grid": {"speed_limit_kmh": [30, 30]}}, "is taken"),
        ({"simulator": "beemng"}, "setups.a.simulator.*beamng"),
    ],
)
def test_a_bad_entry_is_named(setup, message):
    with pytest.raises(farm.InputError, match=message):
        campaign(a=setup)


def test_setups_share_a_pool_only_if_they_share_a_simulator(tmp_path):
    loaded = campaign(a={}, b={"simulator": "beamng"}, c={"simulator": "builtin"})

    assert pools_of(loaded, loaded.simulators()) == {"a": 0, "b": 1, "c": 0}
    assert (
        plan_campaign(campaign(a={}, b={"simulator": {"instances": 3}}), tmp_path)
        .describe()
        .count("Simulator:")
        == 2
    )
    assert pools_of(campaign(a={}), [BuiltinSpec(instances=9)]) == {"a": 0}
    with pytest.raises(farm.InputError, match=r"setups\.b: the farm does not run"):
        pools_of(loaded, [BuiltinSpec()])


def test_a_standing_farm_gives_a_setup_its_own_simulator_or_refuses(tmp_path):
    store = Intake(JobStore(Database(tmp_path)), FarmSettings([BuiltinSpec(instances=4)]))

    accepted = store.accept(pack(campaign(a={"simulator": "builtin"}))).plan().campaign

    assert accepted.simulator_of("a").instances == 4
    with pytest.raises(farm.InputError, match="names the simulator beamng, but this farm runs builtin"):
        store.accept(pack(campaign(a={}, b={"simulator": "beamng"})))


def test_a_standing_farms_own_simulator_decides_what_a_setup_may_ask_for(tmp_path):
    wet = pack(campaign(wet={"friction": 0.5, "agent": "dave2"}))

    Intake(JobStore(Database(tmp_path / "a")), FarmSettings([BuiltinSpec()])).accept(wet)
    with pytest.raises(farm.InputError, match=r"setups\.wet: The simulator beamng can't honour friction"):
        Intake(JobStore(Database(tmp_path / "b")), FarmSettings([parse_simulator("beamng")])).accept(wet)


def test_one_campaign_compares_two_simulators_over_a_grid(ray_cluster, write, tmp_path):
    slow = {"kind": f"{write({'slow.py': SHIFTED})}/slow.py:Shifted", "instances": 1}
    setup = {"budget": "12 tests", "oob_tolerance": 0.05, "grid": {"speed_limit_kmh": [60, 70]}}
    values = {
        "simulator": {"instances": 1},
        "tools": {"random": "random", "swat": "swat"},
        "setups": {"own": setup, "slow": setup | {"simulator": slow}},
    }

    results = farm.run(values, tmp_path / "out", quiet=True)

    tests = pd.read_parquet(tmp_path / "out" / "tests").query("outcome != 'invalid'")
    means = tests.groupby(["simulator", "speed_limit_kmh"]).duration_s.mean()
    assert set(tests[tests.setup.str.startswith("slow")].simulator) == {"slow.py:Shifted"}
    assert means["slow.py:Shifted"].min() > means["builtin"].max()
    assert set(results.summary.speed_limit_kmh) == set(results.runs.speed_limit_kmh) == {60, 70}
    entries = Summary.of([results.location]).as_json()["tools"]
    assert len({(entry["simulator"], entry["speed_limit_kmh"]) for entry in entries}) == 4
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Do the simulators agree?" in page
    assert "The grid" in page
    assert "0 of 8 runs are left" in farm_here("resume", results.location, "--dry-run")


@pytest.mark.parametrize("tools", [1, 200])
def test_grids_are_counted_before_they_are_expanded(monkeypatch, tools):
    monkeypatch.setattr(SetupEntry, "expand", lambda *_: pytest.fail("A grid was expanded."))
    grid = {key: list(range(1, 11)) for key in ("test_charge_s", "invalid_charge_s", "generation_budget")}
    entries = {f"t{n}": {"generator": "random", "grid": grid} for n in range(tools)}

    with pytest.raises(InputError, match="the limit is 100000"):
        load_campaign({"tools": entries, "setups": {f"s{n}": {"grid": grid} for n in range(90)}})


def test_a_grids_cells_share_their_seeds_but_a_stored_campaign_keeps_its_own():
    campaign = Campaign(tools={"a": "random"}, setups={"s": {"grid": {"speed_limit_kmh": [50, 70]}}})
    stored = campaign.model_dump(mode="json")
    for setup in stored["setups"].values():
        del setup["seeded_as"]
    earlier = Campaign.model_validate(stored)

    def seeds(one):
        return [one.seed_of(key) for key in one.runs()]

    assert len(set(seeds(campaign))) == 1 and len(set(seeds(earlier))) == 2
    assert seeds(campaign.pinned_as(earlier, [])) == seeds(earlier)
    assert campaign.comparable() != earlier.comparable()
