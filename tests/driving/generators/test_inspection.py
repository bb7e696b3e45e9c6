import pytest

from farm.core.errors import InputError
from farm.core.user_code.installed import installed_generators
from farm.driving.campaign.tool import Tool
from farm.driving.generators.inspection import check_tool, is_old_style, source_digest, tool_from_old_flags

OLD = "class g:\n    def __init__(self, executor, map_size, depth=1): ...\n    def start(self): ...\n"


@pytest.fixture
def tool(write):
    def make(source, others=None, folder="tool", **fields):
        return Tool(generator=f"{write({'m.py': source} | (others or {}), folder)}/m.py:g", **fields)

    return make


@pytest.mark.parametrize(
    ("source", "params", "message"),
    [
        ("\n\ndef g(:", {}, r"m\.py, line 3"),
        ("def gg(run): ...", {}, "defines no 'g'. Did you mean 'gg'"),
        ("def f():\n    def g(run): ...", {}, "defines no 'g'"),
        (
            "def g(run, population=1): ...",
            {"populaton": 2},
            "line 1: .*'populaton'. Did you mean 'population'",
        ),
        ("def g(run, *, size): ...", {}, "needs the parameter 'size'"),
        ("def g(): ...", {}, "first argument"),
        ("async def g(run): ...", {}, "is async"),
        ("def g(run):\n    yield []", {}, "yields"),
        ("class g: ...", {}, "has no start"),
        (OLD, {"dept": 1}, "Did you mean 'depth'"),
        ("from h import f as g", {"b": 1}, r"h\.py, line 1: f has no parameter 'b'"),
    ],
)
def test_plain_mistake_is_named(tool, source, params, message):
    with pytest.raises(InputError, match=message):
        check_tool(tool(source, {"h.py": "def f(run, a=1): ..."}, params=params))


@pytest.mark.parametrize(
    "source",
    [
        "def g(run, **options): ...",
        "import absent\n@absent.wrap\ndef g(run): ...",
        "from absent import g",
        "from absent import *",
        "g = make()",
        "globals()['g'] = print",
        "try:\n    from absent import g\nexcept ImportError:\n    def g(run): ...",
        "from absent import Base\nclass g(Base): ...",
    ],
)
def test_doubtful_case_passes_and_nothing_runs(tool, source, tmp_path):
    checked = tool(f"open({str(tmp_path / 'ran')!r}, 'w')\n{source}", params={"x": 1})

    check_tool(checked), is_old_style(checked), source_digest(checked)

    assert not (tmp_path / "ran").exists()


def test_built_in_names_and_parameters_are_checked():
    with pytest.raises(InputError, match="Did you mean 'frenetic'"):
        check_tool(Tool(generator="frentic"))
    with pytest.raises(InputError, match="needs the parameter 'path'"):
        check_tool(Tool(generator="replay"))
    with pytest.raises(InputError, match=r"as in mine\.py:search"):
        check_tool(Tool(generator="mine.py"))


def test_syntax_that_only_the_tools_own_python_knows_passes(tool):
    old = tool(f"async = 1\n{OLD}", python="python3.6")

    check_tool(old)

    assert is_old_style(old)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (OLD, True),
        ("from h import g", True),
        ("import h\ng = h.g", True),
        ("from h import *", True),
        ("import code_pipeline.validation\ng = make()", True),
        ("import h\ndef g(run): ...", False),
        ("class Search:\n    def __call__(self, run): ...\ng = Search()", False),
    ],
)
def test_old_style_is_told_from_the_source(tool, source, expected):
    assert is_old_style(tool(source, {"h.py": f"import code_pipeline\n{OLD}"})) is expected


def test_digest_follows_imports_and_nothing_else(tool):
    others = {"a.py": "def f():\n    from p import b", "p/__init__.py": "", "p/b.py": "from . import c"}
    others |= {"p/c.py": "import a", "unrelated.py": ""}
    digest = source_digest(tool("import a", others))

    assert source_digest(tool("import a", others | {"unrelated.py": "x = 1"}, "elsewhere")) == digest
    assert source_digest(tool("import a", others | {"p/c.py": "import a as b"})) != digest


def test_digest_ignores_line_endings_and_byte_order_mark(tool, tmp_path):
    checked = tool("def g(run):\n    pass\n")
    digest = source_digest(checked)
    (tmp_path / "tool/m.py").write_bytes(b"\xef\xbb\xbfdef g(run):\r\n    pass\r\n")

    check_tool(checked)

    assert source_digest(checked) == digest


def test_built_ins_have_digests_of_their_own():
    names = ["random", "frenetic", "swat"]

    assert set(names) <= set(installed_generators())
    assert len({source_digest(Tool(generator=name)) for name in names}) == 3


def test_old_flags_name_a_file_and_a_root(write):
    folder = write({"src/gen.py": OLD})

    assert tool_from_old_flags(folder, "src.gen", "g") == Tool(
        generator=f"{folder}/src/gen.py:g", root=str(folder)
    )
    with pytest.raises(InputError, match=r"--module-name src\.gem: there is no .*gem\.py"):
        tool_from_old_flags(folder, "src.gem", "g")
