"""Settings for a process that is kaiki's own. The Python interface changes none of them."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec


def set_up() -> None:
    # Importing is most of a small job. It need not start BLAS threads, which analyses never use,
    # nor search the libraries for garbage, then or at exit.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # polars would keep the memory of the parsed columns for a second after they are encoded.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")
    # An orderly exit removes the temporary files.
    for each in signal.Signals:
        if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
            signal.signal(each, lambda number, _: sys.exit(128 + number))


def load_libraries() -> None:
    # polars installs a handler of its own, under which a wait for standard input never ends.
    handler = signal.getsignal(signal.SIGINT)
    import_module("polars")
    signal.signal(signal.SIGINT, handler)
    # SciPy copies every name in NumPy, and so would load these, in a tenth of a small job's time.
    for name in ("f2py", "testing"):
        _postpone("numpy", name)


def _postpone(package: str, name: str) -> None:
    """The module loads when something in it is first used."""
    full = f"{package}.{name}"
    if full not in sys.modules and (spec := find_spec(full)) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        sys.modules[full] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
        setattr(sys.modules[package], name, module)
