"""A generator entered under a name, with its parameters and needs."""

from itertools import product
from math import prod
from typing import Any, ClassVar

from pydantic import ByteSize, Field, JsonValue, field_validator, model_validator

from farm.core.errors import InputError
from farm.core.user_code.installed import installed_generators
from farm.engine.campaign.environment import Environment

MAX_GRID = 1000


class Tool(Environment):
    """An entry under `tools:`. `generator` is an installed generator's name or `FILE.py:OBJECT`."""

    shorthand: ClassVar[str | None] = "generator"

    generator: str = Field(min_length=1)
    """An installed generator's name, or `FILE.py:OBJECT`."""
    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Its keyword arguments."""
    grid: dict[str, list[JsonValue]] = Field(default_factory=dict)
    """Lists of parameters. Each combination becomes a tool, named like `mine[population=10]`."""
    root: str | None = None
    """The folder that is importable and shipped; by default the file's, or the one above its package."""
    cpus: float = Field(0, ge=0)
    """What each run reserves, and in a sandbox its limit.

    Generators mostly wait, so by default they share.
    """
    gpus: float = Field(0, ge=0)
    """What each run reserves."""
    memory: ByteSize | None = None
    """Likewise, such as `4GB`. In a sandbox it is also the limit."""

    @field_validator("generator")
    @classmethod
    def _in_any_case(cls, generator: str) -> str:
        """An installed generator's name may be written in any letter case."""
        if not generator.isidentifier() or generator.islower():
            return generator
        return generator if generator in installed_generators() else generator.lower()

    @model_validator(mode="after")
    def _check_grid(self) -> "Tool":
        size = prod(len(values) for values in self.grid.values())
        if not 1 <= size <= MAX_GRID:
            raise InputError(f"The grid has {size} combinations; it needs 1 to {MAX_GRID}.")
        return self

    def expand(self, name: str) -> list[tuple[str, "Tool"]]:
        """One named tool per combination of the grid."""
        if not self.grid:
            return [(name, self)]
        tools = []
        for values in product(*self.grid.values()):
            choice: dict[str, Any] = dict(zip(self.grid, values, strict=True))
            label = ",".join(f"{key}={value}" for key, value in choice.items())
            tools.append(
                (f"{name}[{label}]", self.model_copy(update={"params": self.params | choice, "grid": {}}))
            )
        return tools
