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
