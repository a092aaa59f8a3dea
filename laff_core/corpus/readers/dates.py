"""Dates as people and programs write them, to text that sorts: 2019, 2019-03 or 2019-03-24."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]*"
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ](\d\d?)(?:[-/. ](\d\d?))?)?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
_MONTH_NUMBER = re.compile(r"(\d\d?)[-/.](\d{4})")
_NAMED = re.compile(rf"(?:\b(\d\d?)(?:st|nd|rd|th)?[-./ ]*)?\b{_MONTH}(?:[-./ ]*(\d\d?)(?!\d))?")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
_LONGEST = 60


def day_comes_first(values: Iterable[object]) -> bool | None:
    """What a column such as 01/02/2024, 13/02/2024 shows of its order, if anything."""
    found = [match for x in values if isinstance(x, str) and (match := _YEAR_LAST.match(x.strip()))]
    days_first = any(int(match[1]) > 12 or match[2] == "." for match in found)
    days_second = any(int(match[3]) > 12 for match in found)
    return None if days_first == days_second else days_first


def is_ambiguous(value: object) -> bool:
    """Whether it reads as two dates, like 01/02/2024."""
    match = _YEAR_LAST.match(value.strip()) if isinstance(value, str) else None
    return bool(match and int(match[1]) != int(match[3]) and day_comes_first([value]) is None)


def parse(value: object, day_first: bool | None = None) -> str | None:
    """As much of a date as is certain, or None if it is not one."""
    if isinstance(value, date):
        return _joined(value.year, value.month, value.day)
    text = str(value).strip().lower()
    if not isinstance(value, str | int | float) or len(text) > _LONGEST:
        return None
    if re.fullmatch(r"\d{5,}(\.\d+)?", text):
        return _from_number(int(text.partition(".")[0]))
    if match := _YEAR_LAST.match(text):
        if day_first is None and is_ambiguous(text):
            return _joined(match[4])
        evident = day_comes_first([text])
        swapped = day_first if evident is None else evident
        return _joined(match[4], *(match.group(3, 1) if swapped else match.group(1, 3)))
    if (year := _YEAR.search(text)) and (match := _NAMED.search(text)):
        return _joined(year[0], _MONTHS.index(match[2]) + 1, match[1] or match[3])
    if match := _YEAR_FIRST.match(text):
        return _joined(*match.groups())
    if match := _MONTH_NUMBER.fullmatch(text):
        return _joined(match[2], match[1])
    return year[0] if year else None


def _from_number(number: int) -> str | None:
    """20190324, the days that spreadsheets count, or Unix time in seconds or milliseconds."""
    if number < 10**5:
        return parse(date(1899, 12, 30) + timedelta(days=number))
    if number < 10**6:
        return _joined(*divmod(number, 100))
    if number < 3 * 10**7:
        return _joined(number // 10**4, number // 100 % 100, number % 100)
    seconds = number if number < 10**10 else number // 1000
    return parse(date(1970, 1, 1) + timedelta(seconds=seconds)) if seconds < 10**10 else None


def _joined(*parts: str | int | None) -> str | None:
    """The longest start of year, month and day that is a real date."""
    numbers = [int(part) for part in parts if part is not None]
    while numbers and 1000 <= numbers[0] < 3000:
        with suppress(ValueError):
            year, month, day = (*numbers, 1, 1)[:3]
            return date(year, month, day).isoformat()[: 1 + 3 * len(numbers)]
        numbers.pop()
    return None
