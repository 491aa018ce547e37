"""Settings for a process that is kaiki's own. The Python interface changes none of them."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module


def set_up() -> None:
    # Importing is most of a small job. It need not start BLAS threads, which analyses never use,
    # nor search the libraries for garbage, then or at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # a small fit makes about 140,000 objects, most of them on import
    atexit.register(gc.freeze)
    # polars would keep the memory of the parsed columns for a second after they are encoded.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")
    # An orderly exit removes the temporary files.
    for each in signal.Signals:
        if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
            signal.signal(each, lambda number, _: sys.exit(128 + number))


def load_polars() -> None:
    # polars installs a handler of its own, under which a wait for standard input never ends.
    handler = signal.getsignal(signal.SIGINT)
    import_module("polars")
    signal.signal(signal.SIGINT, handler)
