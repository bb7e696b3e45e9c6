"""What an agent prints."""

import io

_MAX_PRINTED = 4000


class Output(io.StringIO):
    """What an agent prints in one test. Of a flood, only the end is kept."""

    def write(self, text: str) -> int:
        if self.tell() > 10 * _MAX_PRINTED:
            end = self.getvalue()[-_MAX_PRINTED:]
            self.truncate(self.seek(0))
            super().write(end)
        return super().write(text)

    def lines(self) -> tuple[str, ...]:
        """The last lines that are not blank."""
        return tuple(filter(str.strip, self.getvalue()[-_MAX_PRINTED:].splitlines()))
