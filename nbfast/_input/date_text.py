"""The grammar of dates that a file reader left as text, such as "Jul 21, 2023", "21.07.23" and "7/21/2023 5:02 PM".

A day in digits may be several days: "03/04/2024" depends on the order of its fields. So a text is read in every order,
and the rest of its column says which is in use. `strptime` follows the locale, and needs a format per spelling.
"""

import datetime
import re
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

DateOrder: TypeAlias = Literal["dmy", "mdy", "ymd"]
Days: TypeAlias = dict[DateOrder, datetime.date]

ORDERS: tuple[DateOrder, ...] = "dmy", "mdy", "ymd"
LONGEST_DATE = 80  # characters
SHORTEST_DAY = 8  # before a time without colons, as in "20230721T1024"
WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
MONTH_NUMBERS = {name[:length].lower(): at + 1 for at, name in enumerate(MONTHS) for length in (3, 4, 9)}

# The sign of a zone is no separator before a time: "2024-03-01-05:00" is a day in New York.
TIME = re.compile(
    r"(?:(?:(?<![\d+-])(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d)(?:[.,]\d+)?)?(?![:\d])"
    r"|(?<=\dT)(?P<packed>\d{4}|\d{6})(?:\.\d+)?(?!\d))(?: ?(?P<half>[AaPp])\.? ?[Mm]\b\.?)?"
    r"|(?<=\d{4}-\d\d-\d\d)(?=Z$|[+-]\d\d:\d\d$))"
    r" ?(?:[A-Z]{1,5}\b)?(?:(?P<sign>[+-])(?P<zone_hours>[01]?\d):?(?P<zone_minutes>[0-5]\d)?(?!\d))?"
    r"(?: \(.*\)| [A-Z]{3,4}\b)?"
)
HOUR_WITHOUT_COLONS = re.compile(r" (\d\d?)(?:\.(\d\d)(?:\.(\d\d)(?:\.\d+)?)?)?(?= ?[AaPp][Mm]\b)")
DAY_NAMES = {name[:length].lower() for name in WEEKDAYS for length in (3, 4, 5, 9)} | set("月火水木金土日")
FILLERS = DAY_NAMES | {"at", "of", "st", "nd", "rd", "th", "t", "utc", "gmt"}
YEAR_FIRST = re.compile(
    r"(?<!\d)([12]\d{3})([-/.年년]) ?(\d\d?)(?:\2|[月월]) ?(\d\d?)[日일]?|^([12]\d{3})(\d\d)(\d\d)(?=T)"
)
# With a short year, "1.2.10" is a version and "2-1-10" a score.
ANY_ORDER = re.compile(
    r"(?<!\d)(?:(\d\d?)([-/.]) ?(\d\d?)\2 ?((?:1[6-9]|2[01])\d\d)|(\d\d?)(/)(\d\d?)/(\d\d)|(\d\d)([-.])(\d\d)\10(\d\d))"
)
FIELDS = re.compile(r"\d+|[^\W\d_]+")
IN_ANOTHER_LANGUAGE = re.compile(  # by how the months begin in the languages of Western Europe
    r"\d\d?\.?[- ](?:de )?(?:jan|gen|ene|f[eé][bv]|m[aä]?r|a[pbv]r|ma[igy]|mei|ju[nli]|giu|lug|a[ugo]|se[pt]"
    r"|o[ckut]t|nov|d[eéi][czs])[^\W\d_]*\.?[- ](?:de )?(?:19|20)\d\d(?: \d\d?:\d\d.*)?",
    re.IGNORECASE,
)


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
    text = " ".join(text.split())  # many programs put a narrow space before "PM"
    if ":" not in text and (clock := HOUR_WITHOUT_COLONS.search(text, SHORTEST_DAY)):
        text = f"{text[: clock.start()]} {clock[1]}:{clock[2] or '00'}:{clock[3] or '00'}{text[clock.end() :]}"
    colon = text.find(":")
    time = TIME.search(text, SHORTEST_DAY if colon < 0 or text[:SHORTEST_DAY].isdecimal() else max(0, colon - 3))
    if time is None:
        return TypedDate(days) if (days := _read_day(text)) else None
    hour, minute, second, packed, half, sign, zone_hours, zone_minutes = time.groups()
    if packed:
        hour, minute, second = packed[:2], packed[2:4], packed[4:]
    hours = on_24_hour_clock(int(hour or 0), half)
    days = _read_day(f"{text[: time.start()]} {text[time.end() :]}".strip())
    if not days or hours > 24:
        return None
    seconds = 3600 * hours + 60 * int(minute or 0) + int(second or 0)
    return TypedDate(days, datetime.timedelta(0, seconds), _zone(sign, zone_hours, zone_minutes) if sign else None)


@lru_cache(maxsize=64)
def _zone(sign: str, hours: str, minutes: str | None) -> datetime.timezone:
    """Return the zone with an offset from UTC."""
    offset = datetime.timedelta(hours=int(hours), minutes=int(minutes or 0))
    return datetime.timezone(-offset if sign == "-" else offset)


def on_24_hour_clock(hour: int, half: str | None) -> int:
    """Return an hour, given the first letter of any "am" or "pm"."""
    return hour if not half or hour > 12 else hour % 12 + 12 * (half in "pP")


def looks_like_date(text: str) -> bool:
    """Return whether a stripped text is a date, or is plainly meant as one."""
    return read_date(text) is not None or IN_ANOTHER_LANGUAGE.fullmatch(text) is not None


@lru_cache(maxsize=1 << 14)  # a column's times differ far more often than its days
def _read_day(text: str) -> Days:
    """Return the day that a text without its time is, in each order in which it is one."""
    if match := ANY_ORDER.search(text):
        first, _, middle, last = filter(None, match.groups())
        days = _day(last, middle, first), _day(last, first, middle), _day(first, middle, last)
    elif match := YEAR_FIRST.search(text):
        days = (_day(*filter(str.isdecimal, match.groups(""))),) * 3
    else:
        return _days_with_named_month(_fields(text))
    if match.end() - match.start() < len(text) and _fields(f"{text[: match.start()]} {text[match.end() :]}"):
        return {}
    return {order: day for order, day in zip(ORDERS, days, strict=True) if day}


def _fields(text: str) -> list[str]:
    """Return a text's numbers and words in lower case, but for those that say nothing about its day."""
    return [field for field in FIELDS.findall(text.lower()) if field not in FILLERS]


def _days_with_named_month(fields: list[str]) -> Days:
    """Return the days that a month's name and two numbers give. Only one such as "21-Jul-23" has two."""
    months = [MONTH_NUMBERS[field] for field in fields if field in MONTH_NUMBERS]
    numbers = [field for field in fields if field.isdecimal()]
    if len(fields) != 3 or len(months) != 1 or len(numbers) != 2:
        return {}
    first, last = numbers
    year_last = _day(last, str(months[0]), first)
    year_first = _day(first, str(months[0]), last)
    if len(first) == len(last) == 2 and fields[1] in MONTH_NUMBERS:
        days: dict[DateOrder, datetime.date | None] = {"dmy": year_last, "ymd": year_first}
    else:
        days = dict.fromkeys(ORDERS, year_first if len(first) == 4 else year_last)
    return {order: day for order, day in days.items() if day}


def _day(year: str, month: str, day: str) -> datetime.date | None:
    """Return the day with these digits, if there is one. As in POSIX, a short year lies from 1969 to 2068."""
    if len(day) > 2 or not (len(year) == 2 or (len(year) == 4 and year[0] in "12")):
        return None
    try:
        return datetime.date(int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100, int(month), int(day))
    except ValueError:
        return None
