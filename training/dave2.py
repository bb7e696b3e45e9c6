"""Trains DAVE-2 (Bojarski et al., 2016) to steer as pure pursuit does, on pictures of random roads.

    pip install '.[training]'
    python -m training.dave2 farm/driving/agents/dave2.onnx

Every picture is new and is seen once. The car stands anywhere in and beside its lane, so that the network
learns to recover. It takes about five minutes of one core.
"""

import json
import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from torch import nn

from farm import Setup
from farm.driving.agents.camera.looks import PALETTES
from farm.driving.agents.camera.renderer import Renderer
from farm.driving.agents.interface import Camera
from farm.driving.agents.pictures import Preparation
from farm.driving.agents.pure_pursuit import pursue
from farm.driving.scenario.roads.builders import road_from_curvatures
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.validity import validate

SEED = 2016
BATCHES, BATCH_SIZE = 1800, 32
# Stored in the model, as the defaults of its `params`.
OPTIONS: dict[str, Any] = {"crop": {"top": 76, "bottom": 18}, "size": [200, 66]}

_LOOK_AHEAD_M = 7.5
_LEARNING_RATE = 1.5e-3
_ROADS_AT_ONCE, _BATCHES_PER_ROADS = 16, 20


class Dave2(nn.Module):
    """The paper's five convolutions and four dense layers, from RGB in 0 to 1 to the steering."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for shape in [(3, 24, 5, 2), (24, 36, 5, 2), (36, 48, 5, 2), (48, 64, 3, 1), (64, 64, 3, 1)]:
            layers += [nn.Conv2d(*shape), nn.ELU()]
        layers.append(nn.Flatten())
        for widths in [(1152, 100), (100, 50), (50, 10)]:
            layers += [nn.Linear(*widths), nn.ELU()]
        self.layers = nn.Sequential(*layers, nn.Linear(10, 1))

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        # Each picture is brought to the same brightness and contrast, so that the looks differ less.
        centred = pictures - pictures.mean(dim=(2, 3), keepdim=True)
        return self.layers(centred / (centred.abs().mean(dim=(1, 2, 3), keepdim=True) + 0.01))


def random_road(rng: np.random.Generator) -> Road:
    """A valid road, with bends up to the sharpest that the rules allow."""
    while True:
        curvatures = rng.uniform(-0.07, 0.07, 10) * (rng.random(10) < 0.85)
        points = np.asarray(road_from_curvatures(np.repeat(curvatures, 2).tolist(), rng.uniform(4, 12)))
        if road := validate(points + 500, 1000, rng.choice([3.5, 4, 4, 4, 4, 5])).road:
            return road


def batches(rng: np.random.Generator) -> Iterator[tuple[NDArray[np.uint8], NDArray[np.float32]]]:
    """Pictures, each with the steering that leads back to the lane's centre."""
    camera, looks = Camera(), [Setup(look=look) for look in PALETTES]
    prepare = Preparation(camera, **OPTIONS)
    while True:
        roads = [random_road(rng) for _ in range(_ROADS_AT_ONCE)]
        scenes = [(road, Renderer(road, looks[rng.integers(len(looks))])) for road in roads]
        for _ in range(_BATCHES_PER_ROADS):
            pictures, steerings = [], []
            for road, renderer in (scenes[number % len(scenes)] for number in range(BATCH_SIZE)):
                path = road.lane_centre[rng.integers(len(road.lane_centre) - 7) :]
                (x, y), (dx, dy) = path[0], path[1] - path[0]
                along, left_m = math.atan2(dy, dx), rng.normal(0, 0.8)
                pose = x - left_m * math.sin(along), y + left_m * math.cos(along), along + rng.normal(0, 0.13)
                pictures.append(prepare(renderer.frame(camera, *pose)))
                steerings.append([pursue(path, *pose, _LOOK_AHEAD_M)])
            yield np.array(pictures), np.array(steerings, np.float32)


def train() -> Dave2:
    """The trained network. One thread keeps the result the same from run to run."""
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    network = Dave2().to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, _LEARNING_RATE, total_steps=BATCHES, pct_start=0.1
    )
    errors = []
    for number, (pictures, steerings) in zip(
        range(1, BATCHES + 1), batches(np.random.default_rng(SEED)), strict=False
    ):
        steered = network(torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255)
        error = nn.functional.l1_loss(steered, torch.from_numpy(steerings))
        optimizer.zero_grad()
        error.backward()
        optimizer.step()
        schedule.step()
        errors.append(error.item())
        if number % 100 == 0:
            print(f"batch {number}: off by {np.mean(errors[-100:]):.4f} of full lock", flush=True)
    return network.eval()


def export(network: Dave2, path: str) -> None:
    """Write the network with its options."""
    example = (torch.zeros(1, 3, *OPTIONS["size"][::-1]),)
    names = {"input_names": ["picture"], "output_names": ["steering"]}
    torch.onnx.export(network, example, path, opset_version=17, dynamo=False, **names)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"sdc-farm": json.dumps(OPTIONS)})
    onnx.save(model, path)


if __name__ == "__main__":
    export(train(), sys.argv[1])
