"""Small data sets to try kaiki on. The README beside them says where each comes from."""

from importlib.metadata import distribution
from pathlib import Path

from kaiki.options import check_choice

TO_FIT = ("height_weight", "drinks", "birthwt")
NAMES = (*TO_FIT, "customers", "members")


def path(name: str) -> Path:
    check_choice("example", name, NAMES)
    return Path(str(distribution("kaiki").locate_file(f"kaiki/example_data/{name}.csv")))
