"""ato as users get it: built from git, installed away from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.loop import Caller, label, labelled_tasks
from tests.servers import Backend

ROOT = Path(__file__).parents[1]
FOLDERS = ["analysis", "backend", "cli", "corpus", "models", "ordering", "projects", "runtime", "studio"]


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def installed(tmp_path):
    """An environment that has ato from a git URL, by way of a wheel, and borrows only the dependencies of this one."""
    source, home = tmp_path / "source", tmp_path / "environment"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("__init__.py", "py.typed", "pyproject.toml", "README.md", "LICENSE", "label_config.xml"):
        shutil.copy(ROOT / name, source)
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Source"]):
        run(*git, *step)
    venv.create(home)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    run(*pip, "install", "--no-deps", f"git+{source.as_uri()}")
    (packages,) = home.glob("lib/*/site-packages")
    # A folder named in a .pth file is searched, but its own .pth files, with the editable install, are not read.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return source, packages, home / "bin" / "ato"


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*.*") if "__pycache__" not in path.parts}


@pytest.mark.timeout(600)
def test_the_installed_package_is_whole_and_runs_the_loop(installed, studio, new_project, team, processes, tmp_path):
    source, packages, ato = installed
    assert [path.name for path in packages.iterdir() if path.is_dir() and path.suffix != ".dist-info"] == ["ato"]
    for folder in FOLDERS:
        assert files(packages / "ato" / folder) == files(source / folder)

    project = new_project(labelled_tasks(70, 70))
    (tmp_path / "more").mkdir()
    for number, task in enumerate(labelled_tasks(30, 0, seed=1)):
        (tmp_path / "more" / f"{number}.txt").write_text(task["data"]["text"])
    run(ato, "import", "more", "--project", project.id, cwd=tmp_path)
    run(ato, "import", "more", "--title", os.urandom(4).hex(), cwd=tmp_path)
    processes.append(backend := Backend(tmp_path / "backend.log", program=ato))
    run(ato, "connect", "--project", project.id, "--backend-url", backend.url, cwd=tmp_path)
    Caller(backend, project).fitted_on(70)
    assert any(task["predictions"] for task in label(team[0], project.id, 4))
    run(ato, "export", "--project", project.id, "-o", "times.jsonl", cwd=tmp_path)
    assert len((tmp_path / "times.jsonl").read_text().splitlines()) == 74
