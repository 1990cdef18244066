"""Amounts of money as receipts print them, read exactly or refused."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import regex

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import quoted
from notion_fleet.extras.filing.rules.currencies import CURRENCIES

# Anything around the number that is no sign or bracket is taken for a unit, and checked later.
_UNIT = r"[^-+()0-9.,' ][^-+()0-9,']*?"
_PRINTED = regex.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<unit>{_UNIT})?? ?(?P<sign>[-+])? ?(?P<open>\()?"
    r"(?P<number>(?:(?<![\p{L}\p{M}/])[.,])?[0-9](?:[0-9.,' ]*[0-9])?)(?:[.,/]--?)?(?P<close>\))?"
    rf" ?(?P<unit>{_UNIT})?? ?(?:(?:(?P<sign>-|CR)|(?P<close>\)))(?: (?P<unit>[A-Z]{{3}}))?)?"
)
_SIGN = r"[A-Z]{0,2}\p{Sc}"
# Digits are grouped in threes, or as India groups them.
_GROUPED = r"[0-9]*|[1-9][0-9]{0,2}([.,' ])(?:[0-9]{2}\1)*(?:[0-9]{3}\1)*[0-9]{3}"
_CODES = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "US$": "USD", "R$": "BRL"}
_CODES |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD"}
# These currencies use a sign that is otherwise read as another's.
_BORROWED = {"NIO": "C$", **dict.fromkeys(("EGP", "FKP", "GIP", "LBP", "SHP", "SSP", "SYP"), "£")}
# In 1,234 the mark may group or be decimal. These currencies settle which it is.
_COMMA_GROUPS = {"$", "¥", "USD", "GBP", "CAD", "AUD", "NZD", "INR", "CNY", "HKD", "SGD", "MXN"}
_MARKS = str.maketrans("’\u066b\u066c\u060c\u2e41", "'.   ")  # Arabic and Adlam have their own
_NO_DECIMALS = [
    "AFN",
    "ALL",
    "BIF",
    "CLP",
    "COP",
    "DJF",
    "GNF",
    "HUF",
    "IDR",
    "IRR",
    "ISK",
    "JPY",
    "KMF",
    "KPW",
    "KRW",
    "LAK",
    "LBP",
    "MGA",
    "MMK",
    "PYG",
    "RWF",
    "SLL",
    "SOS",
    "SYP",
    "UGX",
    "VND",
    "VUV",
    "XAF",
    "XOF",
    "XPF",
    "YER",
]
_THREE_DECIMALS = {"BHD", "JOD", "KWD", "LYD", "OMR", "TND"}


class Money(NamedTuple):
    amount: Decimal
    currency: str | None  # its code; or its sign, if several currencies share that

    def __str__(self) -> str:
        return f"{self.amount:f} {self.currency or ''}".strip()


def read_money(printed: str, currency: str | None) -> Money:
    match = _PRINTED.fullmatch(_plain(printed))
    if match is None or len(match.captures("open")) != len(match.captures("close")):
        raise _refusal(printed, "is not one amount")
    signs = {*match.captures("sign"), *match.captures("open")}
    if "+" in signs and len(signs) > 1:
        raise _refusal(printed, "has two signs")
    unit = _currency(printed, _plain(currency or ""), match.captures("unit"))
    amount = _number(printed, match["number"], unit)
    return Money(amount.copy_negate() if amount and signs - {"+"} else amount, unit)


def _currency(printed: str, sent: str, texts: Sequence[str]) -> str | None:
    """Gives the one code that all the units allow, or else the sign that was printed."""
    units = [unit for text in texts for unit in _units(printed, text, sent)]
    signs = _CODES | ({_BORROWED[sent]: sent} if sent in _BORROWED else {})
    units = [signs.get(unit, unit) for unit in (sent.rstrip("."), *units) if unit]
    known = _currencies()
    codes = {unit for unit in units if regex.fullmatch("[A-Z]{3}", unit) and unit not in known}
    codes |= {unit for unit in units if known.get(unit) == {unit}}
    if len(codes) > 1:
        either = " and ".join(sorted(codes))
        raise InvalidRequest(f"currency: it is ambiguous between {either}. Send one.")
    for unit in (each for each in units if each in known):
        # A lone letter may be a multiplier, as in 3K, so it needs a currency that it can stand for.
        is_doubtful = not codes and regex.fullmatch("[A-Z]", unit) and _ends_with(printed, unit)
        if is_doubtful or (codes and not codes & known[unit]):
            raise _refusal(printed, f"has {quoted(unit)}, which is not its currency")
        codes = codes & known[unit] or known[unit]
    return next(iter(codes if len(codes) == 1 else units), None)


def _ends_with(printed: str, unit: str) -> bool:
    return _plain(printed).rstrip(".-)").endswith(unit)


def _units(printed: str, text: str, sent: str) -> list[str]:
    """Reads one unit, such as `F CFA`, or else several, such as `USD $`."""
    if (whole := text.replace(" ", "").rstrip(".")) in _currencies():
        return [whole]
    units = [word.rstrip(".") for word in regex.findall(rf"{_SIGN}|[^ \p{{Sc}}]+", text)]
    if all(u == sent or u in _currencies() or regex.fullmatch(_SIGN, u) for u in units):
        return units
    raise _refusal(printed, f"has {quoted(text.strip())}, which is no currency")


@cache
def _currencies() -> dict[str, set[str]]:
    """Maps each code and abbreviation to the codes that it can stand for."""
    known = defaultdict(set)
    for entry in CURRENCIES.split(","):
        code, *abbreviations = entry.split()
        for unit in (code, *abbreviations):
            known[unit].add(code)
    return dict(known)


def _plain(text: str) -> str:
    visible = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", text))
    digits = regex.sub(r"\p{Nd}", lambda digit: str(int(digit[0])), visible)
    marks = regex.sub(r"\p{Dash}", "-", digits).translate(_MARKS)
    return " ".join(marks.upper().split())


def _number(printed: str, number: str, unit: str | None) -> Decimal:
    whole, fraction = number, ""
    if (last := re.fullmatch(r"(.*)([.,])([0-9]+)", number)) and last[2] not in last[1]:
        could_group = re.fullmatch(r"[1-9][0-9]{0,2}[.,][0-9]{3}", number)
        if not could_group or (last[2] == "." and unit in _THREE_DECIMALS):
            whole, fraction = last[1], last[3]
        elif not (unit in _NO_DECIMALS or (last[2] == "," and unit in _COMMA_GROUPS)):
            either = f"{last[1]}{last[3]}.00 or {last[1]}.{last[3]}0"
            raise InvalidRequest(f"amount: {quoted(printed)} is ambiguous. Send {either}.")
    if not re.fullmatch(_GROUPED, whole):
        raise _refusal(printed, "is not grouped as a number is")
    return Decimal(f"0{re.sub('[^0-9]', '', whole)}.{fraction}")


def _refusal(printed: str, problem: str) -> InvalidRequest:
    return InvalidRequest(f"amount: {quoted(printed)} {problem}. Send one such as -1234.50.")
