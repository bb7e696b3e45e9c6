"""The package as users get it: from a wheel or a git URL, outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def installed_files(environment):
    site = Path(sysconfig.get_path("purelib", vars={"base": str(environment)}))
    return sorted(
        path.relative_to(site) for path in site.glob("farm*/**/*") if "__pycache__" not in path.parts
    )


@pytest.fixture(scope="module")
def source(tmp_path_factory, program):
    """A git repository of the working tree."""
    git, copy = program("git"), tmp_path_factory.mktemp("source")
    for name in ("farm", "actors", "generators"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    for step in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m."],
    ):
        run(git, *step, cwd=copy)
    return copy


def install(requirement, environment):
    """A new environment with this package of its own. To save minutes, it borrows our dependencies."""
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    site = Path(sysconfig.get_path("purelib", vars={"base": str(environment)}))
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    scripts = Path(sysconfig.get_path("scripts", vars={"base": str(environment)}))
    options = ["--no-deps", "--no-build-isolation", "--ignore-installed", "--no-index"]
    run(scripts / "python", "-m", "pip", "install", *options, requirement)
    return scripts


def run_readme(scripts, folder, env):
    """What each of the README's `farm` commands prints, with its budget cut short."""
    readme = (ROOT / "README.md").read_text()
    (folder / "mine.py").write_text(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    commands = [shlex.split(line, comments=True) for line in re.findall(r"^farm (.*)", readme, re.MULTILINE)]
    short = ["--budget", "2 tests", "--repetitions", 1]
    tables = [run(scripts / "farm", *command, *short, cwd=folder, env=env) for command in commands]
    statuses = [pd.read_parquet(runs).status for runs in folder.glob("results/*/runs")]
    assert [set(status) for status in statuses] == [{"done"}] * len(commands)
    return tables


@pytest.mark.starts_ray
def test_installed_package_runs_the_readme_in_an_empty_folder_and_beside_a_users_own_packages(
    tmp_path, source
):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)
    scripts = install(next(tmp_path.glob("dist/*.whl")), tmp_path / "from-wheel")
    install(f"git+{source.as_uri()}", tmp_path / "from-git")
    empty, busy = tmp_path / "empty", tmp_path / "busy"
    empty.mkdir()
    for package in ("generators", "actors"):
        (busy / package).mkdir(parents=True)
        (busy / package / "__init__.py").write_text("HEIGHT = 44")
    (busy / "generators" / "mine.py").write_text(
        "import actors, generators\n"
        "def search(run): run.execute([(10, 10), (60, actors.HEIGHT), (150, 2 * generators.HEIGHT)])"
    )
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    home = run(scripts / "python", "-c", "import farm; print(farm.__file__)", cwd=empty, env=env)
    table, *_ = run_readme(scripts, empty, env)
    run(scripts / "farm", "monitoring", "--out", "ops", cwd=empty, env=env)
    run(
        scripts / "farm",
        "run",
        "-g",
        "generators/mine.py:search",
        "-g",
        "swat",
        "--out",
        "out",
        cwd=busy,
        env=env,
    )

    assert Path(home.strip()).is_relative_to(tmp_path / "from-wheel")
    assert installed_files(tmp_path / "from-git") == installed_files(tmp_path / "from-wheel") != []
    assert all(word in table for word in ("builtin", "frenetic", "OBEs", "report.html"))
    assert pd.read_parquet(busy / "out" / "tests").groupby("tool").size().to_dict() == {
        "mine": 1,
        "swat": 150,
    }


def test_help_imports_neither_ray_nor_numba():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "farm", "--help"], capture_output=True, text=True
    )

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "resume" in done.stdout
    assert "typer" in imported
    assert not imported & {"ray", "numba", "numpy", "pyarrow"}
