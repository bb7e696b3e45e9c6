"""The colours and the visibility under a setup's `look`, `light` and `visibility_m`."""

from typing import NamedTuple

from farm.driving.scenario.setup import Look, Setup

Colour = tuple[float, float, float]


class Palette(NamedTuple):
    """RGB colours from 0 to 255. At `visibility_m`, haze has replaced 63% of the ground's colour."""

    sky: Colour
    haze: Colour
    verge: Colour
    asphalt: Colour
    edge_line: Colour
    centre_line: Colour
    visibility_m: float


PALETTES: dict[Look, Palette] = {
    "day": Palette(
        (84, 140, 214), (196, 216, 234), (88, 124, 62), (82, 82, 86), (236, 236, 232), (232, 192, 56), 300
    ),
    "dusk": Palette(
        (34, 38, 82), (190, 116, 78), (36, 46, 30), (40, 36, 42), (140, 122, 112), (142, 102, 38), 200
    ),
    "fog": Palette(
        (178, 182, 188), (196, 198, 200), (84, 106, 72), (86, 86, 90), (214, 214, 212), (204, 176, 80), 14
    ),
}


def palette_of(setup: Setup) -> Palette:
    """The look's palette in the setup's light. Fog of a given visibility takes the sky's place."""
    palette = PALETTES[setup.look]
    if setup.visibility_m:
        # Meteorologists' visibility is where 5% of the contrast is left.
        haze = PALETTES["fog"].haze if setup.look == "day" else palette.haze
        palette = palette._replace(sky=haze, haze=haze, visibility_m=setup.visibility_m / 3)
    light = setup.light
    dimmed = {
        name: (light * r, light * g, light * b) for name, (r, g, b) in list(palette._asdict().items())[:-1]
    }
    return palette._replace(**dimmed)  # type: ignore[arg-type]
