"""What an instance finds in its user folder when it starts: template, level, licence key and GPU."""

import hashlib
import json
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.driving.simulators.beamng import installation
from farm.driving.simulators.beamng.releases import Release, release_in
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.engine.bundle import walk

KEY = "tech.key"

# The competition writes each road into this file of the level, so a used copy still holds the last one.
_ROAD_FILE = "main/MissionGroup/generated/items.level.json"
_SETTINGS = "settings/settings.json"
_DECIDES_NOTHING = re.compile(rf"(^|/)(temp/|cache/|beamng[^/]*\.log$|{KEY}$|{_ROAD_FILE}$)")


class Seed:
    """The files that each new user folder on a node starts with. Raises `InputError` if one is missing."""

    def __init__(self, spec: BeamngSpec, release: Release, node: str) -> None:
        self._release, self._level = release, spec.level_name
        self._template = _template_of(spec, release, node)
        self._level_dir = installation.find_level(spec, node)
        self._key = find_key(spec, release, node) if release.key_in == "user folder" else None
        if release.level == self._level == "tig" and not self._level_dir:
            self._level_dir = _installed_level(self._template, installation.find_home(spec, node))

    def plant(self, folder: Path, gpu_name: str | None) -> None:
        """Fill a new user folder, before the launch: BeamNG.tech looks for levels and mods as it starts."""
        files, *aliases = (folder / name for name in self._release.user_folders)
        try:
            if self._template:
                _copy(self._template, files)
            if self._level_dir:
                _copy(self._level_dir, files / "levels" / self._level)
            if (files / "levels" / self._level / _ROAD_FILE).is_file():
                write_road(files, self._level, "")
            if self._key:
                files.mkdir(exist_ok=True)
                for place in (folder, files):
                    shutil.copyfile(self._key, place / KEY)
            if gpu_name:
                _choose_gpu(files / _SETTINGS, gpu_name)
            for alias in aliases if files.exists() else ():
                shutil.copytree(files, alias, copy_function=_link)
        except OSError as error:
            raise InputError(f"The user folder {folder} can't be filled: {error!s:.300}") from error


def digest_of(spec: BeamngSpec, node: str) -> str | None:
    """A digest of what the template and the level bring. None if they are not on this machine."""
    digest, given = hashlib.sha256(), (spec.user_template, spec.level_dir)
    folders = [folder for one in given if (folder := installation.path_on(one, node))]
    if not folders or not all(map(Path.is_dir, folders)):
        return None
    for folder in folders:
        for file in sorted(path for path, _ in walk(folder) if path.is_file()):
            if not _DECIDES_NOTHING.search(name := file.relative_to(folder).as_posix()):
                with (
                    suppress(OSError),
                    file.open("rb") as content,
                ):  # The launch names one that can't be read.
                    digest.update(os.fsencode(name) + hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:12]


def write_road(files: Path, level: str, items: str) -> None:
    """Put a road into a level, for the next load."""
    file = files / "levels" / level / _ROAD_FILE
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(items, encoding="utf-8")


def find_key(spec: BeamngSpec, release: Release, node: str) -> Path:
    """The licence key. One that the release reads from its user folder may also come with the template."""
    home = installation.find_home(spec, node)
    places = [home]
    if release.key_in == "user folder" and (template := _template_of(spec, release, node)):
        places = [template, template.parent, home]
    if key := next((place / KEY for place in places if (place / KEY).is_file()), None):
        return key
    why = "the farm copies it to each user folder" if release.key_in != "home" else "only there is it read"
    raise InputError(f"{home} holds no {KEY}. Copy the key that came with your licence there; {why}.")


def _template_of(spec: BeamngSpec, release: Release, node: str) -> Path | None:
    """`user_template` may be a whole user folder, or the folder of one release within it."""
    given = installation.path_on(spec.user_template, node)
    if given is None:
        return None
    if not given.is_dir():
        raise InputError(f"user_template {given} is not a folder on {node}. Name a user folder of BeamNG.")
    if own := next((given / name for name in release.user_folders if (given / name).is_dir()), None):
        return own
    if others := sorted(path.name for path in given.iterdir() if holds_a_release(path)):
        raise InputError(
            f"user_template {given} holds the files of {', '.join(others)}, not of {release.name}. To use "
            f"them all the same, name {given / others[-1]}."
        )
    return given


def holds_a_release(path: Path) -> bool:
    """Whether this is the kind of folder in which a release keeps its files, below a user folder."""
    return path.is_dir() and (path.name == "current" or release_in(f"/{path.name}") is not None)


def _installed_level(template: Path | None, home: Path) -> Path | None:
    """Where to copy `tig` from; None if the template brings it."""
    if template and (template / "levels/tig/info.json").is_file():
        return None
    if (home / "levels/tig/info.json").is_file():
        return home / "levels/tig"
    raise InputError(
        "The competition's level tig comes with neither BeamNG.tech nor the farm. Set level_dir to "
        "levels_template/tig of the competition's repository, or level to smallgrid."
    )


def _copy(source: Path, target: Path) -> None:
    # Yesterday's log would be taken for this instance's.
    logs = shutil.ignore_patterns("beamng*.log")
    shutil.copytree(source, target, ignore=logs, dirs_exist_ok=True, copy_function=shutil.copyfile)
    # Folders keep their source's permissions, and BeamNG.tech writes into them.
    for folder, _, _ in os.walk(target):
        Path(folder).chmod(0o700)


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # Not every file system has hard links.
        shutil.copyfile(source, target)


def _choose_gpu(file: Path, name: str) -> None:
    try:
        settings = json.loads(read_text(file)) if file.is_file() else {}
        settings["GraphicGPU"] = name
    except (ValueError, TypeError) as error:
        raise InputError(f"user_template: {_SETTINGS} is not a JSON object ({error}).") from None
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(settings, indent=2), encoding="utf-8")
