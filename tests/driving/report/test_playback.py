import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from farm import BuiltinSimulator, Camera, Road, Setup
from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.oracle.judge import judge
from farm.driving.report.playback.driver_view import declared_camera
from farm.driving.report.playback.scene import scene_of
from farm.driving.report.show import file_of_test
from farm.driving.report.write import write_report
from farm.driving.results.folder import ResultsFolder
from tests.driving.analysis.measures.scripted import failing, invalid, winding, write_folder

NAME = "'\"></script><b>x"


def one_run(folder, test, **options):
    return read_runs(ResultsFolder.open(write_folder(folder, {NAME: [[test]]}, **options)))[0]


def test_a_failure_plays_in_chromium(tmp_path, opened, farm_cli):
    run = one_run(tmp_path / "out", failing(1), agent="dave2")
    trace = run.folder.trace(run.key, 1)
    write_report(str(tmp_path / "out"))
    assert farm_cli("show", "out", "--out", "drive.HTML", cwd=tmp_path).returncode == 0

    for file in (tmp_path / "drive.HTML", tmp_path / "out" / "report.html"):
        with opened(file, viewport={"width": 390, "height": 800}) as page:
            if file.name == "report.html":
                page.locator("figure", has_text="run 1, test 1").locator("svg").click()
                expect(page.locator(".clock")).to_have_text(re.compile(r"^[1-9]\.\d s"))
                page.get_by_role("slider").fill(str(len(trace) - 1))
            player = page.locator(".player").first
            car, picture, values = player.locator(".car"), player.locator("img"), player.locator(".value")
            at_exit = car.get_attribute("points"), picture.get_attribute("src")
            assert float(values.last.inner_text()) > 2

            player.get_by_role("slider").fill("20")

            assert player.locator(".clock").inner_text() == f"{trace.t[20]:.1f} s"
            shown = [float(text) for text in values.all_inner_texts()]
            assert shown == pytest.approx([36, round(trace.steering[20]), 0], abs=0.02)
            corners = np.array([pair.split(",") for pair in car.get_attribute("points").split()], float)
            assert corners.mean(axis=0) == pytest.approx([trace.x[20], -trace.y[20]], abs=0.5)
            assert picture.get_attribute("src") != at_exit[1]

            player.get_by_role("slider").fill(str(len(trace) - 4))
            player.get_by_role("button", name="Play").click()

            expect(car).to_have_attribute("points", at_exit[0], timeout=60_000)
            expect(player.get_by_role("button")).to_have_text("Play")
            assert page.locator("b").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") <= 390

    with opened(tmp_path / "drive.HTML", java_script_enabled=False) as page:
        assert page.locator(".car").is_visible() and not page.locator("button").is_visible()
        assert "Out on the left" in page.locator(".player").inner_text()


def test_a_gif_lasts_as_long_as_the_drive(tmp_path):
    run = one_run(tmp_path, failing(1), agent="dave2")
    times = run.folder.trace(run.key, 1).t

    gif, lasts_ms = Image.open(io.BytesIO(file_of_test(run, 0, "gif"))), 0
    for frame in range(len(times) - 1):
        gif.seek(frame)
        lasts_ms += gif.info["duration"]

    assert gif.n_frames == len(times)
    assert lasts_ms / 1000 == pytest.approx(times[-1] - times[0], abs=0.02)


def test_the_built_in_driver_keeps_near_the_plan_that_is_shown(tmp_path):
    from shapely import LineString

    road = Road.from_points(winding(3))
    found = judge(road, Setup(), BuiltinSimulator().drive(road, Setup()))

    scene = scene_of(one_run(tmp_path, (winding(3), found)), 0)

    driven = LineString(np.c_[scene.trace.x, scene.trace.y][30:])
    assert LineString(scene.graph_and_plan[1]).buffer(2).contains(driven)
    assert scene.camera is None


def test_another_simulator_gets_no_plan_and_its_pictures_are_called_a_sketch(tmp_path):
    driven = one_run(tmp_path / "ai", failing(1), simulator="beamng")
    seen = one_run(tmp_path / "agent", failing(1), simulator="beamng", agent="dave2")

    assert scene_of(driven, 0).graph_and_plan is None
    assert b"not the picture that beamng gave" in file_of_test(seen, 0, "html")


@pytest.mark.parametrize(
    ("line", "camera"),
    [
        ("camera = True", Camera()),
        ("camera = farm.Camera(64, height=32)", Camera(64, 32)),
        ("camera = farm.Camera(width=WIDTH)", None),
        ("pass", None),
    ],
)
def test_a_camera_is_read_without_running_the_agent(tmp_path, line, camera):
    source = f"raise SystemExit\nclass Other:\n    camera = True\nclass Mine:\n    {line}\n"
    (tmp_path / "agent.py").write_text(source)

    assert declared_camera(Setup(agent=f"{tmp_path}/agent.py:Mine")) == camera


def test_a_test_without_a_trace_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no trace to play .*invalid"):
        file_of_test(one_run(tmp_path, invalid()), 0, "gif")
