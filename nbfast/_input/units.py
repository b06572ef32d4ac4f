"""Numbers that come with a unit, such as "74 bhp", and times of day and durations, which are numbers of seconds."""

import datetime
import re
from collections.abc import Sequence

from .._util.types import Unchecked
from .date_text import MONTH_NUMBERS, on_24_hour_clock
from .number_text import SYMBOL, is_missing_marker, read_number

TIME_UNITS = CLOCK, STOPWATCH = "h:mm", "m:ss"  # by what "17:02" means
LONGEST_AMOUNT = 60  # characters
FACTOR = re.compile(r"(k|mm?|b|bn|mn|mio|mrd|thousand|[mb]illion|lakh|cr|crore)s?(?![^\W_]|/[hs]\b)", re.IGNORECASE)
CASE_MATTERS = re.compile("m[A-KM-Z]|[KMGT]b")  # milli is not mega, and bits are not bytes
LACKS_FACTOR = "a bare number"  # stands for one where the unit is a factor, so that it is refused

LETTER = re.compile(r"[^\W\d_]")
AMOUNT = re.compile(r"(.*?\d\)?|\S+(?=\s))\s*((?:[^\W\d_]|[°/'\"\u2032\u2033])\D{0,19}[23]?)")
ON_A_CLOCK = re.compile(
    r"(?P<sign>-)?(?:(?P<days>\d+)(?: days?,? \+?|\.|d ))?(?P<first>\d+)"
    r"(?::(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?:[.,](?P<fraction>\d+))?|(?=\s?[ap]\.?m))"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?(?:Z|(?(third)[+-]|\+)\d\d:?\d\d)?",  # "08:30-17:00" is a range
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
    """Return the one unit that two thirds of a column's distinct values have, unless some value has another."""
    present = [value for value in values if not (value is None or (type(value) is str and is_missing_marker(value)))]
    units = [amount[1] for value in present if (amount := _split(value))]
    has_one_unit = len(set(map(unit_key, set(units)))) == 1
    if not has_one_unit or len(units) < len(present):
        times = [value for value in present if _seconds(value, CLOCK) is not None]
        if 2 * len(times) > len(present) and not (has_one_unit and all(map(_split, times))):
            return _unit_of_times(times)
    return min(units) if has_one_unit and 3 * len(units) > 2 * len(present) else None


def without_unit(value: Unchecked, unit: str) -> Unchecked:
    """Return an unwrapped value as a number or its text, if it has the unit. Return any other as it is."""
    if unit in TIME_UNITS:
        return value if (seconds := _seconds(value, unit)) is None else seconds
    if isinstance(value, str) and not LETTER.search(number := value.removesuffix(unit)) and number != value:
        return number.rstrip() or None  # the commonest case, in half the time
    if (amount := _split(value)) and unit_key(amount[1]) == unit_key(unit):
        return amount[0]
    if is_factor(unit):
        return LACKS_FACTOR if _is_bare_number(value) else value
    is_on_clock = isinstance(value, str) and ":" in value  # whose fields such a column does not settle
    if (size := SECONDS_IN.get(unit_key(unit))) and not is_on_clock:
        return value if (seconds := _seconds(value, CLOCK)) is None else seconds / size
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


def _unit_of_times(times: Sequence[object]) -> str:
    """Return STOPWATCH for times such as "1:23.5", or such as "18:30" beside "1:02:03"."""
    clocks = [clock for time in times if isinstance(time, str) and (clock := ON_A_CLOCK.fullmatch(time))]
    short = [clock for clock in clocks if not (clock["third"] or clock["half"])]
    hours = [clock["first"] for clock in clocks if clock["third"]]
    has_few_hours = bool(hours) and all(len(hour) == 1 for hour in hours)
    has_minutes = has_few_hours and max((int(clock["first"]) for clock in short), default=0) > 3 * int(max(hours))
    return STOPWATCH if has_minutes or any(clock["fraction"] for clock in short) else CLOCK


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
