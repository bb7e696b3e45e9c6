"""Runs the code on the documentation's pages."""

import pytest

from farm.driving.campaign.loading import load_campaign
from farm.driving.campaign.tool import Tool
from farm.driving.generators.dry_run.checks import Checker
from farm.driving.generators.inspection import check_tool
from farm.driving.scenario.setup import Setup
from tests.support.manual import blocks


@pytest.mark.parametrize(("number", "tests"), [(0, 50), (1, 50), (2, 2)])
def test_tutorials_generators_make_valid_reproducible_roads(write, number, tests):
    folder = write({"page.py": blocks("writing-a-generator.md", "python")[number]})

    found = Checker(Tool(generator=f"{folder}/page.py:search"), Setup(budget="50 tests")).run(seed=1)

    assert found.error is None and found.reproducible
    assert found.outcomes["pass"] + found.outcomes["fail"] == tests


def test_tutorials_campaign_fits_its_generator(write):
    page = "writing-a-generator.md"
    folder = write({"evolve.py": blocks(page, "python")[1], "c.yaml": blocks(page, "yaml")[0]})

    tool = load_campaign(folder / "c.yaml").tools["evolve"]
    check_tool(tool)

    assert tool.params == {"population": 30}
