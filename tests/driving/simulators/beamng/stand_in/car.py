"""A car with limited grip, and a driver who follows the right lane at the speed limit."""

import math

WHEELBASE_M = 2.8
FULL_LOCK_RAD = 0.6
WHEEL_DEG = 510.0
GRIP_MPS2 = 7.0
TOP_SPEED_MPS = 40.0
RIDE_HEIGHT_M = 0.22
# From the reference point: the competition's car, a little narrower, so that tests can tell whose box it is.
AHEAD_M, BEHIND_M, LEFT_M, RIGHT_M = 2.0, 2.5, 1.2, 0.7
# The same for other road users. They are made up, and none is the size of its road user's box.
OUTLINES = {"covet": (1.5, 2.5, 1.1, 0.5), "us_semi": (2.0, 5.0, 1.6, 0.8), "citybus": (5.0, 7.6, 1.3, 1.3)}


class Car:
    outline = AHEAD_M, BEHIND_M, LEFT_M, RIGHT_M

    def __init__(self, x, y, heading_rad):
        self.x, self.y, self.heading_rad = x, y, heading_rad
        self.speed_mps = self.steering = self.throttle = self.brake = self.parkingbrake = 0.0

    def step(self, seconds, reverses=False):
        if reverses and self.brake and not self.speed_mps:
            self.x -= math.cos(self.heading_rad) * seconds
            self.y -= math.sin(self.heading_rad) * seconds
        push = 4.0 * self.throttle - 8.0 * max(self.brake, self.parkingbrake)
        self.speed_mps = min(max(self.speed_mps + push * seconds, 0.0), TOP_SPEED_MPS)
        asked = -math.tan(self.steering * FULL_LOCK_RAD) / WHEELBASE_M
        most = GRIP_MPS2 / max(self.speed_mps, 1.0) ** 2
        self.heading_rad += min(max(asked, -most), most) * self.speed_mps * seconds
        self.x += math.cos(self.heading_rad) * self.speed_mps * seconds
        self.y += math.sin(self.heading_rad) * self.speed_mps * seconds

    def corners(self):
        """Rear-left, rear-right, front-right, front-left."""
        dx, dy = math.cos(self.heading_rad), math.sin(self.heading_rad)
        ahead, behind, left, right = self.outline
        offsets = [(-behind, left), (-behind, -right), (ahead, -right), (ahead, left)]
        return [(self.x + a * dx - b * dy, self.y + a * dy + b * dx) for a, b in offsets]


class Parked(Car):
    """A vehicle that stays where it is put."""

    def __init__(self, model, position, heading_rad):
        self.model, self.outline = model, OUTLINES[model]
        self.put(position, heading_rad)

    def put(self, position, heading_rad):
        (self.x, self.y, self.z), self.heading_rad = position, heading_rad


class Driver:
    """Pure pursuit. `nodes` are the road's x, y and width."""

    def __init__(self, nodes, speed_limit_mps=None, in_lane=True):
        self._path = [point for _, point, _ in edges_of(nodes, 0.25 if in_lane else 0.0)]
        self._limit_mps = speed_limit_mps or TOP_SPEED_MPS
        self._target = 0

    def act(self, car):
        reach_m = 4.0 + 0.25 * car.speed_mps
        here = (car.x, car.y)
        while self._target < len(self._path) - 1 and math.dist(self._path[self._target], here) < reach_m:
            self._target += 1
        x, y = self._path[self._target]
        bearing = math.atan2(y - car.y, x - car.x) - car.heading_rad
        angle = math.atan(2 * WHEELBASE_M * math.sin(bearing) / max(math.dist((x, y), here), 1.0))
        car.steering = min(max(-angle / FULL_LOCK_RAD, -1.0), 1.0)
        car.throttle = min(max(self._limit_mps - car.speed_mps, 0.0), 1.0)


def edges_of(nodes, share=0.5):
    """Per node: the points to its left and right by this share of the width, and the node itself."""
    rows = []
    for i, (x, y, width) in enumerate(nodes):
        (ax, ay, _), (bx, by, _) = nodes[min(i, len(nodes) - 2)], nodes[min(i + 1, len(nodes) - 1)]
        scale = share * width / math.hypot(bx - ax, by - ay)
        right_x, right_y = (by - ay) * scale, (ax - bx) * scale
        rows.append(((x - right_x, y - right_y), (x + right_x, y + right_y), (x, y)))
    return rows
