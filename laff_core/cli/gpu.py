"""`laff check-gpu`."""

from typing import Annotated

from laff_core.cli import output
from laff_core.cli.options import DeviceOption, Format, FormatOption, switch
from laff_core.errors import LaffError

COLUMNS = ("recipe", "encoder", "check", "result", "speed", "detail")


def check_gpu(
    device: DeviceOption = "auto",
    quick: Annotated[
        bool, switch("--quick", "Use tiny sizes, at which speeds mean little.")
    ] = False,
    format: FormatOption = None,
) -> None:
    """Check every recipe on a GPU, and time it against the CPU.

    It downloads nothing. With --device cpu, it runs the same checks without a GPU.
    """
    import torch

    from laff_core.engine.devices import pick_device, quick_type

    picked = pick_device(device)
    if picked.type == "cpu" and device != "cpu":
        built = torch.backends.cuda.is_built() or torch.backends.mps.is_built()
        remedy = (
            "Check its age and its driver"
            if built
            else "Install a build of torch that supports yours"
        )
        raise LaffError(
            f"There is no GPU that torch {torch.__version__} can use. {remedy}, or run the same "
            "checks without one with --device cpu."
        )
    from laff_core.upkeep.gpu_check.checks import run_checks
    from laff_core.upkeep.gpu_check.synthetic import FULL, QUICK

    name = f" ({torch.cuda.get_device_name(picked)})" if picked.type == "cuda" else ""
    output.warn(
        f"Checking {picked}{name} in {str(quick_type(picked)).removeprefix('torch.')}, with torch "
        f"{torch.__version__}. Speed is a multiple of the CPU's, which has "
        f"{torch.get_num_threads()} of its threads in use."
    )
    with output.progress() as listener:
        found = list(run_checks(str(picked), QUICK if quick else FULL, listener))
    if (format := output.chosen(format)) == Format.jsonl:
        output.show_json(x._asdict() for x in found)
    else:
        rows = [x._asdict() | {"result": "passed" if x.passed else "FAILED"} for x in found]
        output.show(format, COLUMNS, rows)
    if failed := sum(not x.passed for x in found):
        raise LaffError(f"{failed} of {len(found)} checks failed on {picked}.")
