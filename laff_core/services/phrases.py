"""Wording that messages share."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def dial_positions(rare: float, more: float) -> str:
    """Such as "the dial at 0.5". Fewer/more is named only if it has been moved."""
    return f"the dial at {rare:g}" + (f", and fewer/more at {more:+g}" if more else "")
