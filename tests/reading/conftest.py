import numpy as np
import pytest

from kaiki.data import Numbers, ReadOptions, Role, open_source
from kaiki.errors import KaikiError


class Reader:
    """Reads files that it saves in a scratch folder, and shows columns as plain lists."""

    def __init__(self, folder):
        self.folder = folder

    def save(self, content, name="data.csv"):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def source(self, data, *wanted, every_row=False, **options):
        data = self.save(data) if isinstance(data, str | bytes) else data
        return open_source(data, wanted, ReadOptions(**options), every_row=every_row)

    def table(self, data, *names, role=Role.ANY, **options):
        source = self.source(data, *names, **options)
        return source.read(dict.fromkeys(names or source.names, role))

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
