"""The probabilities that the generator `estimate` has stored."""

from typing import Any

from pydantic import BaseModel, ValidationError

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun
from farm.engine.results import layout

GENERATOR = "estimate"


class Estimate(BaseModel):
    """The probability of a failure with its 95% interval, and the same of one that was avoidable.

    `likeliest` has the indices of the failures that are nearest to the usual case.
    """

    probability: float
    low: float
    high: float
    tests: int
    method: str
    avoidable_probability: float
    avoidable_low: float
    avoidable_high: float
    avoidable_tests: int
    avoidable_method: str
    high_if_margin_misleads: float
    margin_misleads: bool
    failures: int
    invalid: int
    errors: int
    likeliest: list[int]

    def in_words(self) -> str:
        """Both probabilities, and what widened their intervals."""
        figures = self.model_dump()
        chances = [
            f"at most {high:.2g}" if method == "upper bound" else f"{chance:.2g} ({low:.2g} to {high:.2g})"
            for prefix in ("", "avoidable_")
            for chance, low, high, method in [
                [figures[prefix + key] for key in ("probability", "low", "high", "method")]
            ]
        ]
        text = f"The probability of a failure is {chances[0]}, and of an avoidable one {chances[1]}."
        if self.invalid or self.errors:
            text += f" {self.invalid} invalid scenarios and {self.errors} errors raise the upper ends."
        return (
            text
            + " The margins gave no warning of some failures, which raises the upper ends."
            * self.margin_misleads
        )


def is_estimating(run: StoredRun) -> bool:
    """Whether its tool is the built-in one. What another leaves in its folder is not believed."""
    return run.folder.campaign.tools[run.key.tool].generator == GENERATOR


def estimate_of(run: StoredRun) -> Estimate | None:
    """None unless the run is a finished estimate."""
    name = f"{layout.own_folder(run.key)}/estimate.json"
    if not (is_estimating(run) and run.status == "done" and run.folder.store.exists(name)):
        return None
    try:
        return Estimate.model_validate_json(run.folder.store.read(name))
    except ValidationError:
        raise InputError(
            f"{run.folder.store}/{name}: the file is damaged. farm resume --redo {run.key.tool} makes "
            "it anew."
        ) from None


def estimates_in(runs: list[StoredRun]) -> list[dict[str, Any]]:
    """A line for each finished estimate."""
    return [
        {"setup": run.key.setup, **found.model_dump(), "simulator": run.simulator}
        for run in runs
        if (found := estimate_of(run))
    ]
