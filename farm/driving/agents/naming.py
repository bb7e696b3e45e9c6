"""What a setup's `agent` can name: a built-in agent, `FILE.onnx` or `FILE.py:OBJECT`."""

from __future__ import annotations

from pathlib import Path

from farm.core.errors import InputError, suggest
from farm.core.user_code.reference import check_reference, split_reference

DAVE2, PURE_PURSUIT = "dave2", "pure-pursuit"
DRIVER_NAMES = CAREFUL_DRIVER, IDM = "careful-driver", "idm"
BUILT_IN = (DAVE2, PURE_PURSUIT, *DRIVER_NAMES)

LENT: dict[str, object] = {}
"""Objects of this very process that are agents for the length of a call, by their names in setups."""


def is_users_model(agent: str) -> bool:
    """Whether the agent is `FILE.onnx`."""
    return agent.lower().endswith(".onnx")


def model_of(agent: str) -> Path | None:
    """The ONNX file that the agent is, if it is one."""
    if agent == DAVE2:
        return Path(__file__).with_name("dave2.onnx")
    return Path(agent).expanduser() if is_users_model(agent) else None


def check_name(agent: str) -> None:
    """Raise `InputError` unless the agent is built in or its file exists. Nothing is loaded."""
    model = model_of(agent)
    if model:
        if not model.is_file():
            raise InputError(f"{model}: no such file.")
    elif split_reference(agent) or ".py" in agent.lower():
        check_reference(agent)
    elif agent not in (*BUILT_IN, *LENT):
        hint = suggest(agent, BUILT_IN)
        raise InputError(f"Unknown agent '{agent}'. {hint} Your own is FILE.py:OBJECT or FILE.onnx.")
