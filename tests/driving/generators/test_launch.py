import sys
from pathlib import Path

import pytest

from farm.core.errors import InputError
from farm.driving.scenario.roads.points import unpack_points

DRAWS = """
    import random, numpy
    from state import calls
    AT_IMPORT = random.random()

    def search(run, shift):
        calls.append(1)
        shift.append(1)
        x = float(open("x.txt").read()) + len(calls) + len(shift)
        while True:
            run.execute([(x, 10 + AT_IMPORT), (60 + random.random(), 60 + numpy.random.rand())])
"""


def roads(records):
    return [record.road_points for record in records]


def test_seed_alone_decides_a_run_in_a_reused_process(write, play):
    folder = write({"m.py": DRAWS, "state.py": "calls = []", "x.txt": "10"})

    first, other, again = (play(f"{folder}/m.py:search", seed=n, params={"shift": []}) for n in (1, 2, 1))

    assert len(first) == 3
    assert roads(first) == roads(again) != roads(other)


def test_library_imported_late_is_seeded(write, play, monkeypatch):
    sys.path.append(str(write({"torch.py": "seeds = []\nmanual_seed = seeds.append"}, "library")))
    folder = write({"m.py": "def search(run):\n    import torch"})
    monkeypatch.delitem(sys.modules, "torch", raising=False)

    play(f"{folder}/m.py:search", seed=7)
    play(f"{folder}/m.py:search", seed=8)

    seeds = sys.modules.pop("torch").seeds
    assert (seeds[0], seeds[-1]) == (7, 8)


@pytest.mark.parametrize("ending", [ZeroDivisionError, SystemExit])
def test_process_is_restored_however_the_run_ends(write, play, ending):
    source = f"""
        import os, sys, near
        def search(run):
            os.chdir("..")
            sys.path.append("x")
            raise {ending.__name__}
    """
    folder = write({"mine.py": source, "near.py": ""})
    before = Path.cwd(), list(sys.path), list(sys.meta_path)

    with pytest.raises(ending):
        play(f"{folder}/mine.py:search")

    assert (Path.cwd(), sys.path, sys.meta_path) == before
    assert not {"mine", "near"} & set(sys.modules)


def test_old_pipeline_is_invisible_to_a_function(write, play):
    folder = write({"m.py": "import code_pipeline\ndef search(run): ..."})

    with pytest.raises(InputError, match="No module named 'code_pipeline'"):
        play(f"{folder}/m.py:search")


def test_installed_class_runs_as_an_old_style_tool(write, play):
    source = """
        from code_pipeline.tests_generation import RoadTestFactory
        class Gen:
            def __init__(self, executor, map_size): self.executor = executor
            def start(self): self.executor.execute_test(RoadTestFactory.create_road_test([(9, 9), (60, 60)]))
    """
    metadata = {
        "METADATA": "Name: veteran",
        "entry_points.txt": "[sdc_farm.generators]\nveteran = veteran:Gen",
    }
    files = {f"veteran-1.dist-info/{name}": text for name, text in metadata.items()}
    sys.path.append(str(write(files | {"veteran.py": source})))

    assert [record.finding.outcome for record in play("veteran")] == ["pass"]


@pytest.mark.parametrize("root", [".", "wavy-2023"])
def test_old_tool_imports_from_its_own_folder_and_opens_files_from_the_one_above(write, play, root):
    source = """
        import src.knobs
        from code_pipeline.tests_generation import RoadTestFactory
        class Wavy:
            def __init__(self, executor): self.executor = executor
            def start(self):
                y = int(open("wavy-2023/src/start.txt").read()) + src.knobs.STEP
                self.executor.execute_test(RoadTestFactory.create_road_test([(20, 20), (90, y), (170, 40)]))
    """
    files = {"wavy.py": source, "knobs.py": "STEP = 5", "__init__.py": "", "start.txt": "40"}
    folder = write({f"wavy-2023/src/{name}": text for name, text in files.items()})

    (test,) = play(f"{folder}/wavy-2023/src/wavy.py:Wavy", root=str(folder / root))

    assert unpack_points(test.road_points)[1, 1] == 45
