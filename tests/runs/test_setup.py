"""The set-up script behind the README's commands, and the list of dependencies."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def set_up(folder, version):
    """Run the script with another Python's `python3` first on the PATH, and installers that do nothing."""
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    (folder / ".python-version").write_text(version + "\n")
    (folder / "pyproject.toml").touch()
    programs, wanted = folder / "programs", "{}.{}".format(*sys.version_info)
    programs.mkdir()
    fakes = {
        "python3": "echo 3.99",
        "uv": "exit 1",
        f"python{wanted}": f'''[ "$2" = venv ] || exec "{sys.executable}" "$@"
            mkdir -p "$4/bin" && ln -s "{sys.executable}" "$4/bin/python" && ln -s "$(type -P true)" "$4/bin/uv"''',
    }
    for name, script in fakes.items():
        (programs / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (programs / name).chmod(0o755)
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    command = [folder / "scripts/setup", "venv", "."]
    return subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)


def test_set_up_takes_the_python_that_the_file_names(tmp_path):
    done = set_up(tmp_path, "{}.{}".format(*sys.version_info))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "venv/bin/python").resolve() == Path(sys.executable).resolve()


def test_set_up_says_how_to_get_a_missing_python(tmp_path):
    done = set_up(tmp_path, "3.98")
    assert done.returncode == 2 and "uv python install 3.98" in done.stderr
    assert not (tmp_path / "venv").exists()


def imported(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


@pytest.mark.parametrize("folder", ["src", "tests", "benchmarks"])
def test_everything_imported_is_declared(folder):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())
    lists = [settings["project"]["dependencies"], *settings["project"]["optional-dependencies"].values()]
    if folder != "src":
        lists += settings["dependency-groups"].values()

    def spelled(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    declared = {spelled(requirement) for requirements in lists for requirement in requirements}
    providers = packages_distributions() | {
        "ppi_py": ["ppi-python"],
        "opentelemetry": ["opentelemetry-util-genai"],
    }
    modules = set(imported(folder)) - sys.stdlib_module_names - {"jevjudge", "tests", "benchmarks"}
    assert [name for name in modules if declared.isdisjoint(map(spelled, providers.get(name, [name])))] == []
