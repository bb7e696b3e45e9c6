"""Starts the client under a private name: the farm is not installed in the tool's Python."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    # This folder's modules must not shadow the tool's.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    package = sys.modules["_farm_guest"] = ModuleType("_farm_guest")
    package.__path__ = [str(folder)]
    importlib.import_module("_farm_guest.client").main()
