"""The cache: a second start needs no worker, and no state of the disk changes an answer."""

import contextlib
import os
import py_compile
import random
import sqlite3
import sys

import pytest

from livetype.live import cache, pool
from livetype.live.doctor import examine
from livetype.live.store import ReplyStore
from livetype.project.environments import inspect_interpreter
from support.environments import (
    SETTLE,
    Recorder,
    make_environment,
    named,
    site_packages,
    wait_until,
    write_files,
)

LIBRARY = {"lib.py": '"""A library."""\nA = 1\nB = 2\nclass Thing: pass\n'}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    numbers = "".join(f"N{n} = {n}\n" for n in range(50))
    return make_environment(tmp_path_factory.mktemp("store") / "env", {**LIBRARY, "numbers_.py": numbers})


def session(python, folder, name="lib.A", **settings):
    with Recorder(python, folder, **settings) as oracle:
        value = oracle.literal(name)
    return value, oracle.workers_started, len(oracle.notices)


def database(folder):
    (path,) = folder.glob("facts/*/replies.sqlite")
    return path


def test_a_second_start_answers_every_kind_of_question_with_no_worker(python, tmp_path):
    seen = []
    for expected_workers in (2, 0):
        with Recorder(python, tmp_path) as oracle:
            seen.append(
                [
                    oracle.look_up("lib.Thing").cls,
                    oracle.look_up("lib.absent").reason,
                    dict(oracle.members(named("lib"), SETTLE)),
                    oracle.documentation(named("lib"), SETTLE).docstring,
                    oracle.index("lib", SETTLE),
                ]
            )
            assert oracle.workers_started == expected_workers
    assert seen[0] == seen[1]
    assert seen[0][3] == "A library."


def test_an_upgrade_or_another_policy_is_asked_afresh(tmp_path):
    python = make_environment(tmp_path / "env", {**LIBRARY, "lib-1.0.dist-info/METADATA": ""})
    site = site_packages(tmp_path / "env")
    assert session(python, tmp_path) == (1, 1, 0)
    assert session(python, tmp_path, rehearsal=False) == (1, 1, 0)
    (site / "lib-1.0.dist-info").rename(site / "lib-2.0.dist-info")
    write_files(site, {"lib.py": "A = 10\n"})
    assert session(python, tmp_path) == (10, 1, 0)


@pytest.mark.parametrize("damage", ["garbage", "truncated", "inner pages", "rows", "other schema"])
def test_a_damaged_store_is_replaced(python, tmp_path, damage):
    session(python, tmp_path)
    path = database(tmp_path)
    data = path.read_bytes()
    if damage in ("rows", "other schema"):
        change = (
            "UPDATE replies SET reply = x'00'"
            if damage == "rows"
            else "ALTER TABLE replies DROP COLUMN reply"
        )
        with contextlib.closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(change)
    else:
        noise = random.Random(1).randbytes(len(data))
        path.write_bytes(
            {"garbage": noise, "truncated": data[:5000], "inner pages": data[:4096] + noise}[damage]
        )
    assert session(python, tmp_path) == (1, 1, 0)
    assert session(python, tmp_path) == (1, 0, 0)


def test_a_locked_store_is_left_alone(python, tmp_path):
    session(python, tmp_path)
    with contextlib.closing(sqlite3.connect(database(tmp_path))) as holder:
        holder.execute("PRAGMA locking_mode = EXCLUSIVE")
        holder.execute("BEGIN EXCLUSIVE")
        assert session(python, tmp_path, "lib.B") == (2, 1, 0)
    assert session(python, tmp_path) == (1, 0, 0)


def test_a_store_whose_backlog_is_full_recovers(tmp_path, monkeypatch):
    monkeypatch.setattr("livetype.live.store._MAX_UNWRITTEN", 1)
    obstacle, troubles = tmp_path / "facts", []
    obstacle.touch()
    store = ReplyStore(obstacle, troubles.append)
    store.put("first", "kept")
    wait_until(lambda: troubles)
    obstacle.unlink()
    store.put("second", "dropped")
    wait_until((obstacle / "replies.sqlite").exists, 10)
    store.close()


def check_works_from_memory(python, folder):
    with Recorder(python, folder) as oracle:
        assert oracle.literal("lib.B") == 2
        wait_until(lambda: oracle.notices)
        assert oracle.literal("numbers_.N3") == 3
    assert ["cache" in notice for notice in oracle.notices] == [True]


def test_a_cache_that_cannot_be_made_gives_one_message(python, tmp_path):
    (tmp_path / "file").touch()
    check_works_from_memory(python, tmp_path / "file/cache")
    assert not examine(None, cache_folder=tmp_path / "file/cache").cache_is_writable


def test_a_read_only_cache_gives_one_message(python, tmp_path):
    session(python, tmp_path)
    paths = [tmp_path, *tmp_path.rglob("*")]
    for path in paths:
        path.chmod(0o500)
    try:
        if os.access(tmp_path, os.W_OK):
            pytest.skip("Permissions do not bind this user")
        check_works_from_memory(python, tmp_path)
    finally:
        for path in paths:
            path.chmod(0o700)


def test_two_servers_share_one_cache(python, tmp_path):
    with Recorder(python, tmp_path) as first, Recorder(python, tmp_path) as second:
        assert [(first, second)[n % 2].literal(f"numbers_.N{n}") for n in range(50)] == list(range(50))
    with Recorder(python, tmp_path) as third:
        assert [third.literal(f"numbers_.N{n}") for n in range(50)] == list(range(50))
        assert (third.workers_started, first.notices, second.notices) == (0, [], [])


def test_clearing_the_cache_under_a_running_server(python, tmp_path):
    session(python, tmp_path)
    with Recorder(python, tmp_path) as oracle:
        assert oracle.literal("lib.A") == 1
        assert cache.clear_cache(tmp_path) > 0
        assert cache.cache_size(tmp_path) == 0
        assert oracle.literal("lib.B") == 2
    assert session(python, tmp_path, "lib.B") == (2, 0, 0)
    assert session(python, tmp_path, "lib.A") == (1, 1, 0)


def test_answers_in_memory_are_bounded_and_the_ones_in_use_stay(python, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "REMEMBERED_ANSWERS", 5)
    with Recorder(python, tmp_path) as oracle:
        favourite, forgotten = oracle.look_up("lib.A"), oracle.look_up("lib.B")
        for n in range(50):
            oracle.look_up(f"numbers_.N{n}")
            assert oracle.look_up("lib.A") is favourite
        assert oracle.look_up("lib.B") is not forgotten
        assert oracle.literal("lib.B") == 2


def test_a_full_store_drops_its_oldest_replies(tmp_path):
    noise = random.Random(2)
    for batch in range(20):
        store = ReplyStore(tmp_path, pytest.fail, cap=100_000)
        for n in range(20):
            store.put(f"{batch}:{n}", noise.randbytes(1000).hex())
        store.close()
    store = ReplyStore(tmp_path, pytest.fail)
    assert (store.get("0:0"), len(store.get("19:19"))) == (None, 2000)
    store.close()
    assert (tmp_path / "replies.sqlite").stat().st_size < 150_000


def test_pruning_keeps_what_was_used_last_and_what_is_running(tmp_path):
    units = ["facts/old", "bytecode/middle", "facts/new", "scratch/abandoned", "scratch/running"]
    write_files(tmp_path, {f"{unit}/file": "x" * 1000 for unit in units})
    for unit, epoch in (("facts/old", 1), ("bytecode/middle", 2), ("scratch/abandoned", 3)):
        os.utime(tmp_path / unit, (epoch, epoch))
    cache.prune(tmp_path, cap=2500)
    assert [unit for unit in units if (tmp_path / unit).exists()] == [*units[1:3], units[4]]


def test_bytecode_is_kept_only_for_what_the_environment_lacks(tmp_path):
    python = make_environment(tmp_path / "env", {"compiled.py": "A = 1\n", "plain.py": "A = 2\n"})
    site = site_packages(tmp_path / "env")
    py_compile.compile(
        site / "compiled.py", site / f"__pycache__/compiled.{sys.implementation.cache_tag}.pyc"
    )
    with Recorder(python, tmp_path / "cache") as oracle:
        assert (oracle.literal("compiled.A"), oracle.literal("plain.A")) == (1, 2)
    ours = {path.name.partition(".")[0] for path in (tmp_path / "cache").rglob("*.pyc")}
    assert ours & {"compiled", "plain"} == {"plain"}
    assert len(list(site.rglob("*.pyc"))) == 1


def test_an_edit_to_a_listed_package_is_seen_whatever_its_size_and_time(python, tmp_path):
    write_files(root := tmp_path / "project", {"own.py": "A = 1\n"})
    options = {"workspace_roots": [root], "import_packages": ["own"]}
    for value in (1, 2):
        (root / "own.py").write_text(f"A = {value}\n")
        os.utime(root / "own.py", (1000, 1000))
        assert session(python, tmp_path / "cache", "own.A", **options)[0] == value


def test_doctor_reports_the_guards_of_a_real_worker(python, tmp_path):
    checkup = examine(inspect_interpreter(python), cache_folder=tmp_path)
    assert (checkup.problem, checkup.cache_is_writable) == ("", True)
    assert checkup.guards["audit"] and checkup.guards["imports"]
    assert not list((tmp_path / "scratch").iterdir())
