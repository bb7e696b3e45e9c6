import json
import subprocess
import sys

from farm.operations.monitoring.discovery import announce, default_folder, withdraw

OTHER_FARM = (
    "from farm.operations.monitoring.discovery import announce; "
    "announce('other:1', []); print(flush=True); input()"
)


def farm_targets():
    return sorted(json.loads(file.read_text())[0]["targets"][0] for file in default_folder().iterdir())


def test_farms_share_the_folder_and_a_dead_one_stays_until_the_next_announcement():
    with subprocess.Popen(
        [sys.executable, "-c", OTHER_FARM], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        announce("first:1", [])
        announce("moved:1", [])
        other.kill()
    assert farm_targets() == ["moved:1", "other:1"]

    announce("moved:2", [])
    assert farm_targets() == ["moved:2"]
    withdraw()
    withdraw()
    assert farm_targets() == []


def test_files_of_other_machines_in_a_shared_home_are_left_alone():
    theirs = announce("theirs:1", [], default_folder() / "another-machine-999999999.json")
    announce("mine:1", ["ray:1"])

    assert theirs.exists()
