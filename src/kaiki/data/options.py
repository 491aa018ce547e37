"""What the user may say about how their data are read."""

from collections.abc import Collection

from msgspec.structs import asdict

from kaiki.errors import KaikiError
from kaiki.options import Setting
from kaiki.options.table import InputOptions
from kaiki.text import Text

_FOR_ANY_SOURCE = ("where", "missing", "keep_codes", "fill", "merge", "decimal", "date_order")


class ReadOptions(InputOptions, frozen=True):
    """The table's input options, with what the reader asks of them."""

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
                    option=Setting(name),
                    source=source,
                )
                raise KaikiError("bad_option", message)
