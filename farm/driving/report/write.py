"""Puts a campaign's report beside its results."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from farm.driving.analysis.measures.summary import Summary
from farm.driving.report.campaign import campaign_page
from farm.driving.results.eras import remarks_on
from farm.engine.report.export import report_file
from farm.engine.report.page import to_html

_log = logging.getLogger(__name__)


def write_report(location: str) -> Summary:
    """Write or replace the `report.html` of a results folder, at a path or an `s3://` URI.

    What nobody should miss about the release behind the results is also logged.
    """
    with _without_collections():
        summary = Summary.of([location])
        page = to_html(campaign_page(summary))
    summary.folders[0].write_bytes(report_file(summary.folders[0].store), page)
    for remark in remarks_on(summary.folders[0]):
        _log.warning("%s", remark)
    return summary


@contextmanager
def _without_collections() -> Iterator[None]:
    """A page has a bounded number of figures, and collecting between them visits every library's objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
