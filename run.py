"""Set LAFF up in .venv, if that has not been done, and run it. The same on every system.

    python run.py demo            or any other command of `laff`, with its options
    python run.py test            the quick tests; test-all runs all. Options go to pytest
    python run.py smoke           one training in a worker, with the usual encoder
    python run.py lint            style, types and the direction of imports
    python run.py setup [--dev]   only install. Further options go to pip

VENV names another folder for the environment, and TORCH_INDEX another index for torch.
"""

# So that a Python that is too old still gets as far as being told so.
from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("VENV", ".venv")
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PINS = ROOT / "requirements.txt"
OLDEST, NEWEST = (3, 11), (3, 14)
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# Whole files at a time, since the tests of one share a server or a model.
PARALLEL = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder")
TIERS = {"test": ("-m", "not slow"), "test-all": ()}
LINTERS = (("ruff", "check", "."), ("ruff", "format", "--check", "."), ("mypy",), ("lint-imports",))


def main(command: str = "--help", *arguments: str) -> None:
    if command in ("-h", "--help"):
        print(__doc__)
    elif command == "setup":
        set_up("--dev" in arguments, [x for x in arguments if x != "--dev"])
    elif command == "lint":
        set_up(dev=True)
        for program, *options in LINTERS:
            run(PROGRAMS / program, *options)
    elif command == "kernels":
        set_up(dev=True)
        compile_kernels()
    elif command == "smoke":
        set_up(dev=True)
        run(PYTHON, "-m", "tests.smoke", *arguments)
    elif command in TIERS:
        set_up(dev=True)
        run(PYTHON, "-m", "tests.browser.chromium")
        compile_kernels()
        os.chdir(ROOT)
        become(PROGRAMS / "pytest", *PARALLEL, *TIERS[command], *arguments)
    else:
        set_up(dev=False)
        become(PROGRAMS / "laff", command, *arguments)


def set_up(dev: bool, pip_options: Sequence[str] = ()) -> None:
    """Make the environment and install the tested versions, unless they are there."""
    stamps = [VENV / name for name in ([".dev", ".app"] if dev else [".app"])]
    if is_newer(stamps[0], [PINS, ROOT / "pyproject.toml"]):
        return
    if not shutil.which("pip", path=str(PROGRAMS)):
        make_environment()
    install: list[str | Path] = [PYTHON, "-m", "pip", "install", *pip_options]
    install_torch(install)
    # Given the choice, pip would compile a newer release for which this system has no wheel.
    install += ["--prefer-binary", "--constraint", PINS.name]
    advice = "The installation failed. The README says which systems need a C++ compiler."
    run(*install, "--editable", ".[dev]" if dev else ".", advice=advice)
    for stamp in stamps:
        stamp.touch()


def make_environment() -> None:
    if not OLDEST <= sys.version_info[:2] <= NEWEST:
        sys.exit(
            f"LAFF needs Python {OLDEST[0]}.{OLDEST[1]} to {NEWEST[0]}.{NEWEST[1]}, and this is "
            f"{sys.version_info[0]}.{sys.version_info[1]}. Use another, as in: python3.13 run.py "
            "demo, or on Windows: py -3.13 run.py demo"
        )
    advice = "Python could not make an environment. On Debian and Ubuntu, install python3-venv."
    run(sys.executable, "-m", "venv", VENV, advice=advice)


def install_torch(install: Sequence[str | Path]) -> None:
    """Try for the build that suits this machine. Failing that, the usual index has one."""
    # Elsewhere the usual build is the small one.
    is_cuda_wasted = sys.platform == "linux" and not has_nvidia_driver()
    index = os.environ.get("TORCH_INDEX", CPU_INDEX if is_cuda_wasted else "")
    if not index:
        return
    [pin] = re.findall(r"^torch==\S+", PINS.read_text(encoding="utf-8"), re.MULTILINE)
    torch = [*install, "--no-deps", "--only-binary=:all:", pin]
    # It may be installed already, or lie in a folder that pip's settings name.
    if subprocess.run([*torch, "--no-index"], capture_output=True).returncode == 0:
        return
    if subprocess.run([*torch, "--index-url", index, "--retries=1", "--timeout=20"]).returncode:
        print(
            "That index did not give torch, so it comes from your usual one. On Linux, that build "
            "brings CUDA, which is 2.5 GB more to download.",
            flush=True,
        )


def has_nvidia_driver() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/dev/nvidiactl").exists()


def compile_kernels() -> None:
    """Before the tests, so that no two of their processes both compile the inner loops."""
    sources = (x for x in (ROOT / "laff_core").rglob("*.py") if b"\n@kernel" in x.read_bytes())
    if not is_newer(VENV / ".kernels", [VENV / ".dev", *sources]):
        env = {name: value for name, value in os.environ.items() if name != "LAFF_DATABASE_URL"}
        run(PYTHON, "-m", "tests.kernels", env={**env, "OMP_NUM_THREADS": "1"})
        (VENV / ".kernels").touch()


def is_newer(stamp: Path, sources: Iterable[Path]) -> bool:
    return stamp.exists() and all(x.stat().st_mtime <= stamp.stat().st_mtime for x in sources)


def run(*command: str | Path, advice: str = "", env: dict[str, str] | None = None) -> None:
    """Run one step in the clone's folder, and stop if it fails."""
    if status := subprocess.run(command, cwd=ROOT, env=env).returncode:
        sys.exit(advice or status)


def become(program: Path, *arguments: str) -> None:
    """Hand over to a program, which gets the signals and gives the exit status."""
    if os.name != "nt":
        os.execv(program, [str(program), *arguments])
    # Windows cannot replace a process, and sends Ctrl+C to both.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.run([program, *arguments]).returncode)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
