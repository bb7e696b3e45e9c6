"""The Python that a tool or an agent runs in."""

import logging
from typing import Self

from farm.core.errors import InputError
from farm.core.interpreters.installer import resolve
from farm.core.interpreters.packages import requirements
from farm.engine.campaign.paths import file_name
from farm.engine.campaign.section import Section

_log = logging.getLogger("farm")


class Environment(Section):
    """The farm's own Python with the packages of `pip`, or else another `python`."""

    pip: list[str] | str | None = None
    """Packages or a requirements file, which `uv` installs on each node, from pip's index, on top of the
    farm's."""
    python: str | None = None
    """An interpreter on each node to run it with, in place of `pip`."""
    pip_versions: list[str] | None = None
    """What `pip` resolved to when the campaign began. Every node installs these, also on resuming."""

    def requirements(self) -> list[str]:
        """The lines to install."""
        return [*requirements(self.pip), *(self.pip_versions or ())] if self.pip else []

    def pinned(self, sandboxed: bool = False) -> Self:
        """A copy that has its versions. With none, if they can't be resolved: the install will say why."""
        if not self.pip or self.pip_versions is not None:
            return self
        try:
            return self.replacing(pip_versions=sorted(resolve(self.requirements(), sandboxed)))
        except InputError as error:
            _log.warning("No versions are recorded for a list of packages. %s", error)
            return self.replacing(pip_versions=[])

    def pinned_as(self, earlier: "Environment | None") -> Self:
        """A copy with the versions that an earlier form of it had, if that asked for the same."""
        is_same = earlier and file_name(str(earlier.pip)) == file_name(str(self.pip))
        return self.replacing(pip_versions=(earlier.pip_versions or None) if earlier and is_same else None)
