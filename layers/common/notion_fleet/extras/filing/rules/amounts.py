"""Amounts of money as receipts print them, read exactly or refused."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

import regex

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.base.text import quoted

_UNIT = r"[A-Z]{0,3}\p{Sc}|[A-Z]{3}|KR\.?|ZŁ|KČ|円"
_PRINTED = regex.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?:(?P<unit>{_UNIT}) ?){{0,2}}(?P<sign>[-+])? ?(?P<open>\()?"
    r"(?P<number>[.,]?[0-9](?:[0-9.,' ]*[0-9])?)(?:[.,]--?)?(?P<close>\))?"
    rf"(?: ?(?P<unit>{_UNIT}))? ?(?:(?P<sign>-|CR)|(?P<close>\)))?(?: (?P<unit>[A-Z]{{3}}))?"
)
# In threes, or as India groups them.
_GROUPED = r"[0-9]*|[1-9][0-9]{0,2}([.,' ])(?:[0-9]{2}\1)*(?:[0-9]{3}\1)*[0-9]{3}"
_CODES = {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "円": "JPY", "US$": "USD", "R$": "BRL"}
_CODES |= {"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "ZŁ": "PLN", "KČ": "CZK"}
# What a lone mark before three digits is, where the currency settles it.
_COMMA_GROUPS = {"$", "¥", "USD", "GBP", "CAD", "AUD", "NZD", "INR", "CNY", "HKD", "SGD", "MXN"}
_NO_DECIMALS = {"JPY", "KRW", "VND", "CLP", "ISK"}
_THREE_DECIMALS = {"BHD", "JOD", "KWD", "OMR"}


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
    units = [_CODES.get(u, u) for u in (_plain(currency or ""), *match.captures("unit")) if u]
    codes = sorted({unit for unit in units if re.fullmatch("[A-Z]{3}", unit)})
    if len(codes) > 1:
        raise InvalidRequest(f"currency: it is ambiguous between {' and '.join(codes)}. Send one.")
    unit = next(iter(codes or units), None)
    amount = _number(printed, match["number"], unit)
    return Money(amount.copy_negate() if amount and signs - {"+"} else amount, unit)


def _plain(text: str) -> str:
    visible = regex.sub(r"\p{Cf}", "", unicodedata.normalize("NFKC", text))
    return " ".join(regex.sub(r"\p{Dash}", "-", visible).replace("’", "'").upper().split())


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
