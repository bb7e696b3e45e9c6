"""`agent: FILE.onnx`, and `agent: dave2`: a network that steers from the camera's picture."""

from __future__ import annotations

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from farm.core.errors import InputError, suggest
from farm.driving.agents.cruise import CruiseControl
from farm.driving.agents.interface import Camera, CarState, Controls
from farm.driving.agents.pictures import Preparation

_DEFAULTS: dict[str, Any] = {
    "camera": {},
    "crop": {},
    "size": None,
    "colour_order": "rgb",
    "pixel_range": [0, 1],
    "mean": 0,
    "std": 1,
    "steering_scale": 1,
    "speed_kmh": None,
}
_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class OnnxAgent:
    """Runs a model that takes one picture, and gives the steering, and perhaps the throttle and the brake.

    The model's metadata entry `sdc-farm` may hold its own defaults for `params`, as JSON.
    """

    def __init__(self, model: Path, params: dict[str, Any]) -> None:
        self._session = _session(model, model.stat().st_mtime_ns)
        stored = json.loads(self._session.get_modelmeta().custom_metadata_map.get("sdc-farm", "{}"))
        options = _options({**stored, **params})
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type in _TYPES else []
        if len(shape) != 4 or not {1, 3} & {shape[1], shape[3]}:
            found = " and ".join(f"{given.type} {given.shape}" for given in inputs)
            raise InputError(
                f"it takes {found}, not one picture: "
                "[1, C, height, width] or [1, height, width, C], where C is 3 or 1."
            )
        self._input, self._is_channels_first = inputs[0], shape[1] == 3 or (shape[1] == 1 and shape[3] != 3)
        channels = shape[1 if self._is_channels_first else 3]
        height, width = shape[2:] if self._is_channels_first else shape[1:3]
        fixed = (width, height) if isinstance(width, int) and isinstance(height, int) else None
        self.camera = Camera(**options["camera"])
        self._prepare = Preparation(
            self.camera, options["crop"], options["size"] or fixed, options["colour_order"], channels == 1
        )
        if fixed not in (None, self._prepare.size):
            raise InputError(f"params.size is {options['size']}, but the model takes [{width}, {height}].")
        self._pixel_range, self._steering_scale = options["pixel_range"], options["steering_scale"]
        self._mean, self._std = (_per_channel(name, options[name], channels) for name in ("mean", "std"))
        if self._input.type == "tensor(uint8)" and (self._mean.any() or (self._std != 1).any()):
            raise InputError("it takes bytes, to which params.mean and params.std can't be applied.")
        self._cruise = CruiseControl(options["speed_kmh"])
        count = len(self._infer(np.zeros((self.camera.height, self.camera.width, 3), np.uint8)))
        if not 1 <= count <= 3:
            raise InputError(
                f"it gives {count} numbers, not the steering and at most the throttle and the brake."
            )

    def act(self, state: CarState) -> Controls:
        steering, *pedals = self._infer(state.frame)
        steering *= self._steering_scale
        if len(pedals) == 1:
            pedals = [max(pedals[0], 0.0), max(-pedals[0], 0.0)]
        return Controls(steering, *pedals) if pedals else self._cruise.controls(state, steering)

    def _infer(self, frame: Any) -> list[float]:
        picture = self._prepare(frame).astype(kind := _TYPES[self._input.type])
        if kind != np.uint8:
            black, white = self._pixel_range
            picture = (
                picture * ((white - black) / 255) + black - self._mean.astype(kind)
            ) / self._std.astype(kind)
        batch = np.ascontiguousarray(
            (picture.transpose(2, 0, 1) if self._is_channels_first else picture)[None]
        )
        outputs = self._session.run(None, {self._input.name: batch})
        return [value for output in outputs for value in np.ravel(output).tolist()]


def _per_channel(name: str, given: Any, channels: int) -> Any:
    values = given if isinstance(given, list) else [given]
    are_numbers = all(isinstance(one, (int, float)) and (one > 0 or name == "mean") for one in values)
    if not are_numbers or len(values) not in (1, channels):
        raise InputError(
            f"params.{name} is {given!r:.60}; give a number, or one for each of {channels} channels."
        )
    return np.array(values, dtype=np.float64)


def _options(params: dict[str, Any]) -> dict[str, Any]:
    options = {**_DEFAULTS, **{name.replace("color_", "colour_"): value for name, value in params.items()}}
    for name in options:
        if name not in _DEFAULTS:
            raise InputError(f"params has an unknown key '{name}'. {suggest(name, _DEFAULTS)}")
    ends = options["pixel_range"]
    if not (isinstance(ends, list) and len(ends) == 2 and all(isinstance(end, (int, float)) for end in ends)):
        raise InputError(f"params.pixel_range is {ends!r:.60}; give black and white, as in [-1, 1].")
    if not isinstance(options["steering_scale"], (int, float)):
        raise InputError(f"params.steering_scale is {options['steering_scale']!r:.60}; give a number.")
    return options


@lru_cache(maxsize=8)
def _session(model: Path, _modified_ns: int) -> Any:
    # ONNX Runtime would otherwise report its use to its makers.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError:
        raise InputError("it needs ONNX Runtime: pip install 'sdc-farm[agents]'") from None
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Each simulator has one core, and one thread adds up in the same order every time.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise InputError(f"it can't be read as an ONNX model: {error}") from None
