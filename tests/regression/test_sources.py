from farm.driving.campaign.campaign import Campaign
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.results.writer import ResultsWriter
from farm.engine.results.manifest import new_manifest
from farm.regression.sources import labelling_simulator, read_labelled, read_suite
from tests.regression.roads import bend

ROADS = [bend(0), bend(-0.05), bend(0) + 500]


def test_a_results_folder_gives_labels_durations_runs_and_setups(tmp_path):
    setups = {"strict": {"oob_tolerance": 0.05, "repetitions": 2}, "wide": {"lane_width_m": 5}}
    campaign = Campaign(tools={"tool": "random"}, setups=setups)
    with ResultsWriter(tmp_path, new_manifest(campaign)) as writer:
        for key in campaign.runs():
            for record in rehearse(lambda run: run.execute_many(ROADS), campaign.setups[key.setup], 1):
                writer.add(key, record)

    strict = read_labelled([str(tmp_path)], ["setup=strict"])

    assert [case.failed for case in strict] == [False, True] * 2
    assert len({case.group for case in strict}) == 2
    assert all(case.duration_s > 0 and case.setup.oob_tolerance == 0.05 for case in strict)
    assert [case.failed for case in read_suite([str(tmp_path)])] == [None] * 9
    assert labelling_simulator([str(tmp_path)]) == "builtin"
