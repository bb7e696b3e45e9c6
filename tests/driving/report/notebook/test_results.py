import farm
from farm.driving.analysis.measures.summary import Summary
from farm.driving.track import DrivingTrack
from tests.driving.analysis.measures.scripted import failing, invalid, write_folder


def test_summary_and_terminal_have_the_reports_measures_and_order(tmp_path):
    tests = {
        "<b>lost": [[invalid()]],
        "copies": [[failing(1)] * 6],
        "varied": [[failing(n) for n in range(4)]],
    }
    results = farm.Results(write_folder(tmp_path, tests, {("<b>lost", 1): "crashed"}))
    keys = ["tool", "distinct_obes", "coverage", "sparseness", "rank"]

    summary, reported = results.summary, Summary.of([tmp_path]).as_json()["tools"]
    totals, means = DrivingTrack().totals(str(tmp_path))

    assert summary[keys][:2].to_dict("records") == [{key: one[key] for key in keys} for one in reported[:2]]
    assert summary.obes.tolist() == [4, 6, 0] and summary.coverage.tolist()[1:] == [1, 0]
    assert [row[0] for row in totals.rows] == ["varied", "copies", "<b>lost"]
    assert means.rows[1] == ["copies", "main", "2", "1.0", "1.0", "0.00"]
    assert "<b>" not in results._repr_html_()


def test_traces_and_tests_that_draw_themselves(tmp_path):
    results = farm.Results(write_folder(tmp_path, {"a": [[invalid(), failing(1)]]}))

    assert results.traces["index"].tolist() == [2]
    assert results.traces.x[0].tolist() == results.test().trace.x.tolist()
    assert set(results.test()._repr_mimebundle_()) == {"text/html", "image/svg+xml"}
    assert set(results.test(index=1)._repr_mimebundle_()) == {"image/svg+xml"}


def test_one_tools_comparisons_are_corrected_over_those_alone(tmp_path):
    counts = {"mine": 3, "few": 1, "none": 0, "also few": 1}
    tests = {tool: [[invalid(), *map(failing, range(count))]] * 5 for tool, count in counts.items()}
    compared = farm.Results(write_folder(tmp_path, tests)).compare("mine", "obes")

    assert set(compared.other) == counts.keys() - {"mine"} and set(compared.effect) == {"large"}
    assert (compared.a12 == 1).all() and compared.p_holm.max() == 3 * compared.p.min() < 0.05
