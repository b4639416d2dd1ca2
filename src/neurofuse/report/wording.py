"""Numbers and names as a reader expects them."""

from math import floor, isnan, log10

DASH = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
_METRIC_TITLES = {"auc": "AUC", "balanced_accuracy": "Balanced accuracy", "brier": "Brier score"}


def metric_title(metric: str) -> str:
    kind, _, name = metric.partition("_")
    return _METRIC_TITLES.get(metric) or kind.capitalize() + (f" ({name})" if name else "")


def class_title(name: str) -> str:
    """A code such as 1 would read as a count."""
    return f"class {name}" if name[0].isdigit() else name


def fixed(value: float, digits: int = 2, sign: str = "") -> str:
    return DASH if isnan(value) else f"{value:{sign}z,.{digits}f}".replace("-", MINUS)


def signed(value: float, digits: int = 2) -> str:
    return fixed(value, digits, "+")


def significant(value: float, sign: str = "", like: float | None = None) -> str:
    """Three digits of the value, or as many decimals as two of `like` need."""
    size = abs(like or value)
    if isnan(size) or not size:
        return fixed(value, 0, sign)
    return fixed(value, max(0, (1 if like else 2) - floor(log10(size))), sign)


def percent(share: float) -> str:
    return DASH if isnan(share) else f"{share:.0%}"


def p_value(p: float) -> str:
    if p < 0.001:
        return "<0.001"
    return fixed(p, 3 if p < 0.1 else 2)


def span(low: float, high: float, sign: str = "") -> str:
    return DASH if isnan(low) else f"{fixed(low, 2, sign)} to {fixed(high, 2, sign)}"


def tight_span(low: float, high: float) -> str:
    return span(low, high).replace(" to ", DASH)
