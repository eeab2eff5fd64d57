"""Numbers in reprs, messages and status lines."""


def brief(number: int) -> str:
    """Return a short spelling of any number. Python prints none of over 4,300 digits in full."""
    if abs(number) < 10**18:
        return f"{number:,}"
    from decimal import Decimal

    return f"{Decimal(number):.3e}"
