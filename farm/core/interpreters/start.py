"""The script that the other Python runs. Its argument is the oldest Python 3 that will do, such as 7."""

import importlib.util
import sys
from pathlib import Path
from typing import Any


def _import_farm() -> None:
    """Import the farm alone: on the import path, its folder would bring the libraries beside it."""
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    spec: Any = importlib.util.spec_from_file_location("farm", str(here.parents[1] / "__init__.py"))
    sys.modules["farm"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["farm"])


if __name__ == "__main__":
    if sys.version_info < (3, int(sys.argv.pop())):
        sys.exit(2)
    _import_farm()
    importlib.import_module("farm.core.interpreters.serving").serve()
