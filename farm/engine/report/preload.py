"""Loads the report's libraries while a campaign runs, so that nobody waits for them at its end."""

import threading
from importlib import import_module

# PyArrow imports pandas at the first table that it builds.
_MODULES = ("pandas", "farm.engine.report.page", "matplotlib.backends.backend_svg")


def preload() -> None:
    """Start the imports in a thread of their own."""
    threading.Thread(target=_import_all, name="report-preload", daemon=True).start()


def _import_all() -> None:
    for module in _MODULES:
        import_module(module)
