import pytest

from kaiki.data import pieces
from kaiki.design import encoding


@pytest.fixture
def split(monkeypatch):
    """A function that makes later fits hold their rows in blocks of about the given size."""

    def into_blocks_of(rows):
        monkeypatch.setattr(pieces, "MIN_PIECE_ROWS", 2 * rows)
        monkeypatch.setattr(pieces, "MAX_PIECE_ROWS", 2 * rows)
        monkeypatch.setattr(encoding, "block_rows", lambda *_: rows)

    return into_blocks_of
