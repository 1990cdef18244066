def show_dollars(amount: float | None) -> str:
    if amount is None:
        return "unpriced"
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"
