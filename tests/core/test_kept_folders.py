import os
import sys

import pytest

from farm.core import kept_folders


@pytest.mark.skipif(sys.platform == "win32", reason="only clusters' nodes and sandboxes have such caches")
def test_oldest_folders_go_until_the_rest_fit_but_none_that_is_held_or_was_just_used(write):
    names = ["held", "oldest", "older", "old", "fresh"]
    cache = write({f"{name}/file": "x" * 100 for name in names})
    for used_at, name in enumerate(names[:-1]):
        os.utime(cache / name, (used_at, used_at))

    def left(max_bytes):
        kept_folders.trim(cache, max_bytes)
        return {path.name for path in cache.iterdir()}

    with kept_folders.in_use(cache / "held"):
        assert left(350) == {"held", "old", "fresh"}
        assert left(0) == {"held", "fresh"}
    assert left(0) == {"fresh"}
