"""Tables passed from Python. All data are synthetic."""

import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from kaiki.data import Role

DATA = {
    "float": [1.5, None, np.inf],
    "int": [1, None, 3],
    "decimal": [Decimal("1.5"), None, Decimal(2)],
    "bool": [True, None, False],
    "text": ["a ", None, "A "],
    "date": [date(1970, 1, 2), None, date(1969, 12, 31)],
    "time": [datetime(1970, 1, 1, 12, tzinfo=UTC), None, datetime(1970, 1, 2, tzinfo=UTC)],
}
EXPECTED = DATA | {"bool": ["True", None, "False"], "date": [1, None, -1], "time": [0.5, None, 1]}
TABLES = {
    "dict": dict,
    "pandas": pd.DataFrame,
    "pandas objects": lambda data: pd.DataFrame(data, dtype=object),
    "pandas nullable": lambda data: pd.DataFrame(data).astype(
        {"int": "Int64", "float": "Float64", "bool": "boolean", "text": "string"}
    ),
    "pandas arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "batch": pa.record_batch,
}


@pytest.mark.parametrize("kind", TABLES)
def test_tables_are_taken_as_they_are(read, kind):
    table = TABLES[kind](DATA)
    assert read(table) == EXPECTED
    assert read(table, "int", "date", role=Role.LABEL) == {
        "int": ["1", None, "3"],
        "date": ["1970-01-02", None, "1969-12-31"],
    }
    assert read(table, "bool", role=Role.NUMBER) == {"bool": [1, None, 0]}
    assert read(table, "int", where="bool and date > '1970-01-01'") == {"int": [1]}
    assert read.typed(table, where="int > 1")["text"].to_list() == ["A "]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_floats_are_not_copied_and_long_ids_stay_apart(read, make):
    table = make(
        {"x": np.arange(2.0), "id": np.array([2**60, 2**60 + 1]), "f": np.float32([0.1, 1])}
    )
    column = read.source(table).read({"x": Role.ANY}).columns["x"]
    assert np.shares_memory(column.values, np.asarray(table["x"]))
    assert read(table, "id", "f", role=Role.GROUP) == {
        "id": [str(2**60), str(2**60 + 1)],
        "f": [0.1, 1],
    }


def test_a_typed_order_is_kept(read):
    frame = pd.DataFrame({"g": pd.Categorical(["hi", None, "lo"], ["lo", "hi"])})
    enum = pl.DataFrame({"g": ["hi", None, "lo"]}, {"g": pl.Enum(["lo", "hi"])})
    for table in (frame, enum, pa.table(frame)):
        column = read.table(table).columns["g"]
        assert (column.codes.tolist(), column.levels, column.ordered) == (
            [1, -1, 0],
            ("lo", "hi"),
            True,
        )
    assert not read.table(enum.cast(pl.Categorical)).columns["g"].ordered


def test_scalars_and_names_that_are_not_strings(read):
    assert read({"x": 1, "g": "a", 3: [np.float64(1), 2]}) == {
        "x": [1, 1],
        "g": ["a", "a"],
        "3": [1, 2],
    }
    assert read({"x": "1,200", "d": "1970-01-03"}, role=Role.NUMBER) == {"x": [1200], "d": [2]}
    assert read({"d": [date(1970, 1, 2), date(1970, 1, 3)]}) == {"d": [1, 2]}
    assert read(pd.DataFrame(np.eye(2))) == {"0": [1, 0], "1": [0, 1]}


def test_refusals(read, refused):
    for code, table, options in [
        ("bad_cell", pd.DataFrame({"x": [1, "two", 3]}), {}),
        ("bad_type", pl.DataFrame({"x": [[1], [2]]}), {}),
        ("bad_type", {"x": np.array([1j])}, {}),
        ("repeated_name", pd.DataFrame([[1, 2]], columns=["x", "x"]), {}),
        ("too_many_levels", pd.DataFrame({"x": [f"id{i}" for i in range(50)]}), {}),
        ("bad_data", {"x": [1], "y": [1, 2]}, {}),
        ("bad_data", [1, 2], {}),
        ("no_rows", pd.DataFrame({"x": []}), {}),
        ("bad_option", {"x": [1]}, {"case": "merge"}),
    ]:
        with refused(code):
            read(table, **options)


def run(script):
    subprocess.run([sys.executable, "-c", script], check=True)


def test_pandas_needs_neither_pyarrow_nor_polars():
    run("""
import sys
sys.modules["pyarrow"] = None
import pandas
from kaiki.data import Role, open_source
source = open_source(pandas.DataFrame({"g": ["a", None, "b"], "x": [1, 2, 3]}))
assert source.read({"g": Role.ANY, "x": Role.ANY}).columns["g"].codes.tolist() == [0, -1, 1]
assert "polars" not in sys.modules
assert next(source.stream({}))[1].rows() == [("a", 1), (None, 2), ("b", 3)]
""")


def test_a_csv_file_loads_nothing_heavy(read):
    path = read.save("g,x\na,1\nb,2\n")
    run(f"""
import sys
from kaiki.data import describe, open_source
describe(open_source({str(path)!r}))
unneeded = "pandas pyarrow python_calamine pyreadstat charset_normalizer dask kaiki.data.where"
assert not set(unneeded.split()) & set(sys.modules)
""")


def test_numpy_dates_one_by_one(read):
    day = np.datetime64("1970-01-03")
    assert read({"t": day}) == {"t": [2]}
    assert read({"t": [day.astype("M8[ns]"), np.datetime64("NaT", "D")]}) == {"t": [2, None]}


def test_a_dict_of_series_is_paired_by_index(read, refused):
    x, y = pd.Series([1, 2, 3], [*"abc"]), pd.Series([30, 10, 40], [*"cad"])
    assert read({"x": x, "y": y}) == {"x": [1, 2, 3, None], "y": [10, None, 30, 40]}
    for table in ({"x": x, "y": y, "z": [1, 2, 3]}, {"x": x, "y": y.set_axis([*"aab"])}):
        with refused("bad_data", "indexes"):
            read(table)
