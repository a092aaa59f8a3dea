"""The simulated curator's curves as SVG, which docs can show and which needs no browser to draw."""

import math
from collections.abc import Mapping, Sequence

Curve = Sequence[tuple[int, float]]

_LOOKS = {"queue": ("Review queue", "#14968b"), "random": ("Random order", "#e08a1e")}
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 520, 16, 290
_GREY = "#808b96"


def plot(means: Mapping[str, Curve], runs: Mapping[str, Sequence[Curve]]) -> str:
    """Means are bold, and single runs faint."""
    points = [point for curves in runs.values() for curve in curves for point in curve]
    widest = max(reviewed for reviewed, _ in points) or 1
    low, high = math.floor(min(f1 for _, f1 in points)), math.floor(max(f1 for _, f1 in points)) + 1

    def x(reviewed: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * reviewed / widest, 1)

    def y(f1: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (f1 - low) / (high - low), 1)

    def line(curve: Curve, colour: str, style: str) -> str:
        path = " ".join(f"{x(reviewed)},{y(f1)}" for reviewed, f1 in curve)
        return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'

    parts = [
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 42, "Segments reviewed"),
        f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 16, "Sentence label F1")}</g>',
    ]
    for f1 in range(low, high + 1, math.ceil((high - low) / 8)):
        parts += [line([(0, f1), (widest, f1)], _GREY, 'opacity="0.2"'), _text(40, y(f1) + 4, f1)]
    parts += [_text(x(reviewed), _BOTTOM + 20, f"{reviewed:,}") for reviewed, _ in means["random"]]
    parts.append(
        line([(0, means["random"][-1][1]), means["random"][-1]], _GREY, 'stroke-dasharray="4"')
    )
    leader = max(means, key=lambda order: means[order][-1][1])
    for order, (name, colour) in _LOOKS.items():
        # Apart, in case both curves end at the same height.
        height = y(means[order][-1][1]) + (-4 if order == leader else 12)
        parts += [line(curve, colour, 'opacity="0.3"') for curve in runs[order]]
        parts.append(line(means[order], colour, 'stroke-width="3"'))
        parts.append(_text(_RIGHT + 52, height, name, colour))
    opening = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="630" height="340" viewBox="0 0 630 340" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">'
    )
    return "\n".join([opening, *parts, "</svg>\n"])


def _text(x: float, y: float, content: object, colour: str = _GREY) -> str:
    return f'<text x="{x:g}" y="{y:g}" fill="{colour}">{content}</text>'
