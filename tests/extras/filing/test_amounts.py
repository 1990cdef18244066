import pytest

from notion_fleet.base.errors import InvalidRequest
from notion_fleet.extras.filing.rules.amounts import read_money

READ = {
    "$1,234.50": "1234.50 $",
    "1.234,50\u00a0€": "1234.50 EUR",
    "1\u202f234,50": "1234.50",
    "CHF 1’234.50": "1234.50 CHF",
    "₹1,23,456.00": "123456.00 INR",
    "US$ 12": "12 USD",
    "$12.00 usd": "12.00 USD",
    "$0.125": "0.125 $",
    "$.99": "0.99 $",
    "$1,234": "1234 $",
    "￥1,200": "1200 ¥",
    "1.234.567": "1234567",
    "KWD 1.250": "1.250 KWD",
    "12,- €": "12 EUR",
    "-0.00": "0.00",
    **dict.fromkeys(["-$5.00", "−$5.00", "$-5.00", "($5.00)", "$(5.00)", "$5.00 CR"], "-5.00 $"),
    "5,00-": "-5.00",
    "(5.00 EUR)": "-5.00 EUR",
}


@pytest.mark.parametrize("printed", READ)
def test_an_amount_is_read_exactly(printed):
    assert str(read_money(printed, None)) == READ[printed]


@pytest.mark.parametrize(
    "printed",
    ["1,234", "$1.234", "1.234 €", "1e3", "NaN", "12 50", "1,23,4", "(5", "5-10", "1.234,567.8"],
)
def test_a_doubtful_amount_is_refused_by_name(printed):
    with pytest.raises(InvalidRequest, match=r"^amount: "):
        read_money(printed, None)


def test_the_currency_settles_a_comma_and_must_agree():
    assert str(read_money("1,234", "usd")) == "1234 USD"
    with pytest.raises(InvalidRequest, match="EUR and USD"):
        read_money("5 €", "USD")
