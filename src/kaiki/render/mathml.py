"""Lines of working as MathML, which browsers set without any script."""

import unicodedata
from collections.abc import Sequence
from html import escape

from kaiki.document import Identifier, Math, Operand, Symbol
from kaiki.render.notation import Binding, Piece, PlainNotation
from kaiki.render.words import show
from kaiki.text import Language

# Browsers do not wrap a formula, so it is cut into several between its outermost terms.
_BREAK = "\n"
# A maths font's own bar is so fine that it can vanish on a screen, so the stylesheet draws one.
_ACCENTS = {"\u0304": '<mspace class="bar"/>', "\u0302": '<mo stretchy="false">^</mo>'}
_SIGNS = {"-": "−", "*": "×"}


def mathml_steps(line: Math, lang: Language) -> list[list[str]]:
    """For each step of the line, the `<math>` elements between which it may be wrapped."""
    first, *rest = _MathML.steps(line, lang)
    signed = (step if step.startswith("<mo>&lt;") else _infix("=") + step for step in rest)
    return [
        [f'<math displaystyle="true">{part}</math>' for part in step.split(_BREAK)]
        for step in [first, *signed]
    ]


class _MathML(PlainNotation):
    def fraction(self, top: Operand, bottom: Operand) -> Piece:
        parts = _row(self.write(top)[0]) + _row(self.write(bottom)[0])
        return f"<mfrac>{parts}</mfrac>", Binding.POWER

    def power(self, base: Operand, exponent: Operand) -> str:
        return f"<msup>{_row(self.inner(base, Binding.ATOM))}{_row(self.write(exponent)[0])}</msup>"

    def symbol(self, symbol: Symbol) -> str:
        name = show(symbol.name, self.lang)
        base = (
            f"<mtext>{escape(name)}</mtext>" if isinstance(symbol, Identifier) else _letters(name)
        )
        if symbol.sub is None:
            return base
        return f"<msub>{base}{_letters(show(symbol.sub, self.lang))}</msub>"

    def number(self, text: str) -> str:
        if text.startswith("< "):
            return "<mo>&lt;</mo>" + self.number(text[2:])
        mantissa, _, exponent = text.partition("e")
        digits = f"<mn>{escape(mantissa)}</mn>"
        if not exponent:
            return digits
        power = str(int(exponent)).replace("-", "−")
        return _row(f"{digits}<mo>×</mo><msup><mn>10</mn><mn>{power}</mn></msup>")

    def sign(self, sign: str) -> str:
        if sign == "Σ":
            return '<mo largeop="false">∑</mo>'
        return '<mo lspace="0" rspace="0">−</mo>'

    def infix(self, operator: str) -> str:
        return _BREAK * (operator != "*") + _infix(_SIGNS.get(operator, operator))

    def brackets(self, text: str) -> str:
        return _fence("(", text, ")")

    def call(self, function: str, arguments: Sequence[str]) -> str:
        inside = "<mo>,</mo>".join(arguments)
        if function == "sqrt":
            return f"<msqrt>{_row(inside)}</msqrt>"
        if function == "abs":
            return _fence("|", inside, "|")
        return _row(_letters(function) + self.brackets(inside))


def _letters(name: str) -> str:
    """Browsers set a lone letter in italics, where a combining bar or hat would be misplaced."""
    parts = unicodedata.normalize("NFD", name)
    letter, accent = parts[:1], parts[1:]
    if accent in _ACCENTS:
        return f'<mover accent="true"><mi>{escape(letter)}</mi>{_ACCENTS[accent]}</mover>'
    return f"<mi>{escape(name)}</mi>"


def _infix(operator: str) -> str:
    return f'<mo form="infix">{operator}</mo>'


def _fence(left: str, inside: str, right: str) -> str:
    stretchy = "true" if "<mfrac>" in inside else "false"
    mark = f'<mo stretchy="{stretchy}" lspace="0" rspace="0">{{}}</mo>'
    return _row(mark.format(left) + inside + mark.format(right))


def _row(inside: str) -> str:
    return f"<mrow>{inside.replace(_BREAK, '')}</mrow>"
