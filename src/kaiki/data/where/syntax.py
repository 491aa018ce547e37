"""The comparisons in a condition, and the logic that joins them.

What is compared is a name, a literal, or any other expression of polars' SQL. Comparisons are taken
apart here because SQL would compare a date or a number with a quoted literal as text.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from kaiki.errors import KaikiError
from kaiki.findings import Finding
from kaiki.formula.names import find_column
from kaiki.text import Text

MAX_CONDITION = 10_000  # characters
_MOST_NESTED = 50
_TOKEN = re.compile(
    r"""\s*(?:
    '(?P<text>(?:[^']|'')*+)' | [‘’＇](?P<typed_text>[^‘’＇]*)[’＇]
    | `(?P<name>(?:[^`]|``)*+)` | "(?P<quoted_name>(?:[^"]|"")*+)"
    | (?P<value>\d{4}[-/－／]\d\d?[-/－／]\d\d? | \d+年\d\d?月\d\d?日 | \d+[:：]\d\d
        | (?:\d+[.．]?\d*|\.\d+)(?:[eE][-+]?\d+)?(?:[%％](?!\s*[\d(]))?)(?!\w)
    | (?P<word>\w+)
    | (?P<sign>[<>!=＜＞！＝][=＝]|<>|＜＞|--|/\*|::|\|\||&&|!?~\*?|\S))""",
    re.VERBOSE,
)
_SIGNS = {"≧": ">=", "≥": ">=", "≦": "<=", "≤": "<=", "≠": "!=", "<>": "!=", "==": "="}
_SIGNS |= {"−": "-", "&": "and", "&&": "and", "|": "or"}
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
_ON_TEXT = re.compile(
    r"i?like|rlike|regexp(_like)?|!?~\*?|\|\||lower|upper|(char_|octet_)?length|left|right"
    r"|substr(ing)?|(starts|ends)_with|[lr]?trim|replace|concat(_ws)?|strpos|position|split_part"
)
_KEYWORDS = re.compile(
    r"and|or|not|in|is|null|between|true|false|i?like|rlike|regexp|case|when|then|else|end|from|as"
    r"|for|distinct|over|escape|current_date"
)
# A subquery could read other files, even while it is parsed.
_SUBQUERY = re.compile(r"--|/\*|\(\s*(select|from|with)\b|\bread_(csv|ipc|json|parquet)")


class Token(NamedTuple):
    kind: Literal["text", "value", "name", "sql"]  # quoted; a number or date; a column; the rest
    text: str


Operand = tuple[Token, ...]


class Relation(NamedTuple):
    left: Operand
    sign: str
    right: Operand


class Predicate(NamedTuple):
    kind: Literal["true", "null"]
    operand: Operand


class Logic(NamedTuple):
    kind: Literal["and", "or", "not"]
    parts: tuple[Node, ...]


Node = Relation | Predicate | Logic


class Condition(NamedTuple):
    text: str
    root: Node
    columns: list[str]
    as_typed: set[str]  # of these, the columns whose very spelling may matter
    in_order: set[str]  # and those that are compared by size

    def report(self, n_kept: int, n_rows: int) -> Finding:
        if not n_kept:
            message = Text("No row meets the condition {where}.", where=self.text)
            raise KaikiError("no_rows", message)
        message = Text(
            "The condition {where} keeps {kept:,} of {rows:,} rows.",
            where=self.text,
            kept=n_kept,
            rows=n_rows,
        )
        return Finding("filter", message)


def parse_condition(text: str, names: Collection[str]) -> Condition:
    if len(text) > MAX_CONDITION:
        message = Text("--where is longer than {limit} characters.", limit=MAX_CONDITION)
        raise KaikiError("too_large", message)
    tokens = _tokens(text)
    if _SUBQUERY.search(" ".join(each.text.lower() for each in tokens if each.kind != "text")):
        message = Text("--where takes a condition on the columns, such as age >= 20, not a query.")
        raise KaikiError("bad_where", message)
    tokens = [Token("name", find_column(t.text, names)) if t.kind == "name" else t for t in tokens]
    root = _Parser(text, tokens).whole()
    named = [(t.text, sign, own) for sign, own in _leaves(root) for t in own if t.kind == "name"]
    return Condition(
        text,
        root,
        list(dict.fromkeys(name for name, _, _ in named)),
        {name for name, sign, own in named if _is_as_typed(sign, own)},
        {name for name, sign, _ in named if sign.startswith(("<", ">"))},
    )


def unusable(condition: str, reason: Text | str) -> KaikiError:
    message = Text(
        "The condition {where} cannot be used ({reason}). Write it in SQL, with text in single"
        " quotes and unusual column names in backticks: age >= 20 and `blood type` != 'AB'.",
        where=condition,
        reason=reason,
    )
    return KaikiError("bad_where", message)


def works_on_text(operand: Operand) -> bool:
    """Whether an expression wants the cells as they were typed, as `id like '00%'` does."""
    words = [token.text for token in operand if token.kind == "sql"]
    has_text = any(token.kind == "text" for token in operand)
    is_default = has_text and bool({"coalesce", "ifnull", "nullif"} & set(words))
    return is_default or any(map(_ON_TEXT.fullmatch, words))


def is_long(token: Token) -> bool:
    """Whether it is a whole number that a float cannot tell from its neighbours."""
    return re.fullmatch(r"-?[0-9]{16,38}", token.text) is not None


def _leaves(node: Node) -> Iterator[tuple[str, Operand]]:
    """The sign, if any, and the tokens of each comparison or test."""
    if isinstance(node, Logic):
        for part in node.parts:
            yield from _leaves(part)
    else:
        yield (
            ("", node.operand)
            if isinstance(node, Predicate)
            else (node.sign, node.left + node.right)
        )


def _is_as_typed(sign: str, tokens: Operand) -> bool:
    is_match = sign in ("=", "!=") and any(token.kind == "text" for token in tokens)
    return is_match or works_on_text(tokens) or any(map(is_long, tokens))


def _tokens(text: str) -> list[Token]:
    found = [(str(each.lastgroup), each[str(each.lastgroup)]) for each in _TOKEN.finditer(text)]
    plain = [unicodedata.normalize("NFKC", typed).lower() for _, typed in found]
    tokens = []
    for at, (kind, typed) in enumerate(found):
        before, after = "".join(plain[at - 1 : at]), "".join(plain[at + 1 : at + 2])
        if kind.endswith("text"):
            tokens.append(Token("text", typed.replace("''", "'")))
        elif kind.endswith("name"):
            mark = "`" if kind == "name" else '"'
            tokens.append(Token("name", typed.replace(mark * 2, mark)))
        elif kind == "value":
            tokens.append(Token("value", plain[at]))
        else:
            # As in f(x), extract(month from x), cast(x as int) and date '2024-04-01'.
            is_sql = kind == "sign" or after in ("(", "from") or before in ("as", "::")
            is_sql |= any(other.endswith("text") for other, _ in found[at + 1 : at + 2])
            is_sql |= _KEYWORDS.fullmatch(plain[at]) is not None
            sql = Token("sql", _SIGNS.get(plain[at], plain[at]))
            tokens.append(sql if is_sql else Token("name", typed))
    return tokens


class _Parser:
    """Recursive descent, from the loosest word to the tightest: or, and, not, a comparison."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self._text, self._tokens, self._at = text, tokens, 0
        self._words = [token.text if token.kind == "sql" else "" for token in tokens] + ["\n"] * 3
        steps = ((word in ("(", "case")) - (word in (")", "end")) for word in self._words)
        self._depths = list(accumulate(steps))  # after each token
        if max(self._depths) > _MOST_NESTED:
            raise unusable(text, Text("it has too many brackets"))

    def whole(self) -> Node:
        node = self._joined("or")
        self._expect("\n")
        return node

    def _take(self, *words: str) -> bool:
        if is_next := self._words[self._at : self._at + len(words)] == list(words):
            self._at += len(words)
        return is_next

    def _expect(self, word: str) -> None:
        if not self._take(word):
            raise self._unexpected()

    def _unexpected(self) -> KaikiError:
        if self._at >= len(self._tokens):
            return unusable(self._text, Text("it ends too early"))
        reason = Text("“{word}” is out of place", word=self._tokens[self._at].text)
        return unusable(self._text, reason)

    def _joined(self, word: Literal["and", "or"]) -> Node:
        parts: list[Node] = []
        while not parts or self._take(word):
            parts.append(self._joined("and") if word == "or" else self._negated())
        return Logic(word, tuple(parts)) if len(parts) > 1 else parts[0]

    def _negated(self) -> Node:
        is_negated = False
        while self._take("not"):
            is_negated = not is_negated
        return _negate(self._predicate(), is_negated)

    def _predicate(self) -> Node:
        if self._words[self._at] == "(" and self._is_group():
            self._at += 1
            node = self._joined("or")
            self._expect(")")
            return node
        left = self._operand()
        if self._take("is"):
            is_negated = self._take("not")
            self._expect("null")
            return _negate(Predicate("null", left), is_negated)
        is_negated, parts = self._take("not"), []
        if self._take("between"):
            parts.append(Relation(left, ">=", self._operand()))
            self._expect("and")
            parts.append(Relation(left, "<=", self._operand()))
        elif self._take("in", "("):
            while not parts or self._take(","):
                parts.append(Relation(left, "=", self._operand()))
            self._expect(")")
            return _negate(Logic("or", tuple(parts)), is_negated)
        else:  # 20 < age < 50 is two comparisons
            while not is_negated and (sign := self._words[self._at]) in _COMPARISONS:
                self._at += 1
                parts.append(Relation(left, sign, left := self._operand()))
            if is_negated or (len(parts) > 1 and len({part.sign[0] for part in parts}) > 1):
                raise unusable(self._text, Text("join its comparisons with “and”"))
        return _negate(Logic("and", tuple(parts)), is_negated) if parts else Predicate("true", left)

    def _is_group(self) -> bool:
        """Whether a bracket holds a whole condition, and not the start of (a + b) / 2 > c."""
        outside = self._depths[self._at] - 1
        if outside not in self._depths[self._at :]:
            return True
        return self._words[self._depths.index(outside, self._at) + 1] in ("and", "or", ")", "\n")

    def _operand(self) -> Operand:
        start, words = self._at, self._words
        depth = self._depths[start - 1] if start else 0
        while self._at < len(self._tokens) and self._depths[self._at] >= depth:
            word, following = words[self._at], words[self._at + 1 : self._at + 3]
            is_end = word in ("and", "or", ",", "in", "between", *_COMPARISONS)
            is_end |= word == "not" and following[0] in ("in", "between")
            is_end |= word == "is" and "null" in following
            if is_end and self._depths[self._at] == depth:
                break
            self._at += 1
        if not (tokens := tuple(self._tokens[start : self._at])):
            raise self._unexpected()
        if words[start] == "(" and len(tokens) == 3:
            tokens = tokens[1:2]
        if len(tokens) == 2 and words[start] in ("-", "+") and tokens[1].kind == "value":
            return (Token("value", words[start].strip("+") + tokens[1].text),)
        if len(tokens) == 2 and words[start] in ("date", "timestamp"):
            return (Token("value", tokens[1].text),)
        return tokens


def _negate(node: Node, is_negated: bool) -> Node:
    return Logic("not", (node,)) if is_negated else node
