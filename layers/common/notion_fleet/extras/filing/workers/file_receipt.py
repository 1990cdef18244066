from pydantic import Field

from notion_fleet.base.text import fingerprint
from notion_fleet.contract.fields import OwnName, Text
from notion_fleet.contract.request import Input
from notion_fleet.contract.trail import Item, Step
from notion_fleet.contract.worker import worker
from notion_fleet.extras.filing.contract import Filed, Name, read_day
from notion_fleet.extras.filing.deliveries import live_deliveries, noting_filed
from notion_fleet.extras.filing.records import FiledReceipt, ReceiptMark
from notion_fleet.extras.filing.rules.amounts import read_money
from notion_fleet.extras.filing.rules.receipts import Purchase
from notion_fleet.fleet.model import Agent
from notion_fleet.outbox.delivery import Delivery, deliver, live_delivery
from notion_fleet.outbox.records import DeliveryRecord
from notion_fleet.runtime import Invocation
from notion_fleet.teamwork.trail.records import NotedSteps

_CHARGES_KEPT = 400


class Request(Input):
    agent_name: OwnName = ""
    merchant: Name
    amount: Text = Field(max_length=40, description="As printed. Negative for a refund.")
    currency: str | None = Field(None, max_length=20)
    date: Name = Field(description="YYYY-MM-DD.")
    message_id: Text = Field(max_length=1000)
    order_number: str | None = Field(
        None, max_length=200, description="Send it if given: it joins an order's mails."
    )


class Reply(Filed):
    is_repeat: bool = Field(description="It was filed before, so it gets no page of its own.")
    amount: str = Field(description="The exact decimal that was read, such as -1234.50.")
    currency: str | None


@worker(instruction="File each receipt, shipping notice or refund with file-receipt.")
def file_receipt(request: Request, invocation: Invocation) -> Reply:
    """File a receipt or refund. All mails of one purchase share a page."""
    agent = invocation.acting_as(request.agent_name)
    purchase = Purchase(
        database=agent.database,
        merchant=request.merchant,
        money=read_money(request.amount, request.currency),
        day=read_day(invocation, "date", request.date),
        message_id=request.message_id,
        order_number=request.order_number,
    )
    store = invocation.store
    accepted, is_repeat = store.until_committed(lambda: _accept(invocation, agent, purchase))
    return Reply.of(
        invocation,
        deliver(invocation, accepted),
        is_repeat=is_repeat,
        amount=f"{purchase.money.amount:f}",
        currency=purchase.money.currency,
    )


def _accept(
    invocation: Invocation, agent: Agent, purchase: Purchase
) -> tuple[Delivery | DeliveryRecord, bool]:
    """Saves the purchase, and also says whether it already had a page."""
    store, now, number = invocation.store, invocation.now, purchase.number_mark
    marks = list(filter(None, (*purchase.marks, purchase.likeness_mark)))
    mail = Item(purchase.message_id)
    known = store.get_many([*map(ReceiptMark.at, marks), NotedSteps.key_of(mail)])
    noted = {mark: each for mark in marks if (each := known[ReceiptMark.at(mark)])}
    found = store.get_many(FiledReceipt.at(each.receipt_id) for each in noted.values())
    receipts = {mark: found[FiledReceipt.at(each.receipt_id)] for mark, each in noted.items()}

    delivery_id = fingerprint(*marks, purchase.day, invocation.clock.now())
    candidates = filter(None, map(receipts.get, purchase.marks))
    same = (each for each in candidates if number is None or each.number_mark in (None, number))
    receipt = next(same, None)
    if receipt is None:
        like = receipts.get(purchase.likeness_mark or "")
        may_repeat = like.charges[-1].delivery_id if like else None
        receipt = FiledReceipt(
            id=delivery_id, number_mark=number, may_repeat=may_repeat, changed_at=now
        )
    receipt.number_mark, receipt.changed_at = receipt.number_mark or number, now
    # A repeat is noted too, so that its mail is known even if it comes again without its number.
    notes = [
        ReceiptMark(
            mark=mark,
            receipt_id=receipt.id,
            noted_at=now,
            revision=noted[mark].revision if mark in noted else None,
        )
        for mark in marks
    ]

    live = live_deliveries(store, receipt.charges)
    other = live_delivery(store, receipt.may_repeat) if receipt.may_repeat else None
    accepted: Delivery | DeliveryRecord
    if charge := next(filter(purchase.repeats, live), None):
        accepted = live[charge]
        step = Step("filed", now, agent.id, "Its receipt had a page already.", None, accepted.id)
        store.commit(receipt, *notes, *noting_filed(known, mail, step))
    else:
        after = list(live)[-1].delivery_id if live else None
        page = purchase.page(after, other is not None, other.page if other else None)
        accepted = Delivery.new(invocation, delivery_id, page, agent)
        receipt.charges = [*live, purchase.filed(delivery_id)][-_CHARGES_KEPT:]
        step = Step("filed", now, agent.id, "Filed as a receipt.", None, delivery_id)
        accepted.commit_after(after, receipt, *notes, *noting_filed(known, mail, step))

    if other:
        invocation.warn(
            "This may repeat one of the same amount, and both have a page. If they are one, the "
            f"operator should trash this. The other is {other.page.url if other.page else 'queued'}"
        )
    if live and charge != next(iter(live)):
        invocation.warn(
            "This was first filed with another amount or date. Its page shows both; whether it "
            "was charged twice is for the operator to check."
        )
    return accepted, bool(live)
