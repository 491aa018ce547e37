"""Counting the fields in each row of a text, which polars cannot do."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kaiki.data.formats.grid import NO_ROWS
from kaiki.data.table import Rows

_FEED, _RETURN, _QUOTE = b'\n\r"'
_SLICE = 2**18  # bytes that are compared at once, so that the result stays in cache

Bits = NDArray[np.uint64]
"""A bit for each byte of a text."""


class Lines(NamedTuple):
    """Text whose quoting and line ends are as RFC 4180 has them. It starts with a line end."""

    text: bytes
    separator: str
    n_fields: Rows  # in each row
    breaks: Rows  # a row, for each line break in its cells
    edges: tuple[Bits, ...]  # between the fields: separators, line feeds and returns

    @property
    def n_empty(self) -> int:
        """The fields with nothing in them."""
        before = self.edges[0] | self.edges[1]
        return int(np.bitwise_count(before & _next(before | self.edges[2])).sum())


def measure(text: bytes, separator: str) -> Lines | None:
    """None if a line ends in a lone return, or a quotation mark stands inside a cell."""
    codes = np.frombuffer(text, np.uint8)
    separators, feeds = _bits(codes, ord(separator)), _bits(codes, _FEED)
    has_returns = b"\r" in text
    returns = _bits(codes, _RETURN) if has_returns else np.zeros(len(feeds), np.uint64)
    if has_returns and (returns & ~_next(feeds)).any():
        return None
    inner = NO_ROWS
    if b'"' in text:
        inside = _inside(quotes := _bits(codes, _QUOTE))
        edges = separators | feeds | returns | quotes
        is_loose = (_next(quotes & inside) & ~edges) | (quotes & ~inside & ~_next(edges))
        if inside[-1] or (is_loose | (returns & inside)).any():
            return None
        inner = _places(feeds & inside)
        separators, feeds = separators & ~inside, feeds & ~inside
    word, bit = np.divmod(ends := _places(feeds), 64)
    later = np.bitwise_count(separators[word] >> bit.astype(np.uint64))
    before = np.bitwise_count(separators).cumsum(dtype=np.int32)[word] - later
    n_fields, breaks = np.diff(before).astype(np.intp) + 1, ends.searchsorted(inner) - 1
    return Lines(text, separator, n_fields, breaks, (separators, feeds, returns))


def count(text: bytes, byte: int) -> int:
    return int(np.bitwise_count(_bits(np.frombuffer(text, np.uint8), byte)).sum())


def _bits(codes: NDArray[np.uint8], byte: int) -> Bits:
    """Where the byte stands, with a spare word at the end."""
    packed = np.zeros((len(codes) // 64 + 2) * 8, np.uint8)
    for start in range(0, len(codes), _SLICE):
        own = np.packbits(codes[start : start + _SLICE] == byte, bitorder="little")
        packed[start // 8 : start // 8 + len(own)] = own
    return packed.view("<u8")


def _next(bits: Bits) -> Bits:
    """For each byte, the bit of the byte after it."""
    shifted = bits >> 1
    shifted[:-1] |= bits[1:] << 63
    return np.asarray(shifted, np.uint64)


def _inside(quotes: Bits) -> Bits:
    """From each opening quotation mark up to the closing one: the parity of the marks so far."""
    inside = quotes.copy()
    for step in (1, 2, 4, 8, 16, 32):
        inside ^= inside << step
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)  # all ones after an odd count
    return inside


def _places(bits: Bits) -> Rows:
    words = np.flatnonzero(bits != 0)
    own = np.flatnonzero(np.unpackbits(bits[words].view(np.uint8), bitorder="little").view(bool))
    return np.asarray(words[own >> 6] * 64 + (own & 63))
