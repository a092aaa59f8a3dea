"""How segments are stored."""

from laff_core.corpus.spans import PackedSpans, count, pack

__all__ = ["PackedSpans", "count", "pack"]
