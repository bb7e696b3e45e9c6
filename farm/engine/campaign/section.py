"""What every section of a campaign file has in common."""

import re
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from farm.core.durations import parse_seconds
from farm.core.errors import InputError, suggest


class UnknownKey(InputError):
    """Carries the key, so that the error can point at its line."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def normal_key(key: object) -> str:
    """Keys ignore letter case, and take `-` or a space for `_`."""
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


class Section(BaseModel):
    """An immutable mapping that names an unknown key and the nearest right one."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    # The key that a bare string stands for, as in `simulator: builtin`.
    shorthand: ClassVar[str | None] = None

    def replacing(self, **changes: Any) -> Self:
        """An unchecked copy. A default that stays as it is still counts as not given."""
        return self.model_copy(update={key: new for key, new in changes.items() if new != getattr(self, key)})

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and cls.shorthand:
            given = {cls.shorthand: given}
        if given is None:
            return {}
        if not isinstance(given, dict):
            return given
        values: dict[str, Any] = {}
        for written, value in given.items():
            key = normal_key(written)
            if value is None and str(written).isdecimal():
                raise UnknownKey(
                    str(written), "Between braces a comma ends a value; write decimals with a point."
                )
            if key not in cls.model_fields:
                raise UnknownKey(str(written), f"Unknown key '{written}'. {suggest(key, cls.model_fields)}")
            if key in values:
                raise UnknownKey(str(written), f"'{written}' is given twice.")
            has_decimal_comma = isinstance(value, str) and re.fullmatch(r"\d+,\d{1,2}", value)
            is_number = cls.model_fields[key].annotation in (float, float | None)
            values[key] = value.replace(",", ".") if has_decimal_comma and is_number else value
        return values


def _seconds(value: Any) -> Any:
    return parse_seconds(value) if isinstance(value, str) else value


Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0)]
"""A number of seconds, or a duration such as `10m`."""

Deadline = Annotated[Seconds, Field(gt=0)]
