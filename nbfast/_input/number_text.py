"""The grammar of numbers that a file reader left as text, such as "$1,200.50", "8.9 %", "(35)" and "1.200,5".

Some texts are two different numbers: "1,234" is 1234 where the decimal mark is a point, and 1.234 where it is a comma.
So a text is read both ways, and the rest of its column says which mark is in use.
"""

import math
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

DecimalMark: TypeAlias = Literal[".", ","]

LONGEST_NUMBER = 400  # characters
MANY_GROUPED_NUMBERS = 20
# How files say that a number is missing, in lower case.
MISSING_MARKERS = frozenset(
    ["?", "??", ".", "..", "-", "--", "---", "\u2013", "\u2014", "\\n", "na", "n/a", "n.a.", "<na>", "nan"]
) | {"null", "(null)", "nil", "none", "missing", "unknown", "#n/a", "#div/0!", "#value!", "#num!", "#null!", "#ref!"}

_CURRENCY = (
    "[A-Z]{0,2}[$\u00a2-\u00a5\u058f\u060b\u09f3\u0e3f\u17db\u20a0-\u20c0\ufdfc\uffe0\uffe1\uffe5\uffe6元円원]"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|zł|Kč|kr\.?|Ft|Rs\.?|Rp"
)
SYMBOL = re.compile(f"{_CURRENCY}|%")
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # to ASCII
# Where these come first, money is written with a decimal point. Brazil's R$ is not among them.
POINT_CURRENCY = re.compile("(?<!R)[$£¥₹]")
ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY})\s*-|-\s*(?:{_CURRENCY})")
DIGITS = re.compile(r"[.,]?\d(?:.*\d)?")
SIGNS = {"0": 1, "+0": 1, "-0": -1, "\u22120": -1, "0-": -1, "(0)": -1}  # with 0 in place of the digits


def _digits_pattern(decimal_mark: str, group_mark: str) -> re.Pattern[str]:
    """Match digits in groups of three, or of two and then three as in India, with any fraction and exponent."""
    separator = rf"[{group_mark}'\u2019\s]"
    grouped = rf"(?!0)\d{{1,3}}(?:{separator}\d{{3}})+"
    if group_mark == ",":
        grouped += r"|(?!0)\d\d?(?:,\d\d)+,\d{3}"
    return re.compile(rf"({grouped}|\d*)(?:{re.escape(decimal_mark)}(\d+))?([eE][-+]?\d+)?")


WITH_POINT, WITH_COMMA = _digits_pattern(".", ","), _digits_pattern(",", ".")


class TypedNumber(NamedTuple):
    """The number that a text is under each decimal mark. None where it is no number under that mark."""

    with_point: float | None
    with_comma: float | None
    has_symbol: bool = False  # a currency or a per cent sign
    is_ambiguous: bool = False  # so that it needs its column's mark. "1.234" does not: by default a point is decimal

    @property
    def has_two_readings(self) -> bool:
        """Whether the text is a different number under each mark."""
        return self.mark is None and self.with_point != self.with_comma

    @property
    def mark(self) -> DecimalMark | None:
        """The decimal mark that this text proves, by being a number under no other."""
        return "." if self.with_comma is None else "," if self.with_point is None else None


def read_number(text: str) -> TypedNumber | None:
    """Read a stripped text both ways. Return None if it is no number. Symbols are dropped, so "8.9%" is 8.9."""
    if len(text) > LONGEST_NUMBER:
        return None
    text = text if text.isascii() else text.translate(FULL_WIDTH)
    if "_" in text:
        return None
    try:
        plain = float(text)
    except ValueError:
        return _read_decorated(text)
    if "." not in text:
        return TypedNumber(plain, plain) if plain == plain else None
    may_be_grouped = text[-4:-3] == "." and text[-3:].isdecimal()
    return _read_decorated(text) if may_be_grouped else TypedNumber(plain, None)


def plain_decimals(values: Sequence[object]) -> list[float] | None:
    """Return the numbers, if each unwrapped value is a gap or text that `float` reads. That proves no decimal comma."""
    numbers = []
    for value in values:
        if value is None:
            numbers.append(math.nan)
            continue
        if not isinstance(value, str) or "_" in value or len(value) > LONGEST_NUMBER:
            return None
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if number != number and not is_missing_marker(value):
            return None
        numbers.append(number)
    return numbers


def _read_decorated(text: str) -> TypedNumber | None:
    """Read a number that may have a symbol, a sign in any of its forms, and grouped digits."""
    digits = DIGITS.search(text)
    if digits is None:
        return TypedNumber(0.0, 0.0, True) if ACCOUNTING_ZERO.fullmatch(text) else None
    before = text[: digits.start()]
    after = text[digits.end() :]
    frame, symbols = SYMBOL.subn("", f"{before}0{after}", count=1)
    sign = SIGNS.get("".join(frame.split()))
    if sign is None:
        return None
    with_point, with_comma = (_value(pattern.fullmatch(digits[0]), sign) for pattern in (WITH_POINT, WITH_COMMA))
    if with_point is None and with_comma is None:
        return None
    if with_point is None or with_comma is None or with_point == with_comma:
        return TypedNumber(with_point, with_comma, symbols > 0)
    has_comma = "," in digits[0]
    if POINT_CURRENCY.search(before):
        return TypedNumber(with_point, None if has_comma else with_comma, True)
    is_money = symbols > 0 and "%" not in text  # "1.234 €" is rarely a little over one euro
    return TypedNumber(with_point, with_comma, symbols > 0, has_comma or is_money)


def _value(match: re.Match[str] | None, sign: int) -> float | None:
    """Return the number whose digits a pattern has matched, or None if it has not."""
    if match is None:
        return None
    whole, fraction, exponent = match.groups("")
    return sign * float(f"{''.join(filter(str.isdecimal, whole))}.{fraction}0{exponent}")


def is_missing_marker(text: str) -> bool:
    """Return whether a stripped text is one of the ways to leave a number out, such as "?" or "NA"."""
    return len(text) < 9 and text.lower() in MISSING_MARKERS


def proven_marks(numbers: Sequence[TypedNumber]) -> set[DecimalMark]:
    """Return the decimal marks that a column's distinct numbers show to be in use: none, one, or both."""
    marks = {mark for number in numbers if (mark := number.mark) is not None}
    grouped = [number for number in numbers if number.is_ambiguous]
    if marks or not looks_grouped(grouped, numbers):
        return marks
    return {"." if abs(number.with_point or 0) > abs(number.with_comma or 0) else "," for number in grouped}


def looks_grouped(doubtful: Sequence[TypedNumber], numbers: Sequence[TypedNumber]) -> bool:
    """Return whether the mark in some doubtful numbers groups thousands, as in the column "950", "1,234", "12,500".

    A format with three decimals would have written "950,000". One that drops final zeros would have written "12,5",
    and among many numbers would have had some to drop.
    """
    whole = [
        abs(number.with_point) for number in numbers if number.with_point and number.with_point == number.with_comma
    ]
    thousands = [max(abs(number.with_point or 0), abs(number.with_comma or 0)) for number in doubtful]
    has_final_zero = any(value % 10 == 0 for value in thousands)
    return bool(whole) and max(whole) < 1000 and (has_final_zero or len(thousands) >= MANY_GROUPED_NUMBERS)


# Also what is meant as a number though the grammar refuses it: a bound such as "<5", or a number with a unit.
LOOKS_NUMERIC = re.compile(
    r"[<>≤≥~]? ?[-+\u2212]?((\d+|\d{1,3}([.,'\u2019\s]\d{3})+)([.,]\d*)?|[.,]\d+)"
    r"(\s[^\d\s]{1,6}|[kcm]?[gmls]|lbs?|[kKMG]B?|°[CF]?)?"
)


def looks_numeric(text: str) -> bool:
    """Return whether a stripped text is a number, or is plainly meant as one."""
    return read_number(text) is not None or (len(text) < 40 and LOOKS_NUMERIC.fullmatch(text) is not None)
