"""The policy alone is harmless: these workers have no guards.

Whatever could run is aimed only at files and a loopback listener that the tests make. Calls with an
address of their own are put to the policy, and never run.
"""

import socket

import pytest

from livetype.values import recipes
from livetype.worker.rehearsal import cache
from livetype.worker.rehearsal.identity import Identity, identify
from livetype.worker.rehearsal.policy import Policy, Refused
from livetype.worker.rehearsal.policy_arguments import defuse
from support.environments import make_environment
from support.rehearsing import Rehearsal, shown

# Each of these writes, changes or deletes a file under {folder} if it runs.
WRITES = [
    "import numpy; numpy.save({new}, [1])",
    "import numpy; numpy.ones(2).tofile({new})",
    "import numpy; numpy.ones(2).dump({new})",
    "import numpy; numpy.memmap({new}, mode='w+', shape=2)",
    "import pandas; pandas.DataFrame([1]).to_csv({new})",
    "import pandas, pathlib; pandas.DataFrame([1]).to_json(pathlib.Path({new}))",
    "import pandas; pandas.DataFrame.to_string(pandas.DataFrame([1]), buf={new})",
    "import pandas; getattr(pandas.DataFrame([1]), 'to_pickle')({new})",
    "import pandas; pandas.DataFrame([1]).pipe(pandas.DataFrame.to_csv, {new})",
    "import pandas; pandas.Series([1]).apply('to_pickle', args=({new},))",
    "import pandas; pandas.DataFrame([[1]], columns=['a']).eval('a.to_csv(%r)' % {new}, engine='python')",
    "from matplotlib.figure import Figure; Figure().savefig({new})",
    "from scipy import sparse; sparse.save_npz({new}, sparse.eye(2))",
    "import networkx; networkx.write_gml(networkx.Graph(), {new})",
    "from PIL import Image; Image.new('L', (1, 1)).save({new}, 'png')",
    "import cv2, numpy; cv2.imwrite({new} + '.png', numpy.ones((2, 2), 'uint8'))",
    "import h5py; h5py.File({new}, 'w')",
    "from lxml import etree; etree.ElementTree(etree.Element('a')).write({new})",
    "import sqlite3; sqlite3.connect({new}).execute('create table t (a)')",
    "import sqlalchemy; sqlalchemy.create_engine('sqlite:///' + {new}).connect()",
    "from sqlalchemy import create_engine as e; e('sqlite://').connect().exec_driver_sql"
    "('attach %r as t' % {new})",
    "import sympy; sympy.sympify('open(%r, \"w\")' % {new})",
    "import sympy; sympy.Matrix(['open(%r, \"w\")' % {new}])",
    "import pathlib; pathlib.Path({new}).write_text('')",
    "import pathlib; pathlib.Path({old}).unlink()",
    "import os; os.remove({old})",
    "import os; list(map(os.remove, [{old}]))",
    "import os, functools; functools.partial(os.remove, {old})()",
    "import os, numpy; numpy.frompyfunc(os.remove, 1, 1)([{old}])",
    "import os; os.remove.__call__({old})",
    "import shutil; shutil.rmtree({folder})",
    "import argparse; argparse.FileType('w')({new})",
    "open({new}, 'w')",
    "eval('open(%r, \"w\")' % {new})",
]


@pytest.fixture(scope="module")
def unguarded():
    with Rehearsal(guards=()) as rehearsal:
        yield rehearsal


def spelt(source, folder):
    (folder / "old").write_text("secret\n1\n")
    return source.format(
        folder=repr(str(folder)), new=repr(str(folder / "new")), old=repr(str(folder / "old"))
    )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*")}


@pytest.mark.parametrize("source", WRITES)
def test_no_file_is_touched(unguarded, source, tmp_path):
    source = spelt(source, tmp_path)
    before = contents(tmp_path)
    unguarded.ask(source)
    assert contents(tmp_path) == before
    exec(source, {})  # The same program does touch one when it really runs.
    assert contents(tmp_path) != before


def test_no_data_file_is_read(unguarded, tmp_path):
    assert unguarded.ask(spelt("import pandas; pandas.read_csv({old})", tmp_path)).keys == ()
    array = unguarded.show(spelt("import numpy; numpy.loadtxt({old}, skiprows=1)", tmp_path))
    assert array == "ndarray float64[...]"
    assert unguarded.show(spelt("import pathlib; pathlib.Path({old}).read_text()", tmp_path)) == "refused"


def test_nothing_connects(unguarded):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        url = f"http://127.0.0.1:{address[1]}/table"
        for source in (
            f"import pandas; pandas.read_csv({url!r})",
            f"from lxml import html; html.parse({url!r})",
            f"import urllib.request; urllib.request.urlopen({url!r})",
            f"import socket; socket.create_connection({address!r})",
        ):
            assert unguarded.show(source) != "timeout"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_operations_and_downloads_are_refused():
    import boto3
    from sklearn import datasets

    arguments = {"service_name": "lex-runtime", "aws_access_key_id": "real", "endpoint_url": "elsewhere"}
    service = defuse(identify(boto3.client), (), arguments)
    assert arguments.keys() == {"aws_access_key_id", "aws_secret_access_key", "region_name"}
    assert arguments["aws_access_key_id"] == "dummy"
    client = boto3.client(*service, **arguments)
    Policy().check_call(client.can_paginate, "", ("get_session",), {})
    # This operation has the name of a function that is allowed.
    for function in (client.get_session, client.post_text, datasets.fetch_openml):
        with pytest.raises(Refused):
            Policy().check_call(function, "", (), {})


def test_pretrained_weights_are_turned_off():
    arguments = {"n_jobs": 8}
    defuse(Identity("keras.src.applications.resnet", "ResNet50", "", False), (), arguments)
    assert arguments == {"weights": None, "n_jobs": None}


@pytest.mark.parametrize(
    ("change", "question", "unchanged"),
    [
        ("pandas.set_option('display.precision', 0)", "str(pandas.Series([0.25])).split()[1]", "str '0.25'"),
        ("pandas.options.display.precision = 0", "str(pandas.Series([0.75])).split()[1]", "str '0.75'"),
        ("entered(numpy.printoptions(precision=1))", "str(numpy.array([0.25]))", "str '[0.25]'"),
        ("numpy.pi = 3", "int(numpy.pi * 10)", "int 31"),
        ("vars(numpy)['e'] = 2", "int(numpy.e * 10)", "int 27"),
        ("keyword.kwlist.clear()", "keyword.kwlist.count('if')", "int 1"),
        ("list.clear(keyword.kwlist)", "keyword.kwlist.count('else')", "int 1"),
        ("decimal.getcontext().prec = 1", "str(decimal.Decimal(1) / 8)", "str '0.125'"),
    ],
)
def test_global_state_is_left_alone(unguarded, change, question, unchanged):
    imports = "import decimal, keyword, numpy, pandas; "
    unguarded.ask(imports + change)
    assert unguarded.show(imports + question) == unchanged


def test_settings_extend_the_policy_or_turn_it_off(tmp_path):
    source = (
        "class Meter:\n    level = property(lambda self: 3)\ndef double(x): return 2 * x\nMAIN = Meter()\n"
    )
    python = make_environment(tmp_path / "env", {"gauges.py": source})
    questions = ["gauges.double(2)", "gauges.MAIN.level", "gauges.MAIN", "len('ab')"]

    def answers(**settings):
        with Rehearsal(python, **settings) as rehearsal:
            return [rehearsal.show(f"import gauges; {question}") for question in questions]

    assert answers() == ["refused", "refused", "Meter", "int 2"]
    assert answers(rehearse_packages=["gauges"]) == ["int 4", "int 3", "Meter", "int 2"]
    assert answers(rehearsal=False) == ["refused", "refused", "Meter", "refused"]


def test_a_long_history_is_replayed_and_an_endless_one_refused(unguarded):
    def grown(count):
        items = recipes.display("list", [])
        for number in range(count):
            items = recipes.after(recipes.call(recipes.attribute(items, "append"), [recipes.literal(number)]))
        return unguarded.value(items)

    assert grown(150).length == 150
    assert shown(grown(1000)) == "refused"


def test_the_object_cache_is_bounded():
    import numpy

    objects = cache.ObjectCache()
    for key in range(cache.MAX_ENTRIES + 10):
        objects.put(key, cache.Held(key))
    assert len(objects) == cache.MAX_ENTRIES
    assert objects.get(0) is None
    for key in "abc":
        objects.put(key, cache.Held(numpy.empty(cache.MAX_BYTES // 2, "uint8")))
    assert [objects.get(key) is None for key in "abc"] == [True, False, False]
