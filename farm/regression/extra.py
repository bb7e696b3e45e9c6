"""The optional dependencies of this package."""

from importlib.util import find_spec

from farm.core.errors import FarmError

_PACKAGES = {"grpc": "grpcio", "google.protobuf": "protobuf", "sklearn": "scikit-learn"}


def require_extra() -> None:
    """Raise, with the install command, unless the extra `regression` is installed."""
    missing = [package for module, package in _PACKAGES.items() if not _installed(module)]
    if missing:
        raise FarmError(f'This command needs {", ".join(missing)}. Run: pip install "sdc-farm[regression]"')


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:  # A dotted name's parent is missing.
        return False
