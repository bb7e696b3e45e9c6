from tests.actors.conftest import hosts, undisturbed  # noqa: F401
