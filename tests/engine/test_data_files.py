import pytest

from farm.core.user_code.sources import Sources
from farm.engine.data_files import data_files

FILES = {
    "gains.json": "{}",
    "settings.yaml": "weights: nets/big.bin",
    "nets/big.bin": "",
    "tables/wet.csv": "",
    "model.onnx": "\n\x08location\x12\x07tensors",
    "model.onnx.data": "",
    "tensors": "",
    "calls.txt": "",
    "notes.md": "",
}


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("open(HERE / 'gains.json')", "gains.json"),
        ("open(name + '.json')", "gains.json"),
        ("open(f'{HERE}/{name}.json')", "gains.json"),
        ("open('tables/%s.csv' % name)", "tables/wet.csv"),
        ("os.listdir(HERE / 'tables')", "tables/wet.csv"),
        ("open(f'tables/{name}')", "tables/wet.csv"),
        ("load('settings.yaml')", "nets/big.bin settings.yaml"),
        ("Session('model.onnx')", "model.onnx model.onnx.data tensors"),
        ("HERE.iterdir()", " ".join(FILES)),
        ("print(f'{a}/{b}', '.', '')", ""),
        ("open(HERE / 'calls.txt', 'a')", ""),
        ("count = HERE / 'calls.txt'; count.write_text(count.read_text() + 'x')", ""),
        ("open('gains.json'); open(f'{n}.json', 'w')", "gains.json"),
    ],
)
def test_data_is_what_the_code_may_read_and_does_not_write(write, code, found):
    folder = write(FILES | {"mine.py": code})

    files = data_files(Sources.of(f"{folder}/mine.py:act"))

    assert {file.relative_to(folder).as_posix() for file in files} == set(found.split())
