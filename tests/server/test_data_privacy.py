"""What is read from a data file is never stale and never on disk, and the cache is its owner's alone."""

import os
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing

import pytest

from livetype.engine.deadlines import Deadline
from livetype.ide.display.hover import hover
from livetype.ide.session import Session
from livetype.live import cache
from livetype.project.settings import Settings
from support.environments import write_files
from support.wire_client import COMMAND, PULLING, WireClient

FILES = {
    "people.csv": "Zebulon Quixote,4111222233\nAda,5\n",
    "c.yaml": "Xanthippe: hunter2pass\npin: 987123\n",
    "clean.py": "import pandas as pd\npd.read_csv(pd.read_csv('people.csv').columns[0] + '.csv')\n",
    "main.py": """\
        import numpy as np, pandas as pd, yaml
        df = pd.read_csv("people.csv")
        first = df.columns[0]
        renamed = df.add_prefix("p").head()
        made = pd.DataFrame({first.upper(): [1], first[:7]: [2]})
        named = pd.Series([1], name=f"{first}!").name
        called = pd.DataFrame().assign(**{first: 1})
        sized = np.zeros(int(df.columns[1]))
        config = yaml.safe_load(open("c.yaml"))
        keyed = pd.Series(config)
        pin = np.zeros(config["pin"])
        plain = np.ones((31, 37))
        pd.read_csv("people.csv")["age"]
        pd.read_csv("people.csv")[first + "s"]
        """,
}
SECRETS = (b"zebulon", b"quixote", b"4111222233", b"xanthippe", b"hunter2", b"987123")


def run(root, *words):
    env = {**os.environ, "XDG_CACHE_HOME": str(root.parent / "cache")}
    env.pop("PYTEST_CURRENT_TEST")
    return subprocess.run(
        [*COMMAND, *words], cwd=root, env=env, capture_output=True, text=True, umask=0
    ).stdout


def contents(folder):
    found = [each.read_bytes() for each in folder.rglob("*") if each.is_file() and each.suffix != ".pyc"]
    for path in folder.rglob("replies.sqlite"):
        with closing(sqlite3.connect(path)) as store:
            found += [zlib.decompress(row) for (row,) in store.execute("SELECT reply FROM replies")]
    return b"\n".join(found).lower()


def open_to_others(folder):
    if sys.platform == "win32":
        return []
    return [each for each in (folder, *folder.rglob("*")) if each.stat().st_mode & 0o077]


def test_nothing_from_a_data_file_reaches_the_cache(tmp_path):
    write_files(root := tmp_path / "project", FILES)
    assert "Zebulon Quixote" in run(root, "types", "main.py")
    said = run(root, "check")
    assert "missing-column" in said and "Zebulon Quixote" in said
    assert run(root, "check") == said
    assert open_to_others(tmp_path / "cache/livetype") == []
    kept = contents(tmp_path / "cache")
    assert [each for each in SECRETS if each in kept] == []
    assert b"[31,37]" in kept.replace(b" ", b"") and b"clean.py" in kept
    (root / "people.csv").write_text("age\n1\n")
    assert "main.py:14:1: error[missing-column]: no column 'ages'" in run(root, "check")


def test_what_an_earlier_release_left_goes_or_is_closed(tmp_path):
    write_files(root := tmp_path / "project", {"main.py": ""})
    left = ("facts/a/replies.sqlite-wal", "checks/b/check.json", "scratch/livetype-c/data.csv")
    folder = tmp_path / "cache/livetype"
    for _ in range(2):  # The earlier release may still be in use.
        write_files(folder, {"pruned": "", "other/deep/file": "", **dict.fromkeys(left, "Zebulon")})
        for path in (folder, *folder.rglob("*")):
            path.chmod(0o755)
        assert run(root, "check", "--untrusted") == "No errors in 1 file.\n"
        assert b"zebulon" not in contents(folder)
        assert open_to_others(folder) == []


def test_a_running_workers_scratch_is_left_alone(tmp_path):
    write_files(tmp_path, {"scratch/running/file": ""})
    with cache.hold(tmp_path / "scratch/running"):
        cache.tidy(tmp_path)
    assert (tmp_path / "scratch/running/file").exists()


@pytest.mark.parametrize("pulls", [False, True])
def test_an_error_follows_the_data_with_no_key_pressed(tmp_path, pulls):
    (data := tmp_path / "t.csv").write_text("a,b\n1,2\n")
    capabilities = {**PULLING, "workspace": {"diagnostics": {"refreshSupport": True}}} if pulls else {}
    with WireClient(tmp_path, capabilities) as client:
        uri = client.open("main.py", "import pandas as pd\npd.read_csv('t.csv')['c']\n")

        def await_codes(expected, since):
            def is_shown(message):
                shown = message.get("method") == "textDocument/publishDiagnostics"
                return shown and [each["code"] for each in message["params"]["diagnostics"]] == expected

            if pulls and since:
                client.wait(lambda message: message.get("method") == "workspace/diagnostic/refresh", since)
            assert client.codes(uri) == expected if pulls else client.wait(is_shown, since)

        await_codes(["missing-column"], 0)
        for header, expected in (("a,c", []), ("a,b", ["missing-column"])):
            since, before = len(client.received), data.stat()
            data.write_text(f"{header}\n1,2\n")
            os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
            await_codes(expected, since)


def test_a_checkpoints_strings_stay_out_of_the_cache(tmp_path):
    code = """\
        import pandas as pd
        from transformers import AutoConfig
        name = pd.Series([1], name=AutoConfig.from_pretrained("model").owner).name
        """
    config = '{"model_type": "bert", "owner": "Zebulon"}'
    write_files(root := tmp_path / "project", {"model/config.json": config, "main.py": code})
    assert "Zebulon" in run(root, "types", "main.py")
    assert b"zebulon" not in contents(tmp_path / "cache")


def test_a_second_start_needs_no_worker_until_the_data_changes(tmp_path):
    code = "import numpy as np, yaml\ngrid = np.zeros(yaml.safe_load(open('c.yaml'))['rows'])\n"
    write_files(root := tmp_path / "project", {"main.py": code, "c.yaml": "rows: 4321\n"})

    def start():
        with Session(root, Settings(interpreter=sys.executable), cache_folder=tmp_path / "cache") as session:
            session.analysis.begin(Deadline())
            shown = hover(session.analysis, session.project.source(root / "main.py"), code.index("grid"))
            return shown.markdown, session.oracle.workers_started

    first, second = start(), start()
    assert "float64[" in first[0] and first[1] and second == (first[0], 0)
    assert b"[4321]" not in contents(tmp_path / "cache")
    (root / "c.yaml").write_text("rows: 4321\nname: other\n")
    assert start()[1]
