"""The one exception that kaiki raises for input it cannot use."""

from kaiki.text import Language, Text, default_language


class KaikiError(Exception):
    """A refusal: a stable `code`, and a `message` with the cause, the place and the remedy."""

    def __init__(self, code: str, message: Text) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.lang: Language | None = None  # that the caller asked for

    def __str__(self) -> str:
        return self.message.render(self.lang or default_language())
