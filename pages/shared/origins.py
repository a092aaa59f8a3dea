"""Badges that say who gave a segment its label. They differ by mark as well as by colour."""

from laff_core.frontend import Quote

_BADGES = {
    "checked": ":green-badge[**✎ checked**]",
    "derived": ":gray[*≈ derived*]",
    "suggested": ":gray[*? suggested*]",
}


def origin_badge(quote: Quote) -> str:
    """Markdown. A score is shown only where it is the model that speaks."""
    scored = quote.origin != "checked" and quote.score is not None
    return _BADGES[quote.origin] + (f" :gray[{quote.score:.2f}]" if scored else "")
