"""Opens the store that the options ask for."""

import re
import sys
import unicodedata
from contextlib import suppress

from kaiki.blocks.base import Store
from kaiki.blocks.local import LocalStore
from kaiki.errors import KaikiError
from kaiki.options.table import StoreOptions
from kaiki.text import Text

_SIZE = re.compile(r"(\d{1,15}(?:\.\d+)?) *(?:([kmgt])(i?)b?|b)")


def open_store(options: StoreOptions, data: object = None) -> Store:
    """Dask's own `data` stays on the cluster that Dask itself would use, if there is one."""
    if (
        options == StoreOptions()
        and hasattr(data, "__dask_graph__")
        and "distributed" in sys.modules
    ):
        with suppress(ValueError):
            options = StoreOptions(client=sys.modules["distributed"].default_client())
    if options.scheduler is None and options.client is None:
        return LocalStore(None if options.memory is None else _bytes(options.memory))
    try:
        from kaiki.blocks.cluster import ClusterStore, connect
    except ModuleNotFoundError as error:
        message = Text("--scheduler needs Dask. Install kaiki with its “dask” extra.")
        raise KaikiError("no_dask", message) from error
    return ClusterStore(options.client or connect(str(options.scheduler)))


def _bytes(memory: str | int) -> int:
    text = f"{memory}B" if isinstance(memory, int) else str(memory)
    if found := _SIZE.fullmatch(unicodedata.normalize("NFKC", text).strip().lower()):
        number, prefix, binary = found.groups()
        size = float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
        if size >= 1:
            return int(size)
    message = Text("--memory takes a size such as 500MB or 2GB, not “{value}”.", value=memory)
    raise KaikiError("bad_option", message)
