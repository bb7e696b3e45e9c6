"""Turns a camera's frame into a network's input."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from farm.core.errors import InputError, suggest
from farm.driving.agents.interface import Camera

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SIDES = ("top", "bottom", "left", "right")
# Each has a row per output channel: the weights of red, green and blue, then an offset. YUV is OpenCV's.
_COLOUR_ORDERS = {
    "rgb": None,
    "bgr": (0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0),
    "yuv": (0.299, 0.587, 0.114, 0, -0.147, -0.289, 0.436, 128, 0.615, -0.515, -0.100, 128),
}


class Preparation:
    """Crops a frame by the pixels given for each side, resizes it, and converts its colours.

    `size` is width and height. Without one, the picture stays as large as the crop leaves it.
    """

    def __init__(
        self,
        camera: Camera,
        crop: Any = None,
        size: Any = None,
        colour_order: Any = "rgb",
        is_grey: bool = False,
    ) -> None:
        crop = crop or {}
        if not (isinstance(crop, dict) and set(crop) <= set(_SIDES) and _are_whole(crop.values(), 0)):
            raise InputError(
                f"params.crop is {crop!r:.60}; give pixels by side, as in {{top: 60, bottom: 25}}."
            )
        top, bottom, left, right = (crop.get(side, 0) for side in _SIDES)
        self._box = left, top, camera.width - right, camera.height - bottom
        kept = camera.width - left - right, camera.height - top - bottom
        if min(kept) < 1:
            raise InputError(f"params.crop leaves nothing of the {camera.width} × {camera.height} picture.")
        size = size or kept
        if not (isinstance(size, (list, tuple)) and len(size) == 2 and _are_whole(size, 1)):
            raise InputError(f"params.size is {size!r:.60}; give [width, height], as in [200, 66].")
        self.size = size[0], size[1]
        order = str(colour_order).lower()
        if order not in _COLOUR_ORDERS:
            raise InputError(f"params.colour_order is '{colour_order}'. {suggest(order, _COLOUR_ORDERS)}")
        self._matrix, self._is_grey = _COLOUR_ORDERS[order], is_grey

    def __call__(self, frame: NDArray[np.uint8]) -> NDArray[np.uint8]:
        left, top, right, bottom = self._box
        picture = Image.fromarray(frame[top:bottom, left:right]).resize(self.size, Image.Resampling.BILINEAR)
        if self._is_grey:
            return np.asarray(picture.convert("L"))[..., None]
        return np.asarray(picture.convert("RGB", self._matrix) if self._matrix else picture)


def _are_whole(values: Any, least: int) -> bool:
    return all(isinstance(value, int) and least <= value <= 4096 for value in values)
