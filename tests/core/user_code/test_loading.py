import random
import sys
from pathlib import Path

import pytest

from farm.core.errors import InputError
from farm.core.user_code.installed import installed_generators
from farm.core.user_code.loading import load_object


def test_built_in_generators_are_found_by_entry_point():
    assert installed_generators()["frenetic"].module == "farm_generators.frenetic"


@pytest.mark.parametrize("package", ["generators", "actors", "src"])
@pytest.mark.parametrize("marker", ["__init__.py", "notes.txt"])
def test_users_package_beats_a_namesake_on_the_import_path(write, package, marker):
    sys.path.insert(0, str(write({f"{package}/__init__.py": "", f"{package}/x.py": "X = 0"}, "elsewhere")))
    folder = write(
        {"m.py": f"from {package}.x import X", f"{package}/x.py": "X = 1", f"{package}/{marker}": ""}
    )

    assert load_object(f"{folder}/m.py:X") == 1


def test_file_in_a_package_imports_in_every_usual_way(write):
    source = "from ..a import A\nfrom pkg.sub.b import B\nfrom c import C\nfrom d import D\nX = A + B + C + D"
    folder = write(
        {"pkg/__init__.py": "", "pkg/sub/__init__.py": "", "pkg/sub/m.py": source, "pkg/a.py": "A = 1"}
        | {"pkg/sub/b.py": "B = 2", "pkg/sub/c.py": "C = 4", "d.py": "D = 8"}
    )

    assert load_object(f"{folder}/pkg/sub/m.py:X") == 15


def test_root_is_a_package_under_its_own_name_even_if_the_file_shares_it(write):
    folder = write({"src/angle.py": "from angle.src.util import X", "src/util.py": "X = 5"}, "angle")

    assert load_object(f"{folder}/src/angle.py:X", folder) == 5


def test_relative_import_works_without_a_package_marker(write):
    folder = write({"m.py": "from .helper import X", "helper.py": "X = 3"})

    assert load_object(f"{folder}/m.py:X") == 3


@pytest.mark.parametrize("name", ["random", "colorsys", "numpy", "farm", "my-tool.v2"])
def test_file_name_shadows_nothing(write, name):
    source = "import random, colorsys, numpy, farm\nX = random, colorsys.ONE_THIRD, numpy.pi, farm.Run"
    folder = write({f"{name}.py": source})

    assert load_object(f"{folder}/{name}.py:X")[0] is random is sys.modules["random"]


def test_two_folders_with_the_same_module_names_stay_apart(write):
    folders = [write({"m.py": "from src.x import X", "src/x.py": f"X = {n}"}, f"t{n}") for n in (1, 2)]

    assert [load_object(f"{folder}/m.py:X") for folder in folders * 2] == [1, 2, 1, 2]


def test_dataclasses_and_pickle_find_the_module(write):
    source = """
        from __future__ import annotations
        import dataclasses, pickle
        @dataclasses.dataclass
        class P:
            x: int
        def copy(): return pickle.loads(pickle.dumps(P(4))).x
    """
    assert load_object(f"{write({'m.py': source})}/m.py:copy")() == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"n.py": ""}, r"m\.py: no such file"),
        ({"m.py": "\ndef f(:"}, r"m\.py, line 2: invalid syntax"),
        ({"m.py": "import h", "h.py": "\n\nimport absent_lib"}, r"h\.py, line 3: ModuleNotFound.*absent_lib"),
        ({"m.py": "import json\njson.loads('{')"}, r"m\.py, line 2: JSONDecodeError"),
        ({"m.py": "raise SystemExit(3)"}, r"m\.py, line 1: SystemExit: 3"),
        ({"m.py": "def serch(run): ..."}, r"defines no 'search'\. Did you mean 'serch'"),
    ],
)
def test_error_names_file_line_and_cause(write, files, message):
    with pytest.raises(InputError, match=message):
        load_object(f"{write(files)}/m.py:search")


def test_file_outside_its_root_is_refused(write):
    with pytest.raises(InputError, match="not inside the tool's root"):
        load_object(f"{write({'m.py': ''})}/m.py:X", Path(write({"a": ""}, "other")))
