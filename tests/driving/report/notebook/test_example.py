from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import farm

EXAMPLE = Path(__file__).parents[4] / "examples" / "notebook.ipynb"


@pytest.mark.starts_ray
def test_the_example_runs_in_a_kernel_and_its_code_outlives_it(tmp_path):
    notebook = nbformat.read(EXAMPLE, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)

    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()

    outputs = [
        output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output
    ]
    assert "<th>distinct_obes</th>" in outputs[0]["text/html"]
    assert "player" in outputs[-1]["text/html"] and "Out on the left" in outputs[-1]["image/svg+xml"]
    (folder,) = (tmp_path / "results").iterdir()
    summary = farm.Results(folder).summary
    assert summary[["radius_m", "done", "tests", "invalid", "errors"]].to_numpy().tolist() == [
        [20, 1, 4, 0, 0],
        [70, 1, 4, 0, 0],
    ]
    assert summary.obes[0] > summary.obes[1]
