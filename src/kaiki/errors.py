"""The one exception that kaiki raises for input it cannot use."""

from kaiki.text import Text, default_language


class KaikiError(Exception):
    """A refusal: a stable `code`, and a `message` with the cause, the place and the remedy."""

    def __init__(self, code: str, message: Text) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message.render(default_language())
