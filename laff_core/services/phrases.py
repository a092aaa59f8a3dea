"""Wording that messages share."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dial_positions(rare: float, more: float) -> str:
    """Such as "the dial at 0.5". Fewer/more is named only if it has been moved."""
    return f"the dial at {rare:g}" + (f", and fewer/more at {more:+g}" if more else "")


def duration(seconds: float) -> str:
    """Seconds in words, such as "40 s", "3 min 5 s" or "2 h 10 min"."""
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def percent(share: float, decimals: int = 2) -> str:
    """A share from 0 to 1, such as "90%" or "99.5%"."""
    return f"{round(100 * share, decimals):g}%"


def promise(precision: float, recall: float | None) -> str:
    """A release's target, such as "90% precision and 50% recall"."""
    return f"{percent(precision)} precision" + (f" and {percent(recall)} recall" if recall else "")
