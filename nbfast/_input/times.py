"""Reads times of day and durations, as types or as text, into numbers of seconds."""

import datetime
import re
from collections.abc import Sequence

from .date_text import on_24_hour_clock

TIME_UNITS = CLOCK, STOPWATCH = "h:mm", "m:ss"  # by what "17:02" means
LONGEST_TIME = 60  # characters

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


def unit_of_times(times: Sequence[object]) -> str:
    """Return STOPWATCH for times such as "1:23.5", or such as "18:30" beside "1:02:03"."""
    clocks = [clock for time in times if isinstance(time, str) and (clock := ON_A_CLOCK.fullmatch(time))]
    short = [clock for clock in clocks if not (clock["third"] or clock["half"])]
    hours = [clock["first"] for clock in clocks if clock["third"]]
    has_few_hours = bool(hours) and all(len(hour) == 1 for hour in hours)
    has_minutes = has_few_hours and max((int(clock["first"]) for clock in short), default=0) > 3 * int(max(hours))
    return STOPWATCH if has_minutes or any(clock["fraction"] for clock in short) else CLOCK


def seconds_of(value: object, unit: str) -> float | None:
    """Return a duration, or a time since midnight, in seconds. Return None for any other value."""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    if not isinstance(value, str) or len(value) > LONGEST_TIME:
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


def seconds_in(unit: str) -> float | None:
    """Return the length of a unit of time, or None for any other. As in "2H" and "3D", a lone capital is none."""
    return SECONDS_IN.get(unit if len(unit) == 1 or unit == "ms" else unit.lower().rstrip(".").removesuffix("s"))


def _sum_of_parts(text: str) -> float | None:
    """Return the seconds in a text such as "2h 50m"."""
    total = 0.0
    position = 0
    while part := PART.match(text, position):
        number, name = part.groups()
        seconds = seconds_in(name)
        if seconds is None:
            return None
        total += float(number) * seconds
        position = part.end()
    return total if 0 < position == len(text) else None
