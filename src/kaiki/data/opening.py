"""Choosing the reader for a path or a table."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from kaiki.data.options import ReadOptions
from kaiki.data.table import Labels, Numbers, Role, Source, Table, number_label
from kaiki.errors import KaikiError
from kaiki.text import Text


class _First:
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.names = frame.columns

    def read(self, roles: Any) -> Table:
        import polars as pl

        columns: Any = {}
        for name, role in roles.items():
            cells = self.frame[name]
            if cells.dtype.is_numeric() and role is not Role.LABEL:
                columns[name] = Numbers(cells.cast(pl.Float64).to_numpy())
                continue
            words = [
                None if v is None else number_label(v) if isinstance(v, float) else str(v).strip()
                for v in cells
            ]
            index = {w: i for i, w in enumerate(dict.fromkeys(filter(None, words)))}
            codes = np.array([index.get(w or "", -1) for w in words], np.int32)
            columns[name] = Labels(codes, tuple(index))
        return Table(columns, self.frame.height, lambda i: Text("row {number}", number=i + 1))

    def as_typed(self) -> Any:
        return self.frame


def open_source(
    data: Any,
    wanted: Collection[str] = (),
    options: ReadOptions = ReadOptions(),  # noqa: B008
    *,
    every_row: bool = False,
) -> Source:
    import polars as pl

    if not isinstance(data, str | os.PathLike):
        if isinstance(data, dict):
            data = {k: np.atleast_1d(v).tolist() for k, v in data.items()}
        return _First(pl.DataFrame(data, strict=False))
    if not Path(data).is_file():
        raise KaikiError("no_file", Text("There is no file named {path}.", path=data))
    if Path(data).suffix == ".parquet":
        return _First(pl.read_parquet(Path(data)))
    return _First(pl.read_csv(Path(data), infer_schema_length=None, null_values="NA"))
