"""A wheel, and an install from git, each work from outside the checkout. These use the package index."""

import shutil
import subprocess
import sys

import pytest

from support.wire_client import WireClient


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory, pytestconfig):
    """The working tree's package, committed to a new repository, so that uncommitted changes count."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("analysis", "server"):
        shutil.copytree(
            pytestconfig.rootpath / name, copy / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(pytestconfig.rootpath / name, copy)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Package"]):
        run("git", *arguments, cwd=copy)
    return copy


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_serves_and_inspects(route, repository, tmp_path, make_environment):
    environment = make_environment(tmp_path / "tool")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    package = f"git+{repository.as_uri()}"
    if route == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (package,) = tmp_path.glob("livetype-*.whl")
    run(*pip, "--python", environment.python, "install", "--no-compile", package)

    (project := tmp_path / "project").mkdir()
    with WireClient(project, command=[environment.folder / "bin/livetype"]) as client:
        uri = client.open("main.py", "import numpy as np\ngrid = np.zeros((2, 3)).T\n")
        assert client.diagnostics(uri) == []
        assert client.hover(uri, "grid").endswith("float64[3, 2]")
        assert "shape" in client.request("textDocument/hover", client.at(uri, "zeros"))["contents"]["value"]
