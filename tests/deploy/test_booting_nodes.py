import pytest

from tests.actors.test_launcher import autoscaled

SLOW_TO_BOOT = """
import time
from ray.autoscaler._private.fake_multi_node.node_provider import FakeMultiNodeProvider

class Provider(FakeMultiNodeProvider):
    def create_node_with_resources_and_labels(self, *arguments, **options):
        time.sleep(0 if hasattr(self, "has_booted") else 35)
        self.has_booted = True
        return super().create_node_with_resources_and_labels(*arguments, **options)
"""


@pytest.mark.parametrize("is_newer", [False, True], ids=["older autoscaler", "newer autoscaler"])
def test_a_campaign_waits_for_nodes_that_boot_for_longer_than_its_timeout(
    tmp_path, hosts, undisturbed, is_newer
):
    (tmp_path / "booting.py").write_text(SLOW_TO_BOOT)

    assert autoscaled(tmp_path, hosts, is_newer, "booting.Provider", wait_timeout=15) == undisturbed
