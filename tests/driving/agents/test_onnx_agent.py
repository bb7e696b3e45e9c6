"""A user's ONNX model gets the picture that its options describe."""

import numpy as np
import onnx.parser
import pytest

from farm import Camera, InputError, Road, Setup
from farm.driving.agents.agent import Agent, check_agent

ROAD = Road.from_points([(20, 20), (20, 80)])
# Red above and blue below.
FRAME = np.repeat(np.array([[[204, 0, 0]], [[0, 0, 102]]], np.uint8), 80, axis=0).repeat(320, axis=1)


@pytest.fixture
def model(tmp_path):
    """A model that answers with each channel's mean, or with their mean."""

    def write(picture="float[1, 3, 4, 8]", axes="2, 3", **params):
        graph = f"""<ir_version: 8, opset_import: ["" : 17]>
            means ({picture} picture) => (float[?] out) {{
                numbers = Cast<to = 1>(picture)
                out = ReduceMean<axes = [{axes}], keepdims = 0>(numbers)
            }}"""
        parsed = onnx.parser.parse_model(graph)
        parsed.graph.output[0].type.tensor_type.ClearField("shape")
        onnx.save(parsed, tmp_path / "mine.onnx")
        return Setup(agent={"kind": str(tmp_path / "mine.onnx"), "params": params})

    return write


@pytest.mark.parametrize(
    ("options", "controls"),
    [
        ({}, (0.4, 0, 0.2)),
        ({"picture": "float[N, 4, 8, 3]", "axes": "1, 2"}, (0.4, 0, 0.2)),
        ({"picture": "float[1, 3, H, W]", "size": [10, 6]}, (0.4, 0, 0.2)),
        ({"crop": {"top": 80}}, (0, 0, 0.4)),
        ({"crop": {"bottom": 80}, "color_order": "BGR"}, (0, 0, 0.8)),
        ({"crop": {"top": 80}, "colour_order": "yuv"}, (0.046, 0.676, 0.462)),
        ({"mean": [0.2, -0.1, 0], "std": [0.5, 0.5, 2]}, (0.4, 0.2, 0.1)),
        ({"picture": "float[1, 1, 2, 8]", "axes": "1, 3"}, (0.21, 0.07, 0)),
        ({"picture": "float[1, 2, 8, 1]", "axes": "2, 3", "mean": 0.2}, (0.01, 0, 0.13)),
        ({"pixel_range": [-1, 1], "steering_scale": -2}, (0.4, 0, 0)),
        ({"picture": "uint8[1, 3, 4, 8]", "steering_scale": 0.001}, (0.102, 0, 1)),
    ],
)
def test_picture_is_cropped_sized_and_coloured_as_asked(model, options, controls):
    assert Agent(ROAD, model(**options)).act(0, 0, 0, 0, 0, FRAME) == pytest.approx(controls, abs=0.006)


def test_model_that_only_steers_is_held_at_the_speed_limit(model):
    agent = Agent(ROAD, model(axes="1, 2, 3", camera={"fov_y_deg": 50}))
    slow, fast = (agent.act(0, 0, 0, 0, kmh / 3.6, FRAME) for kmh in (60, 80))

    assert agent.camera == Camera(fov_y_deg=50)
    assert slow.throttle > 0 == slow.brake == fast.throttle < fast.brake


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"picture": "float[1, 7]", "axes": "1"}, "not one picture"),
        ({"axes": "1, 2"}, "gives 8 numbers"),
        ({"size": [200, 66]}, r"the model takes \[8, 4\]"),
        ({"crop": {"top": 160}}, "leaves nothing"),
        ({"std": [1, 1]}, "one for each of 3 channels"),
        ({"crop": "top"}, "pixels by side"),
        ({"colour_order": "rbg"}, "colour_order is 'rbg'"),
        ({"corp": {}}, "Did you mean 'crop'"),
        ({"camera": {"zoom": 2}}, "zoom"),
    ],
)
def test_model_that_cannot_drive_is_refused_before_the_start(model, options, complaint):
    with pytest.raises(InputError, match=rf"mine\.onnx.*{complaint}"):
        check_agent(model(**options))


def test_file_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "mine.onnx").write_text("version https://git-lfs")

    with pytest.raises(InputError, match="can't be read as an ONNX model"):
        check_agent(Setup(agent=str(tmp_path / "mine.onnx")))


def test_model_with_two_outputs_steers_by_the_first_and_speeds_up_by_the_second(tmp_path):
    graph = """<ir_version: 8, opset_import: ["" : 17]>
        extremes (float[1, 3, 4, 8] picture) => (float steering, float throttle) {
            steering = ReduceMean<keepdims = 0>(picture)
            throttle = ReduceMax<keepdims = 0>(picture)
        }"""
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "mine.onnx")

    controls = Agent(ROAD, Setup(agent=str(tmp_path / "mine.onnx"))).act(0, 0, 0, 0, 0, FRAME)

    assert controls == pytest.approx((0.2, 0.8, 0), abs=0.006)
