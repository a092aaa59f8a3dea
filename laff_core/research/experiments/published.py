"""The figures that the thesis prints, in its figures 5.4 and 5.5. All others are in charts."""

from collections.abc import Mapping

from laff_core.errors import InputError
from laff_core.evaluation.metrics import RANKS

CORPORA = {"eurlex57k": "EURLEX57K", "medline": "Medline"}

_METRICS = [f"{name}@{rank}" for name in ("PSP", "C") for rank in RANKS]
# By corpus, whether NOISE was trained, and strategy. C is in percent here, and a ratio there.
_THESIS = {
    ("eurlex57k", "true", "voting"): (57.77, 49.81, 47.37, 50.87, 77, 63, 65, 67),
    ("eurlex57k", "true", "probability"): (59.10, 48.71, 42.57, 45.02, 78, 62, 58, 60),
    ("eurlex57k", "true", "first-label"): (63.29, 48.09, 39.07, 37.05, 80.5, 62, 55, 53),
    ("eurlex57k", "false", "voting"): (53.9, 47.89, 46.39, 50.40, 70, 66, 63, 64),
    ("eurlex57k", "false", "probability"): (59.0, 47.44, 43.94, 45.55, 76, 65, 62, 63),
    ("eurlex57k", "false", "first-label"): (63.89, 47.56, 38.7, 36.5, 79, 66, 57, 56),
    ("medline", "true", "voting"): (39.27, 30.62, 29.38, 27.74, 46, 38, 39.4, 37.6),
    ("medline", "true", "probability"): (40.5, 31.23, 27.73, 28.03, 46.9, 39, 37, 37.1),
    ("medline", "true", "first-label"): (43.7, 32.05, 30.08, 27.49, 48.7, 40.3, 38.9, 36.8),
    ("medline", "false", "voting"): (37.02, 28.36, 28.03, 27.46, 45, 37.4, 36.9, 37),
    ("medline", "false", "probability"): (39.5, 29.14, 27.41, 27.96, 46, 37.8, 37.2, 37),
    ("medline", "false", "first-label"): (41.87, 29.04, 28.8, 26.67, 47.2, 38, 36.2, 35.6),
}


def figures(corpus: str, settings: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """By strategy, what was published for an arm with these settings. Often that is nothing."""
    if corpus not in CORPORA:
        raise InputError(f"Figures were published for {' and '.join(CORPORA)}, not {corpus!r}.")
    return {
        strategy: dict(zip(_METRICS, map(float, values), strict=True))
        for (name, noise, strategy), values in _THESIS.items()
        if (name, noise, "thesis") == (corpus, settings.get("noise"), settings["recipe"])
    }
