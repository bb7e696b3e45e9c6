"""The numbers that a profile sets."""

from typing import NamedTuple


class Parameters(NamedTuple):
    """The car's and the driver's constants, steering in shares of full lock. A new fit starts from these."""

    # The car.
    lock_rad: float = 0.61
    steering_lag_s: float = 0.1
    yaw_lag_s: float = 0.1
    understeer_s2_per_m: float = 0.002
    rear_slip_s2_per_m: float = 0.008
    grip_mps2: float = 9.3
    grip_lost_to_pedals: float = 0.95
    brakes_mps2: float = 8.0
    traction_mps2: float = 6.5
    power_w_per_kg: float = 95.0
    coasting_mps2: float = 0.4
    tyre_scrub: float = 0.1
    # The line.
    lane_share: float = 0.5
    corner_widening: float = 0.5
    margin_m: float = 1.25
    room_share: float = 0.8
    room_per_aggression: float = 1.0
    smoothing: float = 3.0
    least_turn_rad: float = 0.02
    give_per_s: float = 1.0
    # Steering.
    look_ahead_m: float = 5.0
    look_ahead_s: float = 0.65
    aim_rounding: float = 0.5
    steering_gain: float = 1.0
    steering_fade_s_per_m: float = 0.002
    # Speed.
    cornering_g: float = 0.85
    braking_g: float = 0.95
    most_cornering_g: float = 1.12
    most_braking_g: float = 1.45
    wide_view: float = 0.5
    anticipation_s: float = 0.2
    brake_per_mps: float = 0.3
    least_throttle: float = 0.1
    throttle_per_mps: float = 0.02
    easing_per_mps: float = 0.6
    caution: float = 4.0
    caution_s_per_m: float = 0.2
    caution_memory_s: float = 0.3
    eagerness_per_aggression: float = 1.5


# The range that a fit searches and a profile may hold. Within it every drive stays finite.
LIMITS: dict[str, tuple[float, float]] = {
    "lock_rad": (0.3, 0.9),
    "steering_lag_s": (0.0, 0.6),
    "yaw_lag_s": (0.0, 0.6),
    "understeer_s2_per_m": (0.0, 0.03),
    "rear_slip_s2_per_m": (0.0, 0.03),
    "grip_mps2": (3.0, 15.0),
    "grip_lost_to_pedals": (0.0, 1.0),
    "brakes_mps2": (3.0, 12.0),
    "traction_mps2": (2.0, 12.0),
    "power_w_per_kg": (30.0, 400.0),
    "coasting_mps2": (0.0, 1.5),
    "tyre_scrub": (0.0, 0.5),
    "lane_share": (0.3, 0.7),
    "corner_widening": (0.0, 1.5),
    "margin_m": (0.0, 2.0),
    "room_share": (0.0, 1.5),
    "room_per_aggression": (0.0, 2.0),
    "smoothing": (0.0, 6.0),
    "least_turn_rad": (0.0, 0.5),
    "give_per_s": (0.0, 4.0),
    "look_ahead_m": (2.5, 12.0),
    "look_ahead_s": (0.2, 1.5),
    "aim_rounding": (0.0, 1.0),
    "steering_gain": (0.4, 2.5),
    "steering_fade_s_per_m": (0.0, 0.1),
    "cornering_g": (0.3, 1.6),
    "braking_g": (0.3, 1.6),
    "most_cornering_g": (0.3, 2.0),
    "most_braking_g": (0.3, 2.0),
    "wide_view": (0.0, 1.0),
    "anticipation_s": (0.0, 1.0),
    "brake_per_mps": (0.05, 1.0),
    "least_throttle": (0.0, 1.0),
    "throttle_per_mps": (0.0, 0.3),
    "easing_per_mps": (0.2, 3.0),
    "caution": (0.0, 30.0),
    "caution_s_per_m": (0.0, 3.0),
    "caution_memory_s": (0.0, 3.0),
    "eagerness_per_aggression": (0.0, 4.0),
}
