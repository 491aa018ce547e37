"""A page on the user's own machine that does the whole job with no formula and no code."""

from kaiki.web.server import serve

__all__ = ["serve"]
