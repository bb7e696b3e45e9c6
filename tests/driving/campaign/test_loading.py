import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.flags import campaign_from_flags, simulator_from_flags, tools_from_flags
from farm.driving.campaign.loading import load_campaign
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.runs import RunKey

CLEAN = """\
name: demo
seed: 3
simulator: {kind: builtin, instances: 2}
tools:
  frenetic: frenetic
  mine: {generator: ./mine.py:search, params: {rate: 1e-3}, grid: {population: [10, 30]}}
setups:
  sbst21:
    oob_tolerance: 0.85
    budget: 2h
    repetitions: 10
"""


def load(tmp_path, content):
    path = tmp_path / "c.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_campaign(path)


def test_grids_become_tools_and_paths_are_relative_to_the_file(tmp_path):
    campaign = load(tmp_path, CLEAN)

    assert list(campaign.tools) == ["frenetic", "mine[population=10]", "mine[population=30]"]
    assert campaign.tools["mine[population=30]"].params == {"rate": 0.001, "population": 30}
    assert campaign.tools["mine[population=30]"].generator == f"{tmp_path / 'mine.py'}:search"
    assert len(campaign.runs()) == 30
    assert Campaign.model_validate(campaign.model_dump(mode="json")) == campaign


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n \t\n"),
        "My campaign, second try\n\n" + CLEAN,
        "My campaign: second try\n\n" + CLEAN,
        CLEAN.replace("tools", "Tools").replace("oob_tolerance", "OOB-Tolerance").replace("2h", "2 H"),
        CLEAN.replace("builtin", "Builtin").replace(": frenetic", ": Frenetic"),
        CLEAN.replace("0.85", "0,85"),
    ],
)
def test_file_as_people_save_it_reads_like_the_clean_one(tmp_path, saved):
    assert load(tmp_path, saved) == load(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget:", "budgt:", r"line 10: setups.sbst21.budgt: Unknown key 'budgt'. Did you mean 'budget'\?"),
        ("name:", "nmae:", r"line 1: nmae: .*Did you mean 'name'\?"),
        ("instances", "instance", r"line 3: .*Did you mean 'instances'\?"),
        ("builtin", "beamg", r"line 3: .*Did you mean 'beamng'\?"),
        ("2h", "150", r"line 10: .*'150' is not a budget"),
        ("2h", "0 tests", r"line 10: .*use more than 0"),
        ("0.85", "85", r"line 9: .*less than or equal to 1; it is 85"),
        ("0.85", ".nan", r"line 9: "),
        ("    budget", "\tbudget", r"line 10: .*spaces, not tabs"),
        ("  mine:", "  frenetic:", r"line 6: 'frenetic' is given twice"),
        ("repetitions: 10", "repetitions: 1000000", r"line 11: "),
        ("seed: 3", "seed: " + "[" * 5000, r"line 2: nested more than"),
        ("seed: 3", "seed: &a [*a]", r"aliases expanded"),
        ("seed: 3", "seed: !!python/name:os.system", r"line 2: not valid YAML"),
        (CLEAN, "", r"a campaign is a YAML mapping|empty"),
    ],
)
def test_mistake_is_named_with_file_line_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"c\.yaml.*(?:{message})"):
        load(tmp_path, CLEAN.replace(old, new))


def test_flags_override_the_file(tmp_path):
    load(tmp_path, CLEAN)

    campaign = campaign_from_flags(
        str(tmp_path / "c.yaml"), tools_from_flags(["swat"]), {"budget": "9 tests"}, 0
    )

    setup = campaign.setups["sbst21"]
    assert (list(campaign.tools), campaign.seed, str(setup.budget), setup.repetitions) == (
        ["swat"],
        0,
        "9 tests",
        10,
    )
    assert simulator_from_flags(campaign.simulator, "builtin", None).instances == 2
    assert simulator_from_flags(campaign.simulator, "{kind: beamng, gpu: false}", 3).resources() == {
        "beamng": 0.01
    }


def test_seed_depends_on_the_campaigns_seed_and_the_runs_key_alone():
    key = RunKey("a", "default", 1)
    alone, in_company = Campaign(tools={"a": "random"}), Campaign(name="x", tools={"b": "swat", "a": "apex"})
    others = [key._replace(tool="b"), key._replace(setup="s"), key._replace(repetition=2)]

    # Stored campaigns resume with this number, so it may never change.
    assert alone.seed_of(key) == in_company.seed_of(key) == 623817548
    assert len({*map(alone.seed_of, [key, *others]), Campaign(seed=2, tools={"a": "x"}).seed_of(key)}) == 5


@given(st.sampled_from(["tests", "simulated", "wall"]), st.integers(1, 10**7))
def test_budget_reads_back_from_its_own_spelling(kind, amount):
    budget = Budget(kind, amount if kind == "tests" else amount / 8)

    assert Budget.parse(str(budget)) == budget
