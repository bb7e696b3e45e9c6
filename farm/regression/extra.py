"""The optional dependencies of this package."""

from importlib.util import find_spec

from farm.core.errors import FarmError

_PACKAGES = {"grpc": "grpcio", "grpc_tools": "grpcio-tools", "sklearn": "scikit-learn"}


def require_extra() -> None:
    """Raise, with the install command, unless the extra `regression` is installed."""
    missing = [package for module, package in _PACKAGES.items() if not find_spec(module)]
    if missing:
        raise FarmError(f'This command needs {", ".join(missing)}. Run: pip install "sdc-farm[regression]"')
