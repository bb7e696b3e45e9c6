"""How a campaign names an agent, and which files belong to it."""

import pytest

from farm import InputError, Setup
from farm.driving.agents.files import agent_files
from farm.driving.before_start import check_campaign
from farm.driving.campaign.loading import load_campaign

AGENT = """
    import helper
    def drive(state, gains, night="dark"):
        return helper.load("weights.pt"), helper.load(f"models/{night}.onnx"), open("log.txt", "a")
"""


def test_agents_files_are_its_modules_and_the_models_and_files_that_it_names(write):
    others = ["helper.py", "weights.pt", "models/dark.onnx", "gains.json", "log.txt", "unused.py", "old.pt"]
    folder = write({"mine.py": AGENT} | dict.fromkeys(others, ""))

    files = agent_files(Setup(agent={"kind": f"{folder}/mine.py:drive", "params": {"gains": "gains.json"}}))

    named = [file.relative_to(folder).as_posix() for file in files]
    assert named == ["mine.py", "helper.py", "models/dark.onnx", "gains.json", "weights.pt"]


def test_paths_in_a_mapping_start_from_the_campaign_and_are_shipped(write):
    campaign = """
        tools: {random: random}
        setups:
          net: {agent: {model: net.onnx, pip: needs.txt, params: {speed_kmh: 40}}}
          old: {Agent: {kind: Pure Pursuit, python: ./env}}
    """
    folder = write({"c.yaml": campaign, "net.onnx": "", "needs.txt": "six", "env/bin/python": ""})

    loaded = load_campaign(folder / "c.yaml")

    net, old = (setup.conditions for setup in loaded.setups.values())
    assert (net.agent, net.agent_options.params) == (str(folder / "net.onnx"), {"speed_kmh": 40})
    assert (old.agent, old.agent_options.python) == ("pure-pursuit", str(folder / "env"))
    assert loaded.needed_files() == [str(folder / "needs.txt"), net.agent]
    assert agent_files(net) == [folder / "net.onnx"]
    assert Setup.model_validate_json(net.model_dump_json()) in {net}


@pytest.mark.parametrize(
    ("agent", "complaint"),
    [
        ("dave", "Did you mean 'dave2'"),
        ("gone.onnx", "gone.onnx: no such file"),
        ("mine.py", "as FILE.py:OBJECT"),
        ({"params": {}}, "Name the agent"),
        ({"kind": "dave2", "parms": {}}, "Did you mean 'params'"),
        ({"kind": "dave2", "pip": ["six"], "python": "python3"}, "not both"),
        ({"kind": "pure-pursuit", "params": {"look_ahead_s": -1}}, "above 0"),
        ({"kind": "pure-pursuit", "params": {"gain": 1}}, "gain"),
    ],
)
def test_agent_that_cannot_work_is_refused_before_the_start(agent, complaint):
    with pytest.raises(InputError, match=rf"setups\.mine.*{complaint}"):
        check_campaign(load_campaign({"tools": {"r": "random"}, "setups": {"mine": {"agent": agent}}}))
