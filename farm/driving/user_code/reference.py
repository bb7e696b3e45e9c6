"""How a campaign names an object in a user's file: `FILE.py:OBJECT`."""


def split_reference(reference: str) -> tuple[str, str] | None:
    """Split `FILE.py:OBJECT`; None for the name of something installed."""
    path, _, name = reference.rpartition(":")
    return (path, name) if path.lower().endswith(".py") and name else None
