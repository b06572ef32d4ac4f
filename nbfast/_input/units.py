"""Numbers that come with a unit, such as "74 bhp". Times count as such numbers too."""

import re
from collections.abc import Sequence

from .._util.types import Unchecked
from .date_text import MONTH_NUMBERS
from .number_text import SYMBOL, is_missing_marker, read_number
from .times import CLOCK, TIME_UNITS, seconds_in, seconds_of, unit_of_times

LONGEST_AMOUNT = 60  # characters
FACTOR = re.compile(r"(k|mm?|b|bn|mn|mio|mrd|thousand|[mb]illion|lakh|cr|crore)s?(?![^\W_]|/[hs]\b)", re.IGNORECASE)
CASE_MATTERS = re.compile("m[A-KM-Z]|[KMGT]b")  # milli is not mega, and bits are not bytes
LACKS_FACTOR = "a bare number"  # stands for one where the unit is a factor, so that it is refused

LETTER = re.compile(r"[^\W\d_]")
AMOUNT = re.compile(r"(.*?\d\)?|\S+(?=\s))\s*((?:[^\W\d_]|[°/'\"\u2032\u2033])\D{0,19}[23]?)")


def unit_of(values: Sequence[Unchecked]) -> str | None:
    """Return the one unit that two thirds of a column's distinct values have, unless some value has another."""
    present = [value for value in values if not (value is None or (type(value) is str and is_missing_marker(value)))]
    units = [amount[1] for value in present if (amount := _split(value))]
    has_one_unit = len(set(map(unit_key, set(units)))) == 1
    if not has_one_unit or len(units) < len(present):
        times = [value for value in present if seconds_of(value, CLOCK) is not None]
        if 2 * len(times) > len(present) and not (has_one_unit and all(map(_split, times))):
            return unit_of_times(times)
    return min(units) if has_one_unit and 3 * len(units) > 2 * len(present) else None


def without_unit(value: Unchecked, unit: str) -> Unchecked:
    """Return an unwrapped value as a number or its text, if it has the unit. Return any other as it is."""
    if unit in TIME_UNITS:
        return value if (seconds := seconds_of(value, unit)) is None else seconds
    if isinstance(value, str) and not LETTER.search(number := value.removesuffix(unit)) and number != value:
        return number.rstrip() or None  # the commonest case, in half the time
    if (amount := _split(value)) and unit_key(amount[1]) == unit_key(unit):
        return amount[0]
    if is_factor(unit):
        return LACKS_FACTOR if _is_bare_number(value) else value
    is_on_clock = isinstance(value, str) and ":" in value  # whose fields such a column does not settle
    if (size := seconds_in(unit)) and not is_on_clock:
        return value if (seconds := seconds_of(value, CLOCK)) is None else seconds / size
    return value


def is_factor(unit: str | None) -> bool:
    """Return whether a unit may begin with a factor, as "k" and "M€" do. A bare number cannot be taken to have it."""
    return unit is not None and unit not in TIME_UNITS and FACTOR.match(unit) is not None


def unit_key(unit: str) -> str:
    """Return what the spellings of a unit share, whatever their case, spaces or plural."""
    if CASE_MATTERS.match(unit):
        return unit
    key = unit.casefold().replace(" ", "").replace(".", "")
    return key.removesuffix("s") if len(key) > 2 else key


def _split(value: object) -> tuple[str, str] | None:
    """Return a text's number and its unit. A marker such as "null" may stand for the number."""
    amount = AMOUNT.fullmatch(value) if type(value) is str and len(value) <= LONGEST_AMOUNT else None
    if amount is None or amount[2][0].isnumeric() or amount[2].lower() in ("e2", "e3"):  # powers, as in "10²"
        return None
    number, unit = amount.groups()
    if unit.lower() in MONTH_NUMBERS or (" " in unit and unit.istitle() and len(unit) > 6):  # a day, or an address
        return None
    is_number = read_number(number) is not None or is_missing_marker(number)
    return (number, unit) if is_number and not SYMBOL.fullmatch(unit) else None  # a currency belongs to the number


def _is_bare_number(value: object) -> bool:
    """Return whether an unwrapped value is a number other than 0, or the text of one."""
    if isinstance(value, str):
        return (typed := read_number(value)) is not None and typed.with_point != 0
    return value is not None and value != 0
