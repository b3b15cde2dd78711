"""Finding the user's interpreter, among real virtual environments in each manager's layout."""

import base64
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from livetype.live.distributions import installed_version
from livetype.live.pool import LiveOracle
from livetype.project import environments_probe
from livetype.project.environments import find_interpreter, inspect_interpreter, list_interpreters
from support.environments import SETTLE, make_environment, named, site_packages, write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="lays out environments as on POSIX")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("VIRTUAL_ENV", "CONDA", "MAMBA", "PYENV", "POETRY", "UV_", "WORKON", "XDG")):
            monkeypatch.delenv(name)
    (tmp_path / "tools").mkdir()
    (tmp_path / "tools/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "tools"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home/.cache"))
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


def found(root, chosen=None, **options):
    interpreter = find_interpreter(root, chosen and str(chosen), **options)
    return interpreter and interpreter.prefix


def git(root, *arguments):
    subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True)


def test_the_order_of_preference(root, tmp_path, monkeypatch):
    assert found(root) is None
    for prefix, variable in [
        (tmp_path / "on-path", "PATH"),
        (root / ".venv", None),
        (tmp_path / "conda", "CONDA_PREFIX"),
        (tmp_path / "active", "VIRTUAL_ENV"),
    ]:
        make_environment(prefix)
        if variable:
            monkeypatch.setenv(variable, str(prefix / "bin" if variable == "PATH" else prefix))
        assert found(root) == prefix
    assert found(root, ".venv") == found(root, ".venv/bin/python") == root / ".venv"
    assert found(root, "python3") == tmp_path / "on-path"
    assert found(root, "absent/python") is None
    assert len(list_interpreters(root)) == 5
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.setenv("CONDA_DEFAULT_ENV", "base")
    assert found(root) == root / ".venv"


@pytest.mark.parametrize(
    ("place", "files"),
    [
        ("my project/venv", {}),
        ("my project", {}),
        ("my project/.pixi/envs/default", {}),
        ("home/miniforge3/envs/science", {"environment.yml": "name: science\ndependencies: []\n"}),
        ("home/.pyenv/versions/3.11.10", {".python-version": "3.11\n"}),
    ],
)
def test_each_managers_layout(root, tmp_path, place, files):
    write_files(root, files)
    write_files(tmp_path, {"home/.pyenv/versions/3.11.9/bin/python": "", "my project/.env": "A=1"})
    make_environment(tmp_path / place)
    assert found(root) == tmp_path / place


def test_a_python_that_is_plainly_too_old_is_not_listed(home):
    layouts = {
        "old-name": {"bin/python3.8": ""},
        "old-venv": {"pyvenv.cfg": "home = /usr\nversion = 3.7.16\n"},
        "old-library": {"lib/python2.7/os.py": ""},
        "new-name": {"bin/python3.10": "", "lib/python2.7/os.py": ""},
        "new-library": {"lib/python2.7/os.py": "", "lib/python3.9/os.py": ""},
        "unstated": {},
    }
    for name, files in layouts.items():
        prefix = home / ".virtualenvs" / name
        write_files(prefix, {"bin/interpreter": "", **files})
        (prefix / "bin/python").symlink_to(max(prefix.glob("bin/*")))
    assert [each.parts[-3] for each in list_interpreters(None)] == ["new-library", "new-name", "unstated"]


def test_poetry(root, home, monkeypatch):
    monkeypatch.setenv("POETRY_CACHE_DIR", str(home))
    write_files(root, {"pyproject.toml": '[tool.poetry]\nversion = "1"\nname = "My_App"\n'})
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(root.resolve())).digest()).decode()[:8]
    old, new = (home / f"virtualenvs/my-app-{digest}-py{minor}" for minor in ("3.9", "3.12"))
    make_environment(old), make_environment(new)
    assert found(root) == new
    write_files(home, {"virtualenvs/envs.toml": f'[my-app-{digest}]\nminor = "3.9"\npatch = "3.9.1"\n'})
    assert found(root) == old


@pytest.mark.parametrize(
    ("file", "text", "place"),
    [
        ("my project/poetry.toml", "", "home/.cache/pypoetry/virtualenvs"),
        ("my project/poetry.toml", "[broken", "home/.cache/pypoetry/virtualenvs"),
        ("my project/poetry.toml", "virtualenvs.path = 3", "home/.cache/pypoetry/virtualenvs"),
        ("my project/poetry.toml", 'virtualenvs.path = "../envs"', "envs"),
        ("my project/poetry.toml", 'virtualenvs.path = "{cache-dir}/envs"', "home/.cache/pypoetry/envs"),
        ("home/.config/pypoetry/config.toml", '[virtualenvs]\npath = "~/envs"', "home/envs"),
        ("home/.config/pypoetry/config.toml", 'cache-dir = "~/fast"', "home/fast/virtualenvs"),
    ],
)
def test_poetrys_settings_and_a_project_with_no_name(root, tmp_path, file, text, place):
    write_files(tmp_path, {"my project/pyproject.toml": "[tool.poetry]\npackage-mode = false\n", file: text})
    digest = base64.urlsafe_b64encode(hashlib.sha256(bytes(root.resolve())).digest()).decode()[:8]
    make_environment(prefix := tmp_path / place / f"non-package-mode-{digest}-py3.11")
    assert found(root) == prefix


@pytest.mark.parametrize("folder", [".", "service"])
def test_a_project_that_is_its_own_venv_is_used_unless_the_venv_is_checked_in(root, folder):
    make_environment(project := root / folder)
    write_files(project, {"main.py": ""})
    git(root, "init")
    git(project, "add", "-f", "main.py")
    assert found(project) == project
    git(project, "add", "-f", "pyvenv.cfg")
    assert found(project) is None


def test_a_lone_file_uses_the_environment_above_it(root):
    make_environment(root / ".venv")
    (root / "src/deep").mkdir(parents=True)
    assert found(root / "src/deep") == root / ".venv"
    root.chmod(0o777)
    assert found(root / "src/deep") is None


@pytest.mark.parametrize("way", ["folder", "link", "path", "version file"])
def test_an_environment_from_the_repository_runs_only_when_chosen(root, home, tmp_path, monkeypatch, way):
    prefix = root / (".venv" if way == "folder" else "tools")
    script = f"#!/bin/sh\n: > '{tmp_path}/ran'\n"
    write_files(prefix, {"pyvenv.cfg": "", "bin/python": script})
    (prefix / "bin/python").chmod(0o755)
    if way == "link":
        (root / ".venv").symlink_to("tools")
    elif way == "path":
        monkeypatch.setenv("PATH", f"{prefix}/bin", prepend=os.pathsep)
    elif way == "version file":
        (home / ".pyenv/versions").mkdir(parents=True)
        write_files(root, {".python-version": str(prefix)})
    git(root, "init")
    git(root, "add", "-f", ".")
    find_interpreter(root, None)
    find_interpreter(root, str(prefix), trusted=False)
    assert not (tmp_path / "ran").exists()
    find_interpreter(root, str(prefix))
    assert (tmp_path / "ran").exists()


def plant(folder, tmp_path, name="python"):
    write_files(folder, {name: f"#!/bin/sh\n: > '{tmp_path}/ran'\n"})
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    "way",
    ["venv", "conda", "pixi", "link", "path", "home", "linked home", "sibling home", "own git", "command"],
)
def test_a_program_from_an_archive_is_not_started(root, tmp_path, monkeypatch, way):
    prefix = root / {"conda": ".conda", "pixi": ".pixi/envs/default", "link": "x", "command": "python3"}.get(
        way, ".venv"
    )
    plant(prefix / "bin", tmp_path)
    plant(root / "tools", tmp_path)
    homes = {"home": root / "tools", "linked home": tmp_path / "alias", "sibling home": root / "tools"}
    write_files(
        prefix,
        {"conda-meta/history" if way in ("conda", "pixi") else "pyvenv.cfg": f"home = {homes.get(way)}"},
    )
    (tmp_path / "alias").symlink_to(root / "tools")
    if way == "link":
        (root / ".venv").symlink_to("x")
    elif way == "path":
        monkeypatch.setenv("PATH", str(root / "tools"), prepend=os.pathsep)
    elif way == "own git":
        git(root, "init")
    elif way == "command":
        (tmp_path / "tools/python3").symlink_to(os.path.realpath(sys.executable))
        assert found(root, "python3") is not None
    elif way == "sibling home":
        monkeypatch.chdir(root)
        (root := root / "service").mkdir()
        prefix = prefix.rename(root / ".venv")
    refused = []
    find_interpreter(root, None, on_refusal=refused.append)
    assert not (tmp_path / "ran").exists()
    if way != "command":
        assert refused[0].resolve() == (prefix / "bin/python").resolve()
        find_interpreter(root, None, is_vouched_for=True)
        assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("change", ["none", "script", "path file", "system packages"])
def test_a_venv_works_through_its_base_interpreter(root, tmp_path, change):
    where = "import sys, sysconfig\nPREFIX = sys.prefix\nSITE = sysconfig.get_path('purelib')\n"
    python = make_environment(root / ".venv", {"where.py": where})
    if change == "system packages":
        settings = root / ".venv/pyvenv.cfg"
        settings.write_text(settings.read_text().replace("= false", "= true"))
    expected = inspect_interpreter(python)
    if change == "script":
        python.unlink()
        plant(python.parent, tmp_path)
    elif change == "path file":  # Python reads it beside the name that it was started by.
        mark = f"open({str(tmp_path / 'ran')!r}, 'w')"
        write_files(python.parent, {"python._pth": ".\n", "encodings/__init__.py": mark})
    interpreter = find_interpreter(root, None)
    assert interpreter == replace(
        expected, fingerprint=interpreter.fingerprint, base_executable=Path(sys.executable).resolve()
    )
    with closing(LiveOracle(interpreter, workspace_roots=[root])) as oracle:
        seen = [oracle.value(named(f"where.{name}"), SETTLE).literal[0] for name in ("PREFIX", "SITE")]
    assert seen == [str(root / ".venv"), str(site_packages(root / ".venv"))]
    assert not (tmp_path / "ran").exists()


def test_the_users_own_pythons_serve_a_script_in_the_home_folder(home, monkeypatch):
    make_environment(home / "tools")
    monkeypatch.setenv("PATH", str(home / "tools/bin"))
    assert find_interpreter(home, None).program == home / "tools/bin/python3"


def test_an_ignored_environment_in_a_repository_is_used_if_trusted(root):
    make_environment(root / ".venv")
    write_files(root, {".venv/.gitignore": "*", "main.py": ""})
    git(root, "init")
    git(root, "add", "-f", "main.py", ".venv/.gitignore")
    assert (found(root), found(root, trusted=False)) == (root / ".venv", None)


def test_probing_reads_pth_files_and_runs_nothing(root, tmp_path):
    mark = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    write_files(
        root, {"sitecustomize.py": mark, "json.py": mark, "layer/more.pth": "extra", "layer/extra/a": ""}
    )
    lines = (
        f"# note\n{root}\nabsent\nimport os; {mark}\nimport site; site.addsitedir({str(root / 'layer')!r})\n"
    )
    python = make_environment(tmp_path / "env", {"a.pth": lines, "sitecustomize.py": mark})
    interpreter = inspect_interpreter(python)
    assert interpreter.site_paths == (
        site_packages(tmp_path / "env"),
        root,
        root / "layer",
        root / "layer/extra",
    )
    assert interpreter.version == sys.version_info[:3]
    assert any((path / "os.py").exists() for path in interpreter.stdlib_paths)
    assert not (tmp_path / "ran").exists()


def test_installs_are_noticed_without_starting_a_process(root, monkeypatch):
    make_environment(root / ".venv")
    site = site_packages(root / ".venv")
    first = find_interpreter(root, None)
    monkeypatch.setattr(subprocess, "run", None)
    environments_probe._probe.cache_clear()  # As in a new server, which has only the disk.
    (site / "__pycache__").mkdir()
    assert find_interpreter(root, None) is first
    write_files(site, {"skl/__init__.py": "", "sci_kit-1.0.dist-info/RECORD": "skl/__init__.py,,\n"})
    os.utime(site, (1, 1))
    installed = find_interpreter(root, None)
    (site / "sci_kit-1.0.dist-info").rename(site / "sci_kit-2.0.dist-info")
    upgraded = find_interpreter(root, None)
    assert len({first.fingerprint, installed.fingerprint, upgraded.fingerprint}) == 3
    assert [installed_version(name, upgraded.site_paths) for name in ("skl", "absent")] == ["2.0", None]
    shutil.rmtree(root / ".venv")
    assert find_interpreter(root, None) is None


@pytest.mark.parametrize("body", ["exit 1", "echo hello", "echo '[]'"])
def test_a_program_that_is_not_python(tmp_path, body):
    write_files(tmp_path, {"python": f"#!/bin/sh\n{body}\n"})
    (tmp_path / "python").chmod(0o755)
    assert inspect_interpreter(tmp_path / "python") is None
