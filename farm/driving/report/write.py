"""Puts a campaign's report beside its results."""

from farm.driving.measures.summary import Summary
from farm.driving.report.campaign import campaign_page
from farm.engine.report.page import to_html

REPORT = "report.html"


def write_report(location: str) -> None:
    """Write or replace the `report.html` of a results folder, at a path or an `s3://` URI."""
    summary = Summary.of([location])
    summary.folders[0].write_bytes(REPORT, to_html(campaign_page(summary)))
