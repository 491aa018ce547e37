"""The one reader of files and of lazy tables: from bodies to typed pieces.

The rows are parsed once, in parts, and kept in a store. Small evidence is then gathered from each
chunk and merged, the rules decide on the whole of it, and each chunk is converted as they say.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from operator import or_
from typing import TypeVar

import polars as pl
from msgspec.structs import replace

from kaiki.blocks import LocalStore, Store
from kaiki.data.description import read_somehow
from kaiki.data.formats.body import Body, Form, ReadAgain, Request
from kaiki.data.formats.header import repeated_names
from kaiki.data.options import ReadOptions
from kaiki.data.pieces import cut, join
from kaiki.data.reader.chunks import Chunk
from kaiki.data.reader.reading import Reading
from kaiki.data.reader.selection import Selection, select_rows
from kaiki.data.table import Pieces, Remarks, Role, Table
from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column, listed
from kaiki.text import Text

R = TypeVar("R")

_STREAMED_SHARE = 16  # of a part: a stream holds many at once, with all their cells as text
_WIDE = 100  # columns, from which a part must be larger to be worth the calls for each


class SplitSource:
    def __init__(
        self,
        bodies: Sequence[Body],
        options: ReadOptions,
        every_row: bool = False,
    ) -> None:
        self._bodies, self._options, self._every_row = bodies, options, every_row
        self.names = list(dict.fromkeys(name for body in bodies for name in body.named))
        self._filtered: Collection[str] = ()
        if options.where is not None:
            from kaiki.data.where import condition_columns

            self._filtered = condition_columns(options.where, self.names).values()
            self._require(self._filtered)

    def read(self, roles: Mapping[str, Role]) -> Table:
        return join(self.read_pieces(roles, LocalStore()))

    def read_pieces(self, roles: Mapping[str, Role], store: Store) -> Pieces:
        found = self._find(roles)
        rows, (readings, findings) = self._settle(
            self._request(found, store), store, partial(self._readings, roles, found)
        )
        return _pieces(rows, readings, findings)

    def examine(self, store: Store) -> tuple[Pieces, Mapping[str, Remarks]]:
        def decide(rows: Selection) -> dict[str, tuple[Reading, Remarks]]:
            usual = rows.columns(roles)

            def read(name: str, role: Role) -> tuple[Reading, list[Finding]]:
                self._require([name] * (role is Role.ANY))
                columns = usual if role is Role.ANY else rows.columns({name: role})
                reading, findings = columns.reading(name)
                return reading, self._repeated([name]) + findings

            return {name: read_somehow(partial(read, name)) for name in self.names}

        roles = dict.fromkeys(self.names, Role.ANY)
        rows, found = self._settle(self._request(roles, store), store, decide)
        pieces = _pieces(rows, {name: reading for name, (reading, _) in found.items()}, [])
        return replace(pieces, findings=tuple(self._shared(rows))), {
            name: remarks for name, (_, remarks) in found.items()
        }

    def stream(
        self, roles: Mapping[str, Role], store: Store | None = None
    ) -> Iterator[tuple[Table, pl.DataFrame]]:
        store, found = store or LocalStore(), self._find(roles)
        keys = list(
            dict.fromkeys(key for body in self._bodies for key in (*body.keys, *body.constants))
        )
        everything = frozenset(keys)
        share = _STREAMED_SHARE if len(keys) < _WIDE else _STREAMED_SHARE // 4
        part_bytes = max(store.part_bytes // share, 1)
        request = self._request(found, store)
        request = request._replace(needed=everything, as_typed=True, part_bytes=part_bytes)
        rows, (readings, findings) = self._settle(
            request, store, partial(self._readings, roles, found)
        )
        shown = set(self.names)
        if nameless := everything - shown:
            shown |= rows.kept.total(partial(_filled, nameless), or_)
        types = {key: _shown_type(rows.context.types.get(key, {})) for key in keys if key in shown}
        first = {"n_excluded": rows.n_excluded, "findings": tuple(findings)}
        for table, typed in rows.kept.map(partial(_with_typed, readings, types)):
            if table.n_rows:
                yield replace(table, **first), typed
                first = {}

    def _find(self, roles: Mapping[str, Role]) -> dict[str, Role]:
        """The roles, under the names that the columns have."""
        found = {find_column(name, self.names): role for name, role in roles.items()}
        self._require(found)
        return found

    def _require(self, names: Collection[str]) -> None:
        for body in self._bodies:
            own = set(body.named)
            if lacking := [name for name in names if name not in own]:
                message = Text(
                    "{file} lacks columns that other files have: {columns}. Give the files the"
                    " same columns, or use only those that all of them have.",
                    file=body.name,
                    columns=listed(lacking),
                )
                raise KaikiError("different_columns", message)

    def _request(self, roles: Mapping[str, Role], store: Store) -> Request:
        verbatim = frozenset(name for name in roles if roles[name] in (Role.GROUP, Role.LABEL))
        keeps_totals = self._options.keep_totals or self._every_row
        finds_totals = not keeps_totals and self._bodies[0].form is not Form.AS_IS
        needed = frozenset({*roles, *self._filtered})
        commas = frozenset.intersection(*(frozenset(b.comma_examples) for b in self._bodies))
        favour_comma = any(body.clues.favour_comma for body in self._bodies)
        return Request(
            needed,
            verbatim,
            modelled=frozenset(roles),
            finds_totals=finds_totals,
            part_bytes=store.part_bytes,
            is_remote=store.is_remote,
            with_commas=commas - verbatim,
            point_in_doubt=favour_comma or self._options.decimal == "comma",
        )

    def _settle(
        self, request: Request, store: Store, decide: Callable[[Selection], R]
    ) -> tuple[Selection, R]:
        """The first rows show which columns are numbers. Rarely, later rows prove them wrong."""
        while True:
            try:
                rows = select_rows(self._bodies, request, store, self._options, self._every_row)
                return rows, decide(rows)
            except ReadAgain as again:
                more = again.names
            rows = None  # type: ignore[assignment]  # its blocks make room for the new ones
            request = request.with_text_of(more)

    def _readings(
        self, roles: Mapping[str, Role], found: Mapping[str, Role], rows: Selection
    ) -> tuple[dict[str, Reading], list[Finding]]:
        columns, readings = rows.columns(found), {}
        findings = self._shared(rows) + self._repeated(found)
        for name in roles:
            readings[name], own = columns.reading(find_column(name, self.names))
            findings += own
        return readings, findings

    def _shared(self, rows: Selection) -> list[Finding]:
        """Of the files' own findings, such as their encoding, each is given once."""
        own = {each.message.render(): each for body in self._bodies for each in body.findings}
        return [*own.values(), *rows.findings]

    def _repeated(self, used: Collection[str]) -> list[Finding]:
        return next(filter(None, (repeated_names(b.names, used) for b in self._bodies)), [])


def _pieces(rows: Selection, readings: Mapping[str, Reading], findings: list[Finding]) -> Pieces:
    tables = rows.kept.consume(partial(_tables, readings, rows.n_kept))
    return Pieces(tables, rows.n_excluded, tuple(findings))


def _table(readings: Mapping[str, Reading], chunk: Chunk) -> Table:
    columns = {name: reading.column(chunk) for name, reading in readings.items()}
    return Table(columns, len(chunk.rows), chunk.place, chunk.indices)


def _tables(readings: Mapping[str, Reading], n_rows: int, chunk: Chunk) -> list[Table]:
    return cut(_table(readings, chunk), n_rows) if chunk.rows.size else []


def _with_typed(
    readings: Mapping[str, Reading], types: Mapping[str, pl.DataType], chunk: Chunk
) -> tuple[Table, pl.DataFrame]:
    typed = {key: chunk.cells(key).cast(dtype) for key, dtype in types.items()}
    return _table(readings, chunk), pl.DataFrame(typed)


def _filled(keys: Collection[str], chunk: Chunk) -> set[str]:
    return {key for key in keys if chunk.cells(key).null_count() < len(chunk.rows)}


def _shown_type(dtypes: Collection[pl.DataType]) -> pl.DataType:
    """One type for all the pieces, which is text if they differ."""
    own = [dtype for dtype in dtypes if dtype != pl.Null]
    return own[0] if len(own) == 1 and not isinstance(own[0], pl.Enum) else pl.String()
