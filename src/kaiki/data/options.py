"""What the user may say about how their data are read."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from kaiki.errors import KaikiError
from kaiki.options import check_choice, flag
from kaiki.text import Text

_CHOICES = {
    "case": ("merge", "keep"),
    "decimal": ("point", "comma"),
    "date_order": ("dmy", "mdy", "ymd"),
}
_FOR_ANY_SOURCE = ("where", "missing", "keep_codes", "fill", "merge", "decimal", "date_order")


class ReadOptions(Struct, frozen=True):
    sheet: str | int | None = None  # a name, or a position counted from 1
    encoding: str | None = None
    header_row: int | None = None  # the line or sheet row, counted from 1
    where: str | None = None
    case: Literal["merge", "keep"] | None = None
    keep_totals: bool = False
    keep_na: bool = False  # NA and #N/A are levels of a text column
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    missing: Mapping[str, Sequence[str]] | None = None  # by column; under "" for every column
    keep_codes: bool = False  # a value that looks like a code for missing is a measurement
    fill: Mapping[str, str] | None = None  # what a blank cell stands for
    merge: Mapping[str, Sequence[Sequence[str]]] | None = None  # groups of levels

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            check_choice(name.replace("_", "-"), getattr(self, name), choices)
        if self.header_row is not None and (
            not isinstance(self.header_row, int) or self.header_row < 1
        ):
            message = Text(
                "--header-row counts lines from 1, so it cannot be “{value}”.",
                value=self.header_row,
            )
            raise KaikiError("bad_option", message)

    @property
    def columns(self) -> list[str]:
        """Those that --missing, --fill and --merge name."""
        groups = (self.missing, self.fill, self.merge)
        return [name for group in groups for name in group or () if name]

    def allow_only(self, usable: Collection[str], source: Text | str) -> None:
        """Refuse an option that would have no effect on this source."""
        usable = {*usable, *_FOR_ANY_SOURCE}
        for name, value in asdict(self).items():
            if value is not None and value is not False and name not in usable:
                message = Text(
                    "{option} does not apply to {source}. Leave it out.",
                    option=flag(name),
                    source=source,
                )
                raise KaikiError("bad_option", message)
