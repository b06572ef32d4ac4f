"""Numbers that come with a unit, such as "74 bhp", and times of day and durations, which are numbers of seconds."""

import datetime
import re
from collections.abc import Sequence

from .._util.types import Unchecked
from .date_text import on_24_hour_clock
from .number_text import SYMBOL, is_missing_marker, read_number

TIME_UNITS = CLOCK, STOPWATCH = "h:mm", "m:ss"  # by what "17:02" means
LONGEST_AMOUNT = 60  # characters
MULTIPLES = {"k", "m", "b", "bn", "mn", "million", "billion", "lakh", "cr"}  # which a bare number beside them lacks

AMOUNT = re.compile(r"(.*?\d\)?|\S+(?=\s))\s*((?:[^\W\d_]|[°/'\"\u2032\u2033])\D{0,19}[23]?)")
ON_A_CLOCK = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d+)(?: days?,? \+?|\.|d ))?(?P<first>\d+)"
    r"(?::(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?|(?=\s?[ap]\.?m))"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?(?:Z|[+-]\d\d:?\d\d)?",
    re.IGNORECASE,
)
SECONDS_IN = {
    name: seconds
    for seconds, names in {
        604_800: "w wk week",
        86_400: "d day",
        3600: "h hr hour",
        60: "m min minute",
        1: "s sec second",
        0.001: "ms",
    }.items()
    for name in names.split()
}
PART = re.compile(r"(\d+(?:\.\d+)?)\s?([^\W\d_]+)\.?,?\s*(?:and )?")
ISO_DURATION = re.compile(r"P(?=.)(\d+[WD])?(?:T(.+))?")
BARE_MINUTES = re.compile(r"(?<=\dh) ?[0-5]\d$")  # as in "17h02"


def unit_of(values: Sequence[Unchecked]) -> str | None:
    """Return the one unit that over a tenth of a column's distinct values have, unless some value has another."""
    present = [value for value in values if not (value is None or (type(value) is str and is_missing_marker(value)))]
    units = [amount[1] for value in present if (amount := _split(value))]
    distinct_units = set(map(unit_key, set(units)))
    if len(distinct_units) != 1 or len(units) < len(present):
        times = [value for value in present if _seconds(value, CLOCK) is not None]
        if 2 * len(times) > len(present) and (len(distinct_units) != 1 or not all(map(_split, times))):
            return _unit_of_times(times)
    if len(distinct_units) != 1 or 10 * len(units) <= len(present):
        return None
    if distinct_units <= MULTIPLES and any(_is_bare_number(value) for value in present):
        return None
    return min(units)


def without_unit(value: Unchecked, unit: str) -> Unchecked:
    """Return an unwrapped value as a number or its text, if it has the unit. Return any other as it is."""
    if unit in TIME_UNITS:
        return value if (seconds := _seconds(value, unit)) is None else seconds
    if (amount := _split(value)) and unit_key(amount[1]) == unit_key(unit):
        return amount[0]
    return None if value == unit else value


def unit_key(unit: str) -> str:
    """Return what the spellings of a unit share, whatever their case, spaces or plural."""
    key = unit.casefold().replace(" ", "").replace(".", "")
    return key.removesuffix("s") if len(key) > 2 else key


def _split(value: object) -> tuple[str, str] | None:
    """Return a text's number and its unit. A marker such as "null" may stand for the number."""
    amount = AMOUNT.fullmatch(value) if type(value) is str and len(value) <= LONGEST_AMOUNT else None
    if amount is None or amount[2][0].isnumeric() or amount[2].lower() in ("e2", "e3"):  # powers, as in "10²"
        return None
    number, unit = amount.groups()
    is_number = read_number(number) is not None or is_missing_marker(number)
    return (number, unit) if is_number and not SYMBOL.fullmatch(unit) else None  # a currency belongs to the number


def _is_bare_number(value: object) -> bool:
    """Return whether an unwrapped value is a number other than 0, or the text of one."""
    if isinstance(value, str):
        return (typed := read_number(value)) is not None and typed.with_point != 0
    return value != 0


def _unit_of_times(times: Sequence[object]) -> str:
    """Return STOPWATCH for times such as "58:30" beside "1:02:03", which give their hours only where they have any."""
    clocks = [clock for time in times if isinstance(time, str) and (clock := ON_A_CLOCK.fullmatch(time))]
    firsts = [int(clock["first"]) for clock in clocks if not clock["third"]]
    return STOPWATCH if 24 < max(firsts, default=0) < 60 and len(firsts) < len(clocks) else CLOCK


def _seconds(value: object, unit: str) -> float | None:
    """Return a duration, or a time since midnight, in seconds. Return None for any other value."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    if not isinstance(value, str) or len(value) > LONGEST_AMOUNT:
        return None
    if clock := ON_A_CLOCK.fullmatch(value):
        return _seconds_on_clock(clock, unit)
    if iso := ISO_DURATION.fullmatch(value):
        value = "".join(iso.groups("")).lower()
    return _sum_of_parts(BARE_MINUTES.sub(r"\g<0>m", value))


def _seconds_on_clock(clock: re.Match[str], unit: str) -> float:
    """Return the seconds in a time with colons. As Python writes them, a minus sign belongs to any days alone."""
    sign, days, first, second, third, fraction, half = clock.groups()
    if third or half or not (fraction or unit == STOPWATCH):
        seconds = 3600 * on_24_hour_clock(int(first), half) + 60 * int(second or 0) + int(third or 0)
    else:
        seconds = 60 * int(first) + int(second or 0)
    exact = seconds + float(f"0.{fraction or 0}")
    whole_days = 86_400 * int(days or 0)
    if not sign:
        return exact + whole_days
    return exact - whole_days if " day" in clock[0] else -exact - whole_days


def _sum_of_parts(text: str) -> float | None:
    """Return the seconds in a text such as "2h 50m"."""
    total = 0.0
    position = 0
    while part := PART.match(text, position):
        number, name = part.groups()
        seconds = SECONDS_IN.get(unit_key(name) if len(name) > 1 else name)  # "2H" and "3D" are no durations
        if seconds is None:
            return None
        total += float(number) * seconds
        position = part.end()
    return total if 0 < position == len(text) else None
