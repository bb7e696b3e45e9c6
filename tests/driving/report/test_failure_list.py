import shlex

import pandas as pd
from playwright.sync_api import expect

from farm.driving.oracle.records import REASONS, Finding
from farm.driving.report.write import write_report
from farm.engine.report import cases
from tests.driving.analysis.measures.scripted import failing, winding, write_folder
from tests.support.farms import farm_here


def test_every_failure_is_listed_and_can_be_sorted_and_filtered(tmp_path, opened):
    stuck = [
        (winding(0), Finding("fail", REASONS["stuck"], failure="stuck", duration_s=seconds))
        for seconds in (9.0, 1200.0, 100.0)
    ]
    write_report(
        str(write_folder(tmp_path, {"many": [[failing(1)] * 120], "<b>few": [stuck]}, budget="200 tests"))
    )

    with opened(tmp_path / "report.html", viewport={"width": 390, "height": 800}) as page:
        listing = page.locator(".searchable")
        rows, times = listing.locator("tbody tr:visible"), listing.locator("td:nth-child(7)")
        counted = page.locator("tr", has_text="Got stuck").first.locator("td").all_inner_texts()
        assert counted[2:5] == ["3", "0", "3"]
        assert rows.count() == 100
        listing.get_by_text("Show more").click()
        assert rows.count() == 123

        listing.get_by_role("searchbox").fill("<B>, got stuck")
        listing.get_by_role("button", name="Time").click()
        assert times.all_inner_texts() == ["9.0", "100.0", "1,200.0"]
        listing.get_by_role("button", name="Time").click()
        assert times.all_inner_texts() == ["1,200.0", "100.0", "9.0"]
        assert page.locator("b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

    with opened(tmp_path / "report.html", java_script_enabled=False) as page:
        assert page.locator(".searchable tbody tr:visible").count() == 123


def test_the_filter_takes_the_reports_own_words_and_every_row_leads_to_its_drive(
    tmp_path, opened, monkeypatch
):
    monkeypatch.setattr(cases, "_MAX_HELD", 12)
    pool = [failing(seed) for seed in range(6)]
    tests = {"random": [pool] * 21, "-apex's": [pool * 70] + [[]] * 20}
    write_report(str(write_folder(tmp_path / "out", tests, budget="500 tests")))
    monkeypatch.chdir(tmp_path)

    with opened(tmp_path / "out" / "report.html") as page:
        card = page.locator(".card", has=page.locator(".searchable"))
        field, rows = card.get_by_role("searchbox"), card.locator("tbody tr")

        def saved(typed):
            field.fill(typed)
            with page.expect_download() as download:
                card.get_by_role("link", name="CSV").click()
            table = pd.read_csv(download.value.path())
            assert card.locator("output").inner_text().startswith(f"{len(table)} of")
            return table

        every = saved("")
        assert len(every) == 546
        assert saved("random, run 2")[["Tool", "Run"]].to_numpy().tolist() == [["random", 2]] * 6
        assert len(saved("random: run 99")) == 0
        bends = every[every.Tool.str.contains("apex") & every.Kind.str.contains("left bend")]
        assert 0 < len(saved("apex left bend")) == len(bends) < 420

        field.fill("apex, run 1, test 419")
        rows.get_by_role("button", name="Command").click()
        farm_here(*shlex.split(page.locator("dialog[open] pre").inner_text())[1:])
        assert "run 1, test 419" in next(tmp_path.glob("*-419.html")).read_text()
        page.keyboard.press("Escape")

        field.fill("random run 3")
        page.goto("about:blank")
        page.go_back()
        expect(field).to_have_value("random run 3")
        expect(rows).to_have_count(6)
