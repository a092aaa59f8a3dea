"""The circumstances of one run of long work, handed down to whatever depends on them."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, slots=True)
class RunContext:
    """Where and with whom work runs. The default is a single process, outside any job."""

    # The job's folder, with what its earlier attempts left. Never create it: it is taken away
    # from an attempt that has been replaced, whose writes must then fail.
    scratch: Path | None = None
    # How often the system has killed the job, as it does when memory runs out.
    kills: int = 0
    # This process's place among those that train one network together.
    rank: int = 0
    world_size: int = 1
    # Numbers for the checkpoints of a training's networks. Without them none is written.
    checkpoint_numbers: Iterator[int] | None = None
    # What trains in place of `engine.recipes.train`, such as a cluster.
    trainer: Callable[..., Any] | None = None

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """The job's folder, or outside a job a temporary one."""
        if self.scratch is not None:
            yield self.scratch
            return
        with tempfile.TemporaryDirectory(prefix="laff-", ignore_cleanup_errors=True) as name:
            yield Path(name)


NO_JOB = RunContext()
