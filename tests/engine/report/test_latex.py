import subprocess

import pytest

from farm.engine.report.latex import to_latex
from farm.engine.report.table import Column, Table
from farm.engine.statistics import Estimate

COLUMNS = [Column("Class", "text"), Column("Tool", "tool"), Column("Change", "text"), Column("Mean (km/h)")]


@pytest.mark.parametrize(("rows", "repeats"), [(5, 3), (150, 1), (150, 3)])
def test_a_table_of_any_length_compiles_and_stays_on_its_pages(tmp_path, program, rows, repeats):
    words = ["org.example.AVeryLongNameOfAFactory$Inner", "[é]_%&", "replaced int return with 0 for a/B::c"]
    table = Table("t", "T", COLUMNS * repeats, [[*words, Estimate(n, 0, 1)] * repeats for n in range(rows)])
    latex = to_latex(table, "builtin", ["A note."]).decode()
    packages = latex.partition("Needs ")[2].partition("}")[0] + "}"
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{latex}\end{{document}}"
    )

    said = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "t.tex"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    ).stdout

    assert "Overfull" not in said and "too large" not in said
    assert ("(1 page," in said) == (rows == 5)
