"""Things the user should know about a result that is nevertheless given."""

from dataclasses import dataclass

from kaiki.text import Text


@dataclass(frozen=True)
class Finding:
    code: str
    message: Text
