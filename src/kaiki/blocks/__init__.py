"""Where blocks of rows are held (in memory, on disk, on Dask workers), and how they are mapped."""

from kaiki.blocks.base import Blocks, Store
from kaiki.blocks.local import LocalStore, in_memory
from kaiki.blocks.options import open_store
from kaiki.blocks.threads import one_blas_thread
from kaiki.options.table import StoreOptions

__all__ = [
    "Blocks",
    "LocalStore",
    "Store",
    "StoreOptions",
    "in_memory",
    "one_blas_thread",
    "open_store",
]
