"""Records release 6e25e2d, whose module names it uses. From the checkout, with that release's Python:

    unshare --uts sh -c 'hostname localhost && PYTHON -P tests/release/record.py'

`finished/` came from a `farm run` of that release, and is not made here. Reports are left out for their size.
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
sys.path.append(str(Path(__file__).parents[2]))
surface, stored, standing_farm, program = (
    import_module(f"tests.release.{name}")
    for name in ("surface", "stored", "standing_farm", "client.program")
)
load_campaign = import_module("farm.campaign.loading").load_campaign
wait_until = standing_farm.wait_until


def save(name, value):
    (stored.RECORDED / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


def save_statements(name, statements):
    (stored.RECORDED / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(set(statements))))


def keep(folder):
    stored.copy_folder(folder, stored.RECORDED / folder.name, str(folder.parent), stored.PLACEHOLDER)


def is_halfway(results):
    return any(results.glob("tests/mine*")) and len(farm.Results(results).tests) == 3


def record_surface():
    save_statements("surface", [*surface.python_api(), *surface.commands(), *surface.entry_points()])
    least = [{"tools": {"t": "random"}, "simulator": kind} for kind in ("builtin", "beamng", "/own.py:Own")]
    pairs = [{"least": given, "full": load_campaign(given).model_dump(mode="json")} for given in least]
    save("campaigns", pairs)


def record_runs(root, campaign):
    with import_module("farm_actors.cluster").connect():
        save("program", {"without": program.without_a_farm(), "on": program.on_a_farm(root / "program")})
        save("undisturbed", stored.digests(farm.run(campaign, root / "undisturbed", quiet=True).location))
        farm.run(stored.EVERY_GENERATOR, root / "every", quiet=True)
    sources = json.loads((root / "every" / "manifest.json").read_text())["sources"]
    save("generators", {"tests": stored.digests(root / "every"), "sources": sources})


def record_apex(root):
    with import_module("farm_actors.cluster").connect():
        farm.run(stored.APEX, root / "apex", quiet=True)
        twice = stored.APEX | {"setups": {"short": stored.APEX["setups"]["short"] | {"repetitions": 2}}}
        save("apex_twice", stored.digests(farm.run(twice, root / "twice", quiet=True).location))
    keep(root / "apex")


def record_interrupted(root, campaign, hold):
    command = [sys.executable, "-P", "-m", "farm", "run", campaign, "--out", root / "interrupted"]
    with subprocess.Popen(command, env=os.environ | {"HOLD_FILE": str(hold)}) as process:
        try:
            wait_until(lambda: is_halfway(root / "interrupted"))
        finally:
            process.send_signal(signal.SIGINT)
    keep(root / "interrupted")


def record_standing_farm(root, campaign, hold):
    submission = import_module("farm.service.submission").pack(load_campaign(campaign))
    (stored.RECORDED / "submission.zip").write_bytes(submission)
    hold.unlink()
    with standing_farm.serving(root / "state", hold) as served:
        finished = served.call("/jobs", submission)["id"]
        wait_until(lambda: served.status_of(finished) == "done")
        hold.touch()
        unfinished = served.call("/jobs", submission)["id"]
        wait_until(lambda: is_halfway(root / "state" / "jobs" / unfinished / "results"))
        served.operate(unfinished)
        served.call(f"/job/cancel?job={finished}", b"")
        save_statements("http", served.look_around(unfinished))
    save("jobs", {"finished": finished, "unfinished": unfinished})
    keep(root / "state")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        campaign = stored.copy_folder(stored.CLIENT / "author", root / "author", "", "") / "campaign.yaml"
        (hold := root / "hold").touch()
        record_surface()
        record_runs(root, campaign)
        record_apex(root)
        record_interrupted(root, campaign, hold)
        record_standing_farm(root, campaign, hold)
