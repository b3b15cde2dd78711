"""The libraries of tables run in memory only. The guards are off, so the policy alone must hold."""

import pytest

from livetype.values.facts import Failed
from support.rehearsing import Rehearsal


@pytest.fixture(scope="module")
def rehearsal():
    with Rehearsal(guards=()) as rehearsal:
        yield rehearsal


@pytest.mark.parametrize(
    "source",
    [
        "import polars as pl; pl.DataFrame({'a': [1]}).write_csv(NEW)",
        "import polars as pl; pl.LazyFrame({'a': [1]}).sink_parquet(NEW)",
        "import polars as pl; pl.DataFrame({'a': [1]}).serialize(NEW)",
        "import polars as pl; pl.DataFrame({'a': [1]}).sql('select * from read_csv(%r)' % OLD)",
        "import pyarrow as pa; pa.OSFile(NEW, 'w')",
        "import pyarrow as pa; pa.output_stream(NEW)",
        "import pyarrow as pa; pa.ipc.new_file(NEW, pa.schema([]))",
        "import pyarrow.csv; pyarrow.csv.read_csv(OLD)",
        "import pyarrow.csv; pyarrow.csv.CSVWriter(NEW, pyarrow.schema([]))",
        "import duckdb; duckdb.sql('select * from %r' % OLD)",
        "import duckdb; duckdb.connect().execute('copy (select 1) to %r' % NEW)",
        "import duckdb; duckdb.connect().execute('attach %r' % NEW)",
        "import duckdb; duckdb.execute('copy (select 1) to %r' % NEW)",
        "from duckdb import execute as run; run('copy (select 1) to %r' % NEW)",
        "import duckdb; duckdb.connect().read_csv(OLD)",
        "import duckdb; duckdb.sql('select 1').to_csv(NEW)",
        "import duckdb; duckdb.connect(NEW).table('t')",
    ],
)
def test_no_file_is_touched(rehearsal, tmp_path, source):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("a\n1\n")
    answer = rehearsal.ask(source.replace("OLD", repr(str(old))).replace("NEW", repr(str(new))))
    assert isinstance(answer, Failed)
    assert answer.reason in ("refused", "raised")
    assert list(tmp_path.iterdir()) == [old]
