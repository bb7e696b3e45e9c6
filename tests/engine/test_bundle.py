import io
import os
import tempfile
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.core.errors import InputError
from farm.engine import bundle as bundling
from farm.engine.bundle import bundle, contents, unbundle

NAMES = st.builds("{}f{}.py".format, st.sampled_from(["", "src/", "ü d/e/"]), st.text("aé -", max_size=3))


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def zipped(name, content=b""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first.py", "")
        archive.writestr(name, content)
    return buffer.getvalue()


@given(st.dictionaries(NAMES, st.binary(), max_size=5))
def test_files_survive_the_trip(files):
    with tempfile.TemporaryDirectory() as source, tempfile.TemporaryDirectory() as target:
        for name, content in files.items():
            Path(source, name).parent.mkdir(parents=True, exist_ok=True)
            Path(source, name).write_bytes(content)

        unbundle(bundle(source), target)

        assert files_in(Path(target)) == files


def test_only_the_tool_is_packed(write, tmp_path):
    kept = ["m.py", "model/manifest.json", "results/seeds.csv"]
    clutter = [
        ".git/HEAD",
        "env3/pyvenv.cfg",
        "__pycache__/m.pyc",
        "out/manifest.json",
        "out/tests/a",
        "skip/a",
    ]
    folder = write(dict.fromkeys(kept + clutter, ""))

    unbundle(bundle(folder, skip=[folder / "skip"]), tmp_path / "copy")

    assert sorted(files_in(tmp_path / "copy")) == kept


@pytest.mark.skipif(os.name == "nt", reason="needs links and executable bits")
def test_executables_empty_folders_and_links_are_kept(write, tmp_path):
    folder = write({"pict": "", "m.py": ""})
    (folder / "pict").chmod(0o755)
    (folder / "empty").mkdir()
    (folder / "shared").symlink_to(write({"a.py": "a"}, "outside"))
    (folder / "circle").symlink_to(tmp_path)
    (folder / "broken").symlink_to("nowhere")

    unbundle(bundle(folder), copy := tmp_path / "copy")

    assert files_in(copy) == {"pict": b"", "m.py": b"", "shared/a.py": b"a"}
    assert os.access(copy / "pict", os.X_OK) and not os.access(copy / "m.py", os.X_OK)
    assert (copy / "empty").is_dir()


def test_same_files_give_the_same_bytes(write):
    first, second = write({"m.py": "1"}, "a"), write({"m.py": "1"}, "b")
    os.utime(second / "m.py", (0, 0))

    assert bundle(first) == bundle(second)


def test_folder_past_the_limit_is_refused_with_the_culprit(write):
    folder = write({"m.py": "", "videos/a.mp4": ""})
    os.truncate(folder / "videos/a.mp4", bundling.MAX_BYTES + 1)

    with pytest.raises(InputError, match=r"500 MB.*'videos'.*folder of their own"):
        bundle(folder)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "C:x", "{tmp}/x"])
def test_path_that_escapes_is_refused_before_anything_is_written(tmp_path, name):
    with pytest.raises(InputError, match="outside its folder"):
        unbundle(zipped(name.format(tmp=tmp_path)), tmp_path / "target")

    assert not list(tmp_path.iterdir())


def test_oversized_or_damaged_bundle_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(bundling, "MAX_BYTES", 1000)

    with pytest.raises(InputError, match="holds more than"):
        unbundle(zipped("zeros", bytes(1001)), tmp_path)
    with pytest.raises(InputError, match="damaged"):
        unbundle(zipped("a")[:-9], tmp_path)


def test_keys_beside_a_tool_are_not_shipped(write):
    folder = write(dict.fromkeys(["tool.py", ".env", ".ssh/id_ed25519", ".aws/credentials", "tech.key"], ""))

    assert [entry.name for entry in contents(folder)] == ["tool.py"]
