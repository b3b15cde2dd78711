import sys

import pytest

from support import environments


@pytest.fixture(scope="module", autouse=True)
def private_cache(tmp_path_factory):
    """Servers and commands share one cache, which is not the user's, and inspect this environment."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "server-cache"))
        patch.setenv("VIRTUAL_ENV", sys.prefix)
        patch.setenv("LIVETYPE_RAISE", "1")
        patch.delenv("CONDA_PREFIX", raising=False)
        yield


class Environment:
    """An empty virtual environment, into which a test can put modules."""

    def __init__(self, folder):
        self.folder = folder
        self.python = environments.make_environment(folder)
        self.site = environments.site_packages(folder)

    def install(self, name, code, version="1.0"):
        (self.site / f"{name}.py").write_text(code)
        record = self.site / f"{name}-{version}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        (record / "RECORD").write_text(f"{name}.py,,\n")

    def install_dynamic(self, name, member, version="1.0"):
        """A module with a member that only importing it reveals."""
        self.install(name, f"globals()[{member[::-1]!r}[::-1]] = 1\n", version)


@pytest.fixture
def make_environment():
    return Environment
