"""What makes two mails one purchase, and the page that a purchase gets."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime

from notion_fleet.base.text import bare, fingerprint, fold, one_line
from notion_fleet.base.value import Value
from notion_fleet.extras.filing.rules.amounts import Money
from notion_fleet.notion.content import PageRef, linked, paragraph
from notion_fleet.notion.layouts import DigestDatabase
from notion_fleet.outbox.rules import Addition, NewPage

ANY_AGE = datetime.min.replace(tzinfo=UTC)

_SHORTEST_RENEWAL_DAYS = 7
_ENDINGS = r"(?:\.(?:com|net|org|io|co|[a-z]{2})|,? (?:inc|llc|ltd|gmbh|corp|co)\.?){1,3}$"
_NO_NUMBER = re.compile(
    "0*|x+|na|no|nil|none|null|tb[acd]|pending|missing|un(?:known|available|defined|specified)"
)


class FiledCharge(Value):
    """An amount and a date that a receipt's page shows."""

    delivery_id: str
    mail_mark: str
    amount_mark: str
    day: date


@dataclass(frozen=True)
class Purchase:
    database: DigestDatabase
    merchant: str
    money: Money
    day: date
    message_id: str
    order_number: str | None

    @property
    def amount_mark(self) -> str:
        return fingerprint(self.money.amount.normalize())

    @property
    def mail_mark(self) -> str:
        return fingerprint(self.database, self.message_id.strip().strip("<>"))

    @property
    def number_mark(self) -> str | None:
        number = reference(self.order_number)
        return number and fingerprint(self.database, number)

    @property
    def marks(self) -> list[str]:
        """Gives the keys by which the purchase is looked up, the most reliable first.

        One mail can hold several purchases, and one order can have several equal refunds.
        """
        mail, number, amount = self.mail_mark, self.number_mark, self.amount_mark
        marks = [
            number and fingerprint("order in a mail", mail, number, amount),
            number and not self._is_refund and fingerprint("order", self._merchant, number),
            fingerprint("mail", self._merchant, mail, amount),
        ]
        return [each for each in marks if isinstance(each, str)]

    @property
    def likeness_mark(self) -> str | None:
        """Gives a key shared with possible duplicates, which are warned of and not merged.

        Examples are a second notice of a refund, and a mail whose merchant was spelled differently.
        """
        if self.number_mark is None:
            return fingerprint("like a mail", self.mail_mark, self.amount_mark)
        refund = fingerprint("like a refund", self._merchant, self.number_mark, self.amount_mark)
        return refund if self._is_refund else None

    def repeats(self, filed: FiledCharge) -> bool:
        """Says whether this is the same charge. A mail many days later may be a renewal instead."""
        days = 1 if filed.mail_mark == self.mail_mark else _SHORTEST_RENEWAL_DAYS
        return filed.amount_mark == self.amount_mark and abs(self.day - filed.day).days < days

    def filed(self, delivery_id: str) -> FiledCharge:
        return FiledCharge(
            delivery_id=delivery_id,
            mail_mark=self.mail_mark,
            amount_mark=self.amount_mark,
            day=self.day,
        )

    @property
    def _is_refund(self) -> bool:
        return self.money.amount < 0

    @property
    def _merchant(self) -> str:
        return bare(re.sub(_ENDINGS, "", fold(self.merchant))) or fold(self.merchant)

    def page(self, after: str | None, is_in_doubt: bool, like: PageRef | None) -> NewPage:
        """Adds to the page of the delivery `after` if that still exists, or makes a new one."""
        kind, merchant = "Refund" if self._is_refund else "Receipt", one_line(self.merchant)
        # What tells two equal purchases apart comes first, where the outbox looks for it.
        facts = {
            "Message": self.message_id,
            "Order number": self.order_number,
            "Merchant": merchant,
            "Amount": self.money,
            "Date": self.day,
        }
        blocks = [paragraph(f"{name}: {fact}") for name, fact in facts.items() if fact]
        if is_in_doubt or after:
            other = "one of the same amount" if is_in_doubt else "a page that was put away"
            blocks.append(
                paragraph("This may repeat ", linked(other, like.url if like else None), ".")
            )
        line = paragraph(f"Also given as {self.money} on {self.day}, in message {self.message_id}")
        return NewPage(
            database=self.database,
            title=f"🧾 {kind}: {merchant}, {self.money}, {self.day}",
            is_title_private=True,
            cells={"doc_type": "Receipt"},
            blocks=tuple(blocks),
            rather_add=Addition(delivery_id=after, since=ANY_AGE, blocks=(line,))
            if after
            else None,
        )


def reference(sent: str | None) -> str | None:
    """Normalises an order or confirmation number. A placeholder such as "N/A" gives None."""
    text = re.sub(r"^(?:order|confirmation)\b ?(?:number|no\b|id\b)?", "", fold(sent or ""))
    is_a_phrase = len(re.findall(r"[^\W_]+", text)) > 1 and not re.search(r"\d", text)
    return None if is_a_phrase or _NO_NUMBER.fullmatch(bare(text)) else bare(text)
