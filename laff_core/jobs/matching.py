"""Which worker may take which job, and on which of its devices.

| A job needs | It goes to |
| --- | --- |
| cpu | Any worker, on its CPU |
| any | Any worker, on its CUDA card if that is free |
| gpu-preferred | A worker with a GPU, or any worker while there is no such one |
| cuda, cuda:N, mps | A worker with that device |
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from laff_core.jobs.devices import Device
from laff_core.jobs.kinds import ANY, CPU, GPU_PREFERRED
from laff_core.store.jobs import Job
from laff_core.store.workers import WorkerRecord


@dataclass(frozen=True, slots=True)
class WorkerIdentity:
    """A worker, as the queue knows it."""

    process: dict[str, Any]
    device: Device
    id: str = field(default_factory=lambda: uuid4().hex)

    @property
    def gpu(self) -> str:
        """A name for its card, which is the same for all workers that share it."""
        return self.device.uuid or f"{self.process['host']} {self.device.name}"

    def as_owner(self) -> dict[str, Any]:
        return {**self.process, "id": self.id, "gpu": self.gpu}


def can_take(job: Job, host: str, device: str) -> bool:
    """Whether such a worker could ever run the job."""
    suitable = (CPU, ANY, GPU_PREFERRED, device, device.partition(":")[0])
    return job.host in (None, host) and job.needs in suitable


def device_for(
    job: Job, identity: WorkerIdentity, unfinished: Sequence[Job], workers: Sequence[WorkerRecord]
) -> str | None:
    """Where this worker would run the job now. None leaves it for later, or for another."""
    own = identity.device.name
    if not can_take(job, identity.process["host"], own):
        return None
    if job.needs == CPU or (job.needs, own) == (ANY, "mps"):
        return CPU
    if own == CPU:
        has_better = job.needs == GPU_PREFERRED and any(x.device != CPU for x in workers)
        return None if has_better else CPU
    in_use = {x.worker.get("gpu") for x in unfinished if x.worker and x.device not in (None, CPU)}
    if identity.gpu not in in_use:
        return own
    return CPU if job.needs == ANY else None


def needs_after(job: Job, device: str) -> str:
    """What a job needs once begun. If that was on a GPU, a CPU might take weeks."""
    began_on_gpu = job.needs == GPU_PREFERRED and device != CPU
    return device.partition(":")[0] if began_on_gpu else job.needs
