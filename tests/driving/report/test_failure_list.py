from farm.driving.oracle.records import REASONS, Finding
from farm.driving.report.write import write_report
from tests.driving.analysis.measures.scripted import failing, winding, write_folder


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
        rows, times = listing.locator("tbody tr:visible"), listing.locator("td:nth-child(6)")
        counted = page.locator("tr", has_text="Got stuck").first.locator("td").all_inner_texts()
        assert counted[1:4] == ["3", "0", "3"]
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
