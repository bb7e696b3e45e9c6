"""Puts a campaign's report beside its results."""

import json
import logging
from pathlib import Path

from farm.core.errors import FarmError
from farm.driving.analysis.measures.summary import Summary
from farm.driving.report.campaign import campaign_page
from farm.driving.results.eras import remarks_on
from farm.engine.report.export import exported_files, save
from farm.engine.report.page import to_html
from farm.engine.results.layout import REPORT

_log = logging.getLogger(__name__)


def write_report(location: str) -> Summary:
    """Write or replace the `report.html` of a results folder, at a path or an `s3://` URI.

    What nobody should miss about the release behind the results is also logged.
    """
    summary = Summary.of([location])
    summary.folders[0].write_bytes(REPORT, to_html(campaign_page(summary)))
    for remark in remarks_on(summary.folders[0]):
        _log.warning("%s", remark)
    return summary


def write_files(
    summary: Summary, out: Path | None, export: Path | None, endings: list[str], force: bool, as_json: bool
) -> list[str]:
    """Write the page and the export that `farm report` asks for, and return where they are.

    With an export or JSON to give, a results folder that can't take the page is only a warning.
    """
    files, written = {}, []
    if out is None and len(summary.folders) > 1 and not as_json:
        out = Path(REPORT)
    if out:
        files[out] = to_html(campaign_page(summary))
    if export:
        exported = exported_files(campaign_page(summary, everything=True), endings)
        exported["summary.json"] = json.dumps(summary.as_json(), allow_nan=False, indent=1).encode()
        files |= {export / name: content for name, content in exported.items()}
    save(files, force)
    if out is None and len(summary.folders) == 1:
        folder = summary.folders[0]
        try:
            folder.write_bytes(REPORT, to_html(campaign_page(summary)))
            written.append(f"{folder.store}/{REPORT}")
        except OSError as error:
            problem = f"{folder.store}: {REPORT} can't be written here ({error}). --out names another place."
            if not (as_json or export):
                raise FarmError(problem) from None
            _log.warning("%s", problem)
    return written + [str(path) for path in (out, export) if path]
