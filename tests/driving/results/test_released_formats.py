"""Folders as earlier releases wrote them must keep opening whole. Never regenerate these."""

from pathlib import Path

import pytest

import farm
from farm.driving.results.folder import ResultsFolder


def test_format_1_opens_with_its_tests_obes_traces_and_seed():
    location = Path(__file__).with_name("format-1")
    folder, results = ResultsFolder.open(location), farm.Results(location)
    (key,) = folder.runs()

    assert results.summary.iloc[0].tolist() == ["frenetic", "tight", 1, 1, 4, 0, 0, 4]
    assert results.tests.max_oob.tolist() == pytest.approx([0.303088, 0.308305, 0.301904, 0.318857], abs=1e-6)
    assert folder.trace(key, 4).t[-1] == 16.75
    assert folder.campaign.seed_of(key) == results.runs.seed[0]
