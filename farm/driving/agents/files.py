"""The files of a setup's agent: those that decide how it drives, and those that must be shipped."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from farm.core.errors import InputError
from farm.core.user_code.loading import locate
from farm.core.user_code.reference import folders_of, split_reference
from farm.core.user_code.sources import Sources
from farm.driving.agents.naming import is_users_model, model_of
from farm.driving.scenario.setup import Setup
from farm.engine.data_files import data_files, external_weights

_MODEL_SUFFIXES = (
    *(".ckpt", ".h5", ".hdf5", ".joblib", ".keras", ".npy", ".npz", ".onnx"),
    *(".pb", ".pickle", ".pkl", ".pt", ".pth", ".safetensors", ".tflite"),
)


def agent_files(setup: Setup) -> list[Path]:
    """The agent's source and model files, in an order that is the same on every machine. None is run.

    For `FILE.py:OBJECT` these are the file, the local modules that it imports, the files that its `params`
    name, and the model files in its folder that its code names. `pure-pursuit` has none: it is the farm's.
    """
    agent = setup.agent or ""
    if model := model_of(agent):
        return [model, *external_weights(model)]
    if not split_reference(agent):
        return []
    sources = Sources(*locate(agent))
    code, folder = sources.files(), sources.layout.file.parent
    given = [value for value in setup.agent_options.params.values() if isinstance(value, str)]
    data = {folder / text for text in given if _is_file(folder / text)}
    for text in {*given, *(text for file in code for text in _strings(sources, file))}:
        if text.lower().endswith(_MODEL_SUFFIXES):
            data.update(_models_named(text, folder))
    return [*code, *sorted(data - set(code), key=lambda file: file.parts[::-1])]


def agent_data(setup: Setup) -> list[Path]:
    """Every other file that the code of `FILE.py:OBJECT` may load from its folder."""
    texts = re.findall(r'"([^"]*)"', json.dumps(setup.agent_options.params, ensure_ascii=False))
    return data_files(Sources(*locate(setup.agent or "")), texts)


def shipped_with(setup: Setup) -> list[str]:
    """The files and folders that must go along for the agent to run on another machine."""
    agent, pip = setup.agent or "", setup.agent_options.pip
    own = folders_of(agent)
    if is_users_model(agent):
        own = [str(Path(agent).parent) if external_weights(Path(agent)) else agent]
    return [*own, pip] if isinstance(pip, str) else own


def _strings(sources: Sources, file: Path) -> Iterator[str]:
    with suppress(InputError):  # It may be meant for another Python.
        for node in ast.walk(sources.tree(file)):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _models_named(text: str, folder: Path) -> list[Path]:
    """The file that a string names; if it is only the end of a path, all files nearby that end so."""
    if _is_file(folder / text):
        return [folder / text]
    nearby = [*folder.glob("*"), *folder.glob("*/*")]
    return [file for file in nearby if file.name.endswith(Path(text).name) and file.is_file()]


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # Any text may be tried, also one too long for a path.
        return path.is_file()
    return False
