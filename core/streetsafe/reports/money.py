"""Amounts of money in documents. A Chinese document gives yuan in units of 10,000 (万元), as officials read them."""

from streetsafe import i18n
from streetsafe.planning.costs import format_money

YUAN_SYMBOLS = ("¥", "￥", "元", "人民币", "CNY", "RMB")
YUAN_PER_WAN = 10_000
MIN_WAN_AMOUNT = 100
"""In yuan. Two decimals of 万元 cannot represent a smaller amount."""


def _is_chinese_yuan(currency: str) -> bool:
    return i18n.current_language.get() == "zh" and currency.upper() in YUAN_SYMBOLS


def format_unit_price(amount: float, currency: str) -> str:
    """Return `amount` unscaled, such as "¥1,200" or, in Chinese, "1,200 元"."""
    return f"{format_money(amount, '')} 元" if _is_chinese_yuan(currency) else format_money(amount, currency)


def format_amount(amount: float, currency: str) -> str:
    """Return `amount` as "¥4,482,100" or, in Chinese, "448.21 万元"."""
    if _is_chinese_yuan(currency) and not 0 < amount < MIN_WAN_AMOUNT:
        return f"{amount / YUAN_PER_WAN:,.2f} 万元"
    return format_unit_price(amount, currency)
