from pathlib import Path

import numpy as np
import polars as pl
import pytest
from msgspec.structs import asdict, replace

from kaiki.blocks import LocalStore
from kaiki.data import Numbers, ReadOptions, Role, open_source
from kaiki.data.pieces import join
from kaiki.errors import KaikiError
from kaiki.options.settings import spelled_as_flags


class Reader:
    """Reads files that it saves in a scratch folder, and shows columns as plain lists.

    Every table is read twice, whole and in tiny parts that are spilled, and the two must agree.
    """

    def __init__(self, folder):
        self.folder = folder

    def save(self, content, name="data.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def source(self, data, *wanted, every_row=False, **options):
        data = self.save(data) if isinstance(data, str | bytes) else data
        return open_source(data, wanted, ReadOptions(**options), model={} if every_row else None)

    def table(self, data, *names, role=Role.ANY, wanted=(), **options):
        data = self.save(data) if isinstance(data, str | bytes) else data
        results = []
        for store in (LocalStore(), self.tiny_store(data)):
            try:
                source = self.source(data, *names, *wanted, **options)
                dot = [name for name in source.names if name not in source.auxiliary]
                pieces = source.read_pieces(dict.fromkeys(names or dot, role), store)
                results.append(self.joined(pieces))
            except KaikiError as refusal:
                results.append(refusal)
        whole, split = results
        assert self.everything(split) == self.everything(whole)
        if isinstance(whole, KaikiError):
            raise whole
        return whole

    def tiny_store(self, data=None):
        store = LocalStore(memory=1)
        is_file = isinstance(data, Path) and data.is_file()
        store.part_bytes = max(12, data.stat().st_size // 12 if is_file else 0)
        return store

    def joined(self, pieces):
        def kinds(table):
            assert 0 < table.n_rows == len(table.rows) <= 65_536
            return str([list(asdict(column).values())[1:] for column in table.columns.values()])

        assert len(set(pieces.tables.map(kinds))) == 1
        whole = join(list(pieces.tables.map(lambda table: table)))
        rows = whole.rows if pieces.n_excluded else None
        return replace(whole, rows=rows, n_excluded=pieces.n_excluded, findings=pieces.findings)

    def everything(self, table):
        if isinstance(table, KaikiError):
            return table.code, table.message.render()
        rows = {*range(min(table.n_rows, 30)), table.n_rows - 1}
        return (
            {
                name: (self.cells(c), list(asdict(c).values())[1:])
                for name, c in table.columns.items()
            },
            [table.place(row).render() for row in rows],
            table.rows if table.rows is None else table.rows.tolist(),
            table.n_excluded,
            [(finding.code, finding.message.render()) for finding in table.findings],
        )

    def typed(self, data, **options):
        whole, split = (
            pl.concat(typed for _, typed in self.source(data, **options).stream({}, store))
            for store in (None, self.tiny_store(data))
        )
        assert whole.equals(split)
        return whole

    def __call__(self, *args, **options):
        columns = self.table(*args, **options).columns
        return {name: self.cells(column) for name, column in columns.items()}

    def cells(self, column):
        if isinstance(column, Numbers):
            assert column.values.dtype == np.float64
            return [None if np.isnan(value) else value for value in column.values.tolist()]
        assert column.codes.dtype == np.int32
        return [None if code < 0 else column.levels[code] for code in column.codes]

    def column(self, cells, separator=",", **options):
        lines = [f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells)]
        return self("".join([f"id{separator}x\n", *lines]), "id", "x", **options)["x"]

    def findings(self, *args, **options):
        return {f.code: f.message.render() for f in self.table(*args, **options).findings}


@pytest.fixture(autouse=True)
def flags():
    """These tests look for remedies as the command line spells them."""
    with spelled_as_flags():
        yield


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)


@pytest.fixture
def refused():
    def check(code, *phrases):
        def names_the_cause(error):
            return error.code == code and all(part in error.message.render() for part in phrases)

        return pytest.raises(KaikiError, check=names_the_cause)

    return check
