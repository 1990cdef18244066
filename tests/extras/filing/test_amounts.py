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


@pytest.mark.parametrize(
    ("printed", "currency", "read"),
    [
        ("2 350,00 руб.", "RUB", "2350.00 RUB"),
        ("Rs. 1,499.00", "INR", "1499.00 INR"),
        ("Rs.1,499/-", "INR", "1499 INR"),
        ("Rs. 1,499.00", None, "1499.00 RS"),
        ("12 500 Ft", None, "12500 HUF"),
        ("-49,90 lei", "RON", "-49.90 RON"),
        ("R 1 299,00", None, "1299.00 ZAR"),
        ("S/ 45.00", None, "45.00 PEN"),
        ("5 000 F CFA", "XOF", "5000 XOF"),
        ("12,50 $ US", None, "12.50 USD"),
        ("USD $12", None, "12 USD"),
        ("kr. 99,95", "DKK", "99.95 DKK"),
        ("\u0661\u0662\u066b\u0665\u0660 ر.س.", "SAR", "12.50 SAR"),
        ("Rp12.350", "IDR", "12350 IDR"),
        ("B/.12.50", None, "12.50 PAB"),
        ("£12.50", "GIP", "12.50 GIP"),
        ("5 USDT", "USDT", "5 USDT"),
    ],
)
def test_an_amount_is_taken_as_it_is_printed_anywhere(printed, currency, read):
    assert str(read_money(printed, currency)) == read


@pytest.mark.parametrize("currency", [None, "USD"])
@pytest.mark.parametrize("printed", ["$ 3 mil", "$3K", "3M", "$3 bn", "3 lakh", "about 5", "5 pcs"])
def test_a_word_that_is_no_currency_is_refused(printed, currency):
    with pytest.raises(InvalidRequest, match=r"^amount: "):
        read_money(printed, currency)
