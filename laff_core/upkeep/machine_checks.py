"""The doctor's checks of the machine: its devices, and LAFF's optional extras."""

from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version

from laff_core.jobs import devices
from laff_core.upkeep.findings import Finding

# Each extra, with its main library and what it is for.
EXTRAS = {
    "postgres": ("psycopg", "PostgreSQL"),
    "ray": ("ray", "a Ray cluster"),
    "label-tree": ("napkinxc", "the label tree in experiments"),
}


def examine() -> Iterator[Finding]:
    gpus = devices.gpus()
    for device in (devices.cpu(), *(gpus or ())):
        yield Finding("devices", "ok", f"{device.name}: {device.hardware}.")
    if gpus == []:
        remedy = "Install a build of PyTorch that suits the driver, and run `laff check-gpu`."
        yield Finding("devices", "note", "There is a GPU driver, but PyTorch finds no GPU.", remedy)
    for extra, (library, purpose) in EXTRAS.items():
        try:
            yield Finding("extras", "ok", f"{extra} is installed ({library} {version(library)}).")
        except PackageNotFoundError:
            remedy = f"For {purpose}, run in LAFF's clone: pip install '.[{extra}]'"
            yield Finding("extras", "note", f"{extra} is not installed.", remedy)
