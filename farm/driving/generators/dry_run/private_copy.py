"""The copy of a tool's folder that a check runs in, so that the tool can't write beside its source."""

import logging
import tempfile
from pathlib import Path

from farm.core.errors import InputError
from farm.core.user_code.reference import folders_of
from farm.driving.campaign.paths import convert_tool
from farm.driving.campaign.tool import Tool
from farm.engine.bundle import copy_folder
from farm.engine.campaign.paths import moved


class PrivateCopies:
    """Copies each folder once, below `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch.resolve()
        self._places: dict[str, str] = {}

    def of(self, tool: Tool) -> Tool:
        """The tool in its copy. One whose folder is too large to ship stays, with a warning."""
        homes = [tool.root] if tool.root else folders_of(tool.generator)
        for home in set(homes) - self._places.keys():
            copy = Path(tempfile.mkdtemp(dir=self._scratch), Path(home).name or "tool")
            try:
                copy_folder(Path(home), copy, skip=[self._scratch])
            except (InputError, OSError) as error:
                logging.getLogger("farm").warning(
                    "The tool runs in its own folder, and may write there: %s", error
                )
                return tool
            self._places[home] = str(copy)
        return convert_tool(tool, moved({home: self._places[home] for home in homes}))

    def as_original(self, text: str) -> str:
        """A message with the author's own paths in place of the copies'."""
        for home, copy in self._places.items():
            text = text.replace(copy, home)
        return text
