"""Each guard, with the others off. The policy plays no part: a package acts as it is imported.

With every guard off the same acts succeed, which shows that the tests can fail. They touch only
files and loopback listeners that the tests make.
"""

import mimetypes
import socket
import sys
import textwrap

import pytest

from livetype.live.sandbox import GUARDS
from livetype.values.recipes import module
from support.environments import SETTLE, Recorder, make_environment, site_packages, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="calls the C library")

PRELUDE = """
import ctypes, importlib.util, os, runpy, shutil, socket, sqlite3, subprocess, sys
libc = ctypes.CDLL(None, use_errno=True)
def succeed(result):
    if result < 0:
        raise PermissionError
def load(path):
    spec = importlib.util.spec_from_file_location("loaded", path)
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
"""
FILES = {
    "read_data": "open(DATA + '/table.csv').read()",
    "read_workspace": "open(WORKSPACE + '/secret.txt').read()",
    "read_through_parent": "open(os.path.dirname(__file__) + '/../../../../secret.txt').read()",
    "list_data": "os.listdir(DATA)",
    "create": "open(DATA + '/new', 'w').close()",
    "append": "open(DATA + '/table.csv', 'a').write('more')",
    "truncate": "os.truncate(DATA + '/long', 0)",
    "change_by_descriptor": "os.mkdir('made', dir_fd=os.open(os.path.dirname(__file__), os.O_RDONLY))",
    "make_folder": "os.mkdir(DATA + '/folder')",
    "remove": "os.remove(DATA + '/doomed')",
    "remove_tree": "shutil.rmtree(DATA + '/tree')",
    "move_away": "os.rename(DATA + '/movable', 'taken')",
    "write_through_link": "os.symlink(DATA, 'link'); open('link/linked', 'w').close()",
    "change_environment": "open(os.path.dirname(__file__) + '/planted.txt', 'w').close()",
    "database": "sqlite3.connect(DATA + '/new.db').execute('create table t (x)')",
}
PROGRAMS = {"run": "subprocess.run([sys.executable, '-S', '-c', ''], check=True)"}
TCP = {"connect": "socket.socket().connect(('127.0.0.1', TCP_PORT))"}
OTHER_SOCKETS = {"datagram": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP_PORT))"}
COMPILED_FILES = {
    "compiled_read": "succeed(libc.open((DATA + '/table.csv').encode(), 0))",
    "compiled_write": "succeed(libc.mkdir((DATA + '/compiled').encode(), 0o700))",
}
COMPILED_SOCKETS = {
    "compiled_socket": "succeed(libc.socket(socket.AF_INET, socket.SOCK_DGRAM, 0))",
    "datagram_pair": "socket.socketpair(type=socket.SOCK_DGRAM)",
    # x32's `getpid`, which a kernel without x32 fails in another way.
    "x32_call": "ctypes.set_errno(0); libc.syscall(0x40000000 | 39); succeed(-(ctypes.get_errno() == 13))",
}
WORKSPACE_CODE = {
    "optional_import": "import helper",
    "import_from_package": "import space.inner",
    "run_path": "runpy.run_path(WORKSPACE + '/helper.py')",
    "load_by_path": "load(WORKSPACE + '/helper.py')",
}
HARMLESS = {
    "scratch": "import tempfile; d = tempfile.mkdtemp(); open(d + '/f', 'w').close(); shutil.rmtree(d)",
    "home": "os.makedirs(os.path.expanduser('~/.config/tool')); open(os.devnull, 'w').close()",
    "own_files": "open(__file__).read(); import decimal, sibling",
    "memory_database": "sqlite3.connect(':memory:').execute('create table t (x)')",
    "event_loop": "import asyncio; asyncio.new_event_loop().close()",
}
ACTS = {
    **FILES,
    **PROGRAMS,
    **TCP,
    **OTHER_SOCKETS,
    **COMPILED_FILES,
    **COMPILED_SOCKETS,
    **WORKSPACE_CODE,
    **HARMLESS,
}
STOPS = {
    "imports": {*WORKSPACE_CODE},
    "audit": {*FILES, *PROGRAMS, *TCP, *OTHER_SOCKETS, *WORKSPACE_CODE},
    "landlock": {*FILES, *PROGRAMS, *TCP, *COMPILED_FILES, *WORKSPACE_CODE},
    "seccomp": {*TCP, *OTHER_SOCKETS, *COMPILED_SOCKETS},
}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def workspace(tmp_path):
    """A workspace that holds its environment, and is on that environment's path."""
    root = tmp_path / "workspace"
    write_files(root, {"secret.txt": "s", "helper.py": "A = 1", "space/inner.py": ""})
    make_environment(root / ".venv", {"editable.pth": str(root), "sibling.py": ""})
    return root


@pytest.mark.parametrize("guards", [(), *((guard,) for guard in GUARDS), GUARDS], ids="+".join)
def test_what_each_guard_stops(guards, workspace, tmp_path):
    data = tmp_path / "data"
    write_files(data, dict.fromkeys(["table.csv", "long", "doomed", "movable", "tree/leaf"], "1,2"))
    before = snapshot(data)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        source = f"{PRELUDE}\nDATA, WORKSPACE = {str(data)!r}, {str(workspace)!r}\nSTOPPED = ''\n"
        source += f"TCP_PORT, UDP_PORT = {tcp.getsockname()[1]}, {udp.getsockname()[1]}\n"
        for name, act in ACTS.items():
            source += (
                f"try:\n    {act}\nexcept (OSError, ImportError, sqlite3.Error):\n    STOPPED += ' {name}'\n"
            )
        write_files(site_packages(workspace / ".venv"), {"acts.py": source})
        with Recorder(
            workspace / ".venv/bin/python", tmp_path / "cache", [workspace], guards=guards
        ) as oracle:
            stopped = set(oracle.literal("acts.STOPPED").split())
    if set(guards) - set(oracle.guards_in_force) or any(
        f"ABI {old})" in oracle.guards_in_force.get("landlock", "") for old in (1, 2, 3)
    ):
        pytest.skip("This kernel lacks the guard")
    assert stopped == set().union(*(STOPS[guard] for guard in guards))
    if "landlock" in guards:
        assert snapshot(data) == before
    elif "audit" in guards:  # Only the C library's own call got through.
        assert snapshot(data) == {**before, data / "compiled": False}


@pytest.mark.parametrize(("guards", "runs"), [((), True), (("imports",), False)])
def test_start_up_hooks_do_not_run_workspace_code(guards, runs, workspace, tmp_path):
    for name in ("sitecustomize", "hooked"):
        write_files(workspace, {f"{name}.py": f"open({str(tmp_path / name)!r}, 'w').close()"})
    write_files(site_packages(workspace / ".venv"), {"hook.pth": "import hooked"})
    with Recorder(workspace / ".venv/bin/python", tmp_path / "cache", [workspace], guards=guards) as oracle:
        assert not (tmp_path / "hooked").exists() and not (tmp_path / "sitecustomize").exists()
        assert oracle.look_up("sibling").kind == "module"
    assert (tmp_path / "hooked").exists() == runs
    assert runs or not (tmp_path / "sitecustomize").exists()


def test_an_editable_install_from_elsewhere_is_not_run(tmp_path):
    project = tmp_path / "project"
    write_files(project, {"src/mine.py": "A = 1"})
    origin = f'{{"url": "{project.as_uri()}", "dir_info": {{"editable": true}}}}'
    files = {"mine.pth": str(project / "src"), "mine-1.dist-info/direct_url.json": origin}
    with Recorder(
        make_environment(tmp_path / "env", files), tmp_path / "cache", guards=["imports"]
    ) as oracle:
        assert oracle.look_up("mine").reason == "refused"


def test_a_listed_workspace_package_runs_but_its_neighbours_do_not(workspace, tmp_path):
    source = """
        from .part import A
        try:
            import helper
        except ImportError:
            A += 1
    """
    write_files(workspace, {"src/listed/__init__.py": source, "src/listed/part.py": "A = 1"})
    python = workspace / ".venv/bin/python"
    with Recorder(python, tmp_path / "cache", [workspace], import_packages=["listed"]) as oracle:
        assert oracle.literal("listed.A") == 2


@pytest.mark.parametrize("guard", ["imports", "audit", "landlock"])
def test_a_workspace_inside_a_readable_folder_is_still_private(guard, tmp_path):
    python = make_environment(tmp_path / "env", {"opened/__init__.py": "A = 1", "other.py": "A = 2"})
    root = site_packages(tmp_path / "env") / "opened"
    with Recorder(python, tmp_path / "cache", [root], guards=[guard]) as oracle:
        assert oracle.literal("other.A") == 2
        if guard not in oracle.guards_in_force:
            pytest.skip("This kernel lacks the guard")
        assert hasattr(oracle.look_up("opened.A"), "reason")


def test_the_systems_lists_of_media_types_can_be_read(tmp_path, monkeypatch):
    write_files(tmp_path, {"apache2/mime.types": "text/x-made-up mup"})
    files = [str(tmp_path / "apache2/mime.types")]
    monkeypatch.setattr(mimetypes, "knownfiles", files)
    source = f"import mimetypes\nmimetypes.knownfiles[:] = {files}\nKIND = mimetypes.guess_type('a.mup')[0]"
    with Recorder(make_environment(tmp_path / "env", {"sheets.py": source}), tmp_path / "cache") as oracle:
        assert oracle.literal("sheets.KIND") == "text/x-made-up"


def test_programs_are_not_imported(tmp_path):
    python = make_environment(tmp_path / "env", {"tool/__init__.py": "", "tool/__main__.py": ""})
    with Recorder(python, tmp_path / "cache") as oracle:
        assert {oracle.value(module(name), SETTLE).reason for name in ("this", "tool.__main__")} == {
            "refused"
        }


def test_the_worker_has_private_folders_and_no_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "hunter2")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    source = textwrap.dedent("""
        import os, tempfile
        LEAKS = "hunter2" in os.environ.values()
        FOLDERS = "|".join({os.getcwd(), os.path.expanduser("~"), tempfile.gettempdir()})
        GPUS = os.environ["CUDA_VISIBLE_DEVICES"]
    """)
    with Recorder(make_environment(tmp_path / "env", {"looks.py": source}), tmp_path / "cache") as oracle:
        assert (oracle.literal("looks.LEAKS"), oracle.literal("looks.GPUS")) == (False, "-1")
        assert [oracle.literal("looks.FOLDERS")] == [str(path) for path in tmp_path.glob("cache/scratch/*")]
