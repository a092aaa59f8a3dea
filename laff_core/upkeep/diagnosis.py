"""What `laff doctor` reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One result of a check.

    A note is worth knowing. A fault means that something is lost, or does not work.
    """

    check: str
    level: Literal["ok", "note", "fault"]
    detail: str
    remedy: str = ""


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.1f} MB"
