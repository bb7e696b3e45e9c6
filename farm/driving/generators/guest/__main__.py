"""Starts the client from this copy of the farm, which is not installed in the tool's Python."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    # This folder's modules must not shadow the tool's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    package = sys.modules["farm"] = ModuleType("farm")
    package.__path__ = [str(folder.parents[2])]
    importlib.import_module("farm.driving.generators.guest.client").main()
