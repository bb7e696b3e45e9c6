"""Records what the latest release stores. From the checkout, with that release's Python:

    unshare --uts sh -c 'hostname localhost && PYTHON -P tests/release/record.py'

Reports are left out for their size.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import farm

# Only after `farm`, which must be the release's and not the checkout's.
sys.path.insert(0, str(Path(__file__).parents[2]))
stored, standing_farm = (import_module(f"tests.release.{name}") for name in ("stored", "standing_farm"))
del sys.path[0]
load_campaign = import_module("farm.driving.campaign.loading").load_campaign
RECORDED = stored.folder_of(stored.LATEST)
wait_until = standing_farm.wait_until


def save(name, value):
    (RECORDED / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


def keep(folder):
    stored.copy_folder(folder, RECORDED / folder.name, str(folder.parent), stored.PLACEHOLDER)


def is_halfway(results):
    return any(results.glob("tests/mine*")) and len(farm.Results(results).tests) == 3


def record_runs(root, campaign):
    save("undisturbed", stored.digests(farm.run(campaign, root / "finished", quiet=True).location))
    keep(root / "finished")
    farm.run(stored.EVERY_GENERATOR, root / "every", quiet=True)
    sources = json.loads((root / "every" / "manifest.json").read_text())["sources"]
    save("generators", {"tests": stored.digests(root / "every"), "sources": sources})


def record_interrupted(root, campaign, hold):
    command = [sys.executable, "-P", "-m", "farm", "run", campaign, "--out", root / "interrupted"]
    with subprocess.Popen(command, env=os.environ | {"HOLD_FILE": str(hold)}) as process:
        try:
            wait_until(lambda: is_halfway(root / "interrupted"))
        finally:
            process.send_signal(signal.SIGINT)
    keep(root / "interrupted")


def record_standing_farm(root, campaign, hold):
    submission = import_module("farm.operations.service.submission").pack(load_campaign(campaign))
    (RECORDED / "submission.zip").write_bytes(submission)
    hold.unlink()
    with standing_farm.serving(root / "state", hold) as served:
        finished = served.call("/jobs", submission)["id"]
        wait_until(lambda: served.status_of(finished) == "done")
        hold.touch()
        unfinished = served.call("/jobs", submission)["id"]
        wait_until(lambda: is_halfway(root / "state" / "jobs" / unfinished / "results"))
    save("jobs", {"finished": finished, "unfinished": unfinished})
    keep(root / "state")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        campaign = stored.copy_folder(stored.CLIENT / "author", root / "author", "", "") / "campaign.yaml"
        (hold := root / "hold").touch()
        RECORDED.mkdir()
        record_runs(root, campaign)
        record_interrupted(root, campaign, hold)
        record_standing_farm(root, campaign, hold)
