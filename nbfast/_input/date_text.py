"""The grammar of dates that a file reader left as text, such as "Jul 21, 2023", "21.07.23" and "7/21/2023 5:02 PM".

A day in digits may be several days: "03/04/2024" depends on the order of its fields. So a text is read in every order,
and the rest of its column says which is in use. `strptime` would follow the locale, and take ten times as long.
"""

import datetime
import re
from contextlib import suppress
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Days: TypeAlias = dict[DateOrder, datetime.date]

ORDERS: tuple[DateOrder, ...] = "dmy", "mdy", "ymd"
LONGEST_DATE = 80  # characters
WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
MONTH_NUMBERS = {name[:length].lower(): at + 1 for at, name in enumerate(MONTHS) for length in (3, 4, 9)}

# The sign of a zone is no separator before a time: "2024-03-01-05:00" is a day in New York.
TIME = re.compile(
    r"(?:(?:(?<![\d+-])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d)(?:[.,]\d+)?)?(?![:\d])"
    r"|(?<=\dT)(?P<packed>\d{4}|\d{6})(?:\.\d+)?(?!\d))(?: ?(?P<half>[AaPp])\.?[Mm]\b\.?)?"
    r"|(?<=\d{4}-\d\d-\d\d)(?=Z$|[+-]\d\d:\d\d$))"
    r" ?(?:[A-Z]{1,5}\b)?(?:(?P<sign>[+-])(?P<zone_hours>[01]?\d):?(?P<zone_minutes>[0-5]\d)?(?!\d))?"
    r"(?: \(.*\)| [A-Z]{3,4}\b)?"
)
_WEEKDAY = "|".join(f"{name}|{name[:3]}" for name in WEEKDAYS)
FILLER = re.compile(
    rf"^(?:{_WEEKDAY})\b|\(\w+\)|\b(?:at|of)\b|(?<=\d)(?:st|nd|rd|th|T)\b|\b(?:UTC|GMT)$", re.IGNORECASE
)
YEAR_FIRST = re.compile(r"([12]\d{3})([-/.年년]) ?(\d\d?)(?:\2|[月월]) ?(\d\d?)[日일]?|([12]\d{3})(\d\d)(\d\d)")
# With a short year, "1.2.10" is a version and "2-1-10" a score.
ANY_ORDER = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?([12]\d{3})|(\d\d?)(/)(\d\d?)/(\d\d)|(\d\d)([-.])(\d\d)\10(\d\d)")
FIELDS = re.compile(r"\d+|[^\W\d_]+")
IN_ANOTHER_LANGUAGE = re.compile(r"\d\d?\.?[- ](?:de )?[^\W\d_]{3,10}\.?[- ](?:de )?(?:19|20)\d\d(?: \d\d?:\d\d.*)?")


class TypedDate(NamedTuple):
    """The day that a text is in each order in which it is one, and its time."""

    days: Days
    time: datetime.timedelta = datetime.timedelta(0)
    zone: datetime.timezone | None = None  # a zone's name is passed over, since many stand for several

    @property
    def needs_order(self) -> bool:
        """Whether the text is another day, or none, in some order."""
        return len(self.days) < len(ORDERS) or len(set(self.days.values())) > 1

    def moment(self, order: DateOrder) -> datetime.datetime:
        """Return the date in one of its orders."""
        return datetime.datetime.combine(self.days[order], datetime.time.min, self.zone) + self.time


def read_date(text: str) -> TypedDate | None:
    """Read a stripped text in every order. Return None if it is no date."""
    if len(text) > LONGEST_DATE or text.isdecimal():
        return None
    time = TIME.search(text) if ":" in text or "T" in text or "Z" in text else None
    if time is None:
        return TypedDate(days) if (days := _read_day(text)) else None
    hour, minute, second, packed, half, sign, zone_hours, zone_minutes = time.groups()
    if packed:
        hour, minute, second = packed[:2], packed[2:4], packed[4:]
    hours = on_24_hour_clock(int(hour or 0), half)
    days = _read_day(f"{text[: time.start()]} {text[time.end() :]}")
    if not days or hours > 24:
        return None
    offset = sign and datetime.timedelta(minutes=int(sign + "1") * (60 * int(zone_hours) + int(zone_minutes or 0)))
    seconds = 3600 * hours + 60 * int(minute or 0) + int(second or 0)
    return TypedDate(days, datetime.timedelta(0, seconds), datetime.timezone(offset) if offset else None)


def on_24_hour_clock(hour: int, half: str | None) -> int:
    """Return an hour, given the first letter of any "am" or "pm"."""
    return hour if not half or hour > 12 else hour % 12 + 12 * (half in "pP")


def looks_like_date(text: str) -> bool:
    """Return whether a stripped text is a date, or is plainly meant as one."""
    return read_date(text) is not None or IN_ANOTHER_LANGUAGE.fullmatch(text) is not None


@lru_cache(maxsize=1 << 12)  # a column's times differ far more often than its days
def _read_day(text: str) -> Days:
    """Return the day that a text without its time is, in each order in which it is one."""
    text = FILLER.sub("", text).strip(" ,.:_-\u00a0\u202f")
    if match := ANY_ORDER.fullmatch(text):
        first, _, middle, last = filter(None, match.groups())
        by_order = {"dmy": (last, middle, first), "mdy": (last, first, middle), "ymd": (first, middle, last)}
        return {order: day for order in ORDERS if (day := _day(*by_order[order]))}
    if match := YEAR_FIRST.fullmatch(text):
        day = _day(*(field for field in match.groups("") if field.isdecimal()))
    else:
        day = _day_with_named_month(FIELDS.findall(text))
    return dict.fromkeys(ORDERS, day) if day else {}


def _day_with_named_month(fields: list[str]) -> datetime.date | None:
    """Return the day that a month's name and two numbers give. The year comes last, unless it has four digits."""
    months = [MONTH_NUMBERS[field.lower()] for field in fields if field.lower() in MONTH_NUMBERS]
    numbers = [field for field in fields if field.isdecimal()]
    if len(fields) != 3 or len(months) != 1 or len(numbers) != 2:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _day(year, str(months[0]), day)


def _day(year: str, month: str, day: str) -> datetime.date | None:
    """Return the day with these digits, if there is one. As in POSIX, a short year lies from 1969 to 2068."""
    if len(day) <= 2 and (len(year) == 2 or (len(year) == 4 and year[0] in "12")):
        with suppress(ValueError):
            return datetime.date(int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100, int(month), int(day))
    return None
