"""How long-running work reports on itself."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
_REPORT_EVERY = 100


@dataclass(frozen=True, slots=True)
class Progress:
    """One report. `fraction` is of the whole job, and `curves` holds points to plot, if any."""

    stage: str
    fraction: float
    curves: Mapping[str, float] = field(default_factory=dict)


# A listener stops the work by raising CancelledError.
Listener = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The listener for callers that do not watch."""


def portion(listener: Listener, start: float, end: float) -> Listener:
    """Let a step report from 0 to 1 while it fills only part of the whole job."""

    def report(progress: Progress) -> None:
        fraction = start + (end - start) * progress.fraction
        listener(Progress(progress.stage, fraction, progress.curves))

    return report


def reported(items: Iterable[Item], total: int, stage: str, listener: Listener) -> Iterator[Item]:
    """Pass items on while telling the listener how far they have got."""
    for number, item in enumerate(items):
        if number % _REPORT_EVERY == 0:
            listener(Progress(stage, number / max(total, 1)))
        yield item
