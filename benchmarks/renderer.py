"""The renderer's frames a CPU second, with the default camera along recorded roads.

Run as `python -m benchmarks.renderer`.
"""

import math
import time

from benchmarks.drivers import recorded_roads
from farm import Camera, Setup
from farm.driving.agents.camera.renderer import Renderer

# MetaDrive 0.4.3's RGBCamera on Mesa's llvmpipe, without shadows, tone mapping or multisampling. It draws
# only after patches to MetaDrive, so this was measured once, on the same kind of machine, and not here.
METADRIVE_FRAMES_PER_S = 400


def main(count: int = 30) -> None:
    """Draw a frame a metre. Each road's preparation is included."""
    roads, camera, frames = recorded_roads(count), Camera(), 0
    Renderer(roads[0], Setup()).frame(camera, *roads[0].start_pose)
    started = time.process_time()
    for road in roads:
        renderer = Renderer(road, Setup())
        for (x, y), (next_x, next_y) in zip(road.lane_centre[:-1], road.lane_centre[1:], strict=True):
            renderer.frame(camera, x, y, math.atan2(next_y - y, next_x - x))
            frames += 1
    rate = frames / (time.process_time() - started)
    print(f"{frames} frames, {rate:.0f} a CPU second: {rate / METADRIVE_FRAMES_PER_S:.1f} times MetaDrive's")


if __name__ == "__main__":
    main()
