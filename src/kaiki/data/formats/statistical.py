"""The files of SPSS, Stata and SAS."""

import io
import re
import struct
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import polars as pl
import pyreadstat

from kaiki.data.cells import label
from kaiki.data.formats.body import ValueLabels
from kaiki.data.formats.columnar import FAILURES, Declared, TypedBody
from kaiki.data.formats.content import Content
from kaiki.data.formats.encoding import Encoding, not_in_encoding
from kaiki.findings import Finding
from kaiki.formula.names import match
from kaiki.text import Text

_SPSS_EPOCH, _EPOCH_1960 = -141_428, -3653  # 1582-10-14 and 1960-01-01, in days since 1970
_DAY = 86_400  # seconds
# Each program's formats: the day on which they are 0, and the seconds in their unit.
_SPSS_DATES = {r"[AEJS]?DATE(TIME)?|(Q|MO|WK)YR|YMDHMS": (_SPSS_EPOCH, 1)}
_SAS_DATES = {
    r"DATETIME|DATEAMPM|MDYAMPM|NLDATM.*|DT.+|(B|E|IS)8601D[NTXZ]": (_EPOCH_1960, 1),
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|JULIAN"
    r"|(B|E|IS)8601DA|NENGO|MINGUO|NLDATE.*|YEAR|MONNAME": (_EPOCH_1960, _DAY),
}
_STATA_DATES = {r"%-?T?D.*": (_EPOCH_1960, _DAY), r"%-?TC.*": (_EPOCH_1960, 0.001)}
_DATES: Mapping[str, Mapping[str, tuple[int, float]]] = {
    "sav": _SPSS_DATES,
    "por": _SPSS_DATES,
    "dta": _STATA_DATES,
    "sas7bdat": _SAS_DATES,
    "xport": _SAS_DATES,
}
_STATA_PERIODS = {"H": 2, "Q": 4, "M": 12, "W": 52}  # in a year
_SECONDS = r"[DM]?TIME|TIMEAMPM|HHMM|MMSS|TOD|(B|E|IS)8601TM"  # times of day, and durations
_SPSS_SEGMENT = 252  # bytes of a long text that take 32 places among the variables


def open_statistical(
    content: Content, kind: str, wanted: Collection[str], given: str | None, raw: Collection[str]
) -> TypedBody:
    """`kind` is the ending of pyreadstat's function. `raw` columns are numbers in any format."""
    is_undeclared = kind == "xport" or (kind == "dta" and _is_old_stata(content))
    # Latin-1 hands over the very bytes, for Python to decode: pyreadstat knows other names.
    settings: dict[str, Any] = {"encoding": "ISO-8859-1"} if given or is_undeclared else {}
    data, read = content.unpacked(), getattr(pyreadstat, f"read_{kind}")
    with content.reading(*FAILURES, pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        file = data if isinstance(data, Path) else io.BytesIO(data)
        frame, about = read(
            file, output_format="polars", disable_datetime_conversion=True, **settings
        )
        labels = about.variable_value_labels
        if kind == "sas7bdat" and (catalogue := _sas_catalogue(data)):
            known = pyreadstat.read_sas7bcat(catalogue, **settings)[1].value_labels
            labels = {name: known.get(key, {}) for name, key in about.variable_to_label.items()}
    labels = {name: {label(k): str(v) for k, v in own.items()} for name, own in labels.items()}
    formats = {
        name: re.sub(r"[\d.]+$", "", (about.original_variable_types[name] or "").upper())
        for name, dtype in frame.schema.items()
        if dtype.is_numeric() and not match(name, raw)
    }
    hours = [name for name, own in formats.items() if re.fullmatch(_SECONDS, own)]
    frame = frame.with_columns(_dated(name, own, kind) for name, own in formats.items())
    frame = frame.with_columns(pl.col(name) / 3600 for name in hours)
    weight = _weight_variable(content, about) if kind == "sav" else None

    findings: list[Finding] = []
    decode: Callable[[str], str] = str
    if settings:
        decode, findings = _decoder(content, given, frame, labels)
        frame = pl.DataFrame([_decoded(column, decode) for column in frame])
    body = TypedBody(
        content, frame.lazy, wanted, {decode(n): Declared(unit="hours") for n in hours}
    )
    body.value_labels = {
        decode(name): {decode(code): decode(word).strip() for code, word in own.items()}
        for name, own in labels.items()
    }
    if weight and not match(decode(weight), wanted):
        message = Text(
            "SPSS weights this file by “{name}”, but here every row counts once. Use --counts"
            " {name} to weight it as SPSS does.",
            name=decode(weight),
        )
        findings.append(Finding("file_weight", message))
    body.findings = findings
    return body


def _is_old_stata(content: Content) -> bool:
    """Before Stata 14, a file did not say what its encoding was."""
    return not re.search(rb"<release>1(1[89]|[2-9])", content.head(64))


def _decoder(
    content: Content, given: str | None, frame: pl.DataFrame, labels: Mapping[str, ValueLabels]
) -> tuple[Callable[[str], str], list[Finding]]:
    words = [*frame.columns, *(word for own in labels.values() for word in own.values())]
    words += [
        word for c in frame if c.dtype == pl.String for word in c.drop_nulls().unique().sort()
    ]
    raw = "\n".join(words).encode("latin-1")
    encoding = Encoding(Content(content.name, raw), given)
    encoding.meet(raw)

    def decode(word: str) -> str:
        try:
            return word.encode("latin-1").decode(encoding.name)
        except UnicodeError:
            raise not_in_encoding(content, encoding.name, Text("in its names or labels")) from None

    return decode, list(encoding.findings())


def _decoded(column: pl.Series, decode: Callable[[str], str]) -> pl.Series:
    if column.dtype == pl.String and (words := column.drop_nulls().unique().to_list()):
        column = column.replace(words, list(map(decode, words)))
    return column.alias(decode(column.name))


def _dated(name: str, shown_as: str, kind: str) -> pl.Expr:
    """The column as dates, if that is how the file shows it."""
    column = pl.col(name)
    if kind == "dta" and (period := re.match(r"%-?T([HQMW])", shown_as)):
        in_year, count = _STATA_PERIODS[period[1]], column.cast(pl.Int32, strict=False)
        year, part = (1960 + count // in_year).clip(1, 9999), count % in_year
        if period[1] == "W":
            return (pl.date(year, 1, 1) + pl.duration(weeks=part)).alias(name)
        return pl.date(year, 1 + part * (12 // in_year), 1).alias(name)
    for pattern, (epoch, seconds) in _DATES[kind].items():
        if re.fullmatch(pattern, shown_as):
            moment = (column.cast(pl.Float64) * seconds + epoch * _DAY) * 1000
            moment = moment.round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))
            return moment if seconds != _DAY and shown_as[-4:] != "DATE" else moment.dt.date()
    return column


def _weight_variable(content: Content, about: Any) -> str | None:
    """pyreadstat does not give it. The header has its place among the 8-byte parts of a row."""
    header = content.head(80)
    order = "<" if header[64] else ">"  # a small number stands there to show the byte order
    (wanted,), place = struct.unpack_from(order + "i", header, 76), 1
    for name, width in about.variable_storage_width.items():
        if place == wanted:
            return str(name)
        segments = (width - 1) // _SPSS_SEGMENT if width > 256 else 0
        place += 32 * segments + -(-(width - segments * _SPSS_SEGMENT) // 8)
    return None


def _sas_catalogue(data: Path | bytes) -> Path | None:
    """SAS keeps value labels in a file of their own."""
    if isinstance(data, bytes):
        return None
    beside = (data.with_suffix(".sas7bcat"), data.with_name("formats.sas7bcat"))
    return next(filter(Path.is_file, beside), None)
