"""Calling a function in a process of its own, which keeps its libraries apart from torch.

The wheels of torch, faiss and scikit-learn each bring an OpenMP runtime, and on macOS a process
that starts a second one aborts. So only functions that are called from here import the other two.
Arguments and results are what JSON can hold, and NumPy arrays.
"""

import json
import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import IO, Any

import numpy as np

from laff_core.child_process import ChildProcess, private_stdin, python_module
from laff_core.errors import InputError, LaffError

_ARRAY = "numpy.ndarray"
_PASSED_ON = {error.__name__: error for error in (InputError, LaffError, MemoryError)}


class IsolatedProcess:
    """A process that runs one call at a time. A call starts it, and again if it has died."""

    def __init__(self) -> None:
        self._child: ChildProcess | None = None
        self._lock = threading.RLock()

    def __enter__(self) -> "IsolatedProcess":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The result of a function that its module has at the top level. Tuples become lists."""
        name = f"{function.__module__}:{function.__name__}"
        with self._lock:
            if self._child is None or self._child.poll() is not None:
                self.stop()
                self._child = ChildProcess(python_module(__name__), stdout=subprocess.PIPE)
            try:
                # If it has died, reading says so.
                with suppress(OSError):
                    _write(self._child.stdin, [name, arguments])
                failure, result = _read(self._child.stdout)
            except BaseException as error:
                # Its answer would be taken for that of the next call.
                self.stop()
                if isinstance(error, EOFError):
                    raise LaffError(
                        "A helper process died, perhaps for lack of memory. Try again."
                    ) from None
                raise
        if failure:
            raise _PASSED_ON.get(failure, RuntimeError)(result)
        return result

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            child.stop()


def call_isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    """Make one call in a new process."""
    with IsolatedProcess() as process:
        return process.call(function, *arguments)


def _write(pipe: IO[bytes], message: object) -> None:
    """A line of JSON, and then the bytes of the arrays in it."""
    arrays = []

    def described(array: np.ndarray | np.generic) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        arrays.append(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return {_ARRAY: [array.shape, array.dtype.str]}

    pipe.write(json.dumps(message, default=described).encode() + b"\n")
    pipe.writelines(arrays)
    pipe.flush()


def _read(pipe: Any) -> Any:
    def filled(value: dict[str, Any]) -> Any:
        if _ARRAY not in value:
            return value
        array = np.empty(*value[_ARRAY])
        if pipe.readinto(array.reshape(-1).view(np.uint8)) < array.nbytes:
            raise EOFError
        return array

    if not (line := pipe.readline()).endswith(b"\n"):
        raise EOFError
    return json.loads(line, object_hook=filled)


def _answer(name: str, arguments: list[Any]) -> tuple[str | None, Any]:
    try:
        return None, resolve_name(name)(*arguments)
    except Exception as error:
        for kind, family in _PASSED_ON.items():
            if isinstance(error, family):
                return kind, str(error)
        traceback.print_exc()
        return "unexpected", f"{name} failed with {type(error).__name__}: {error}"


class _NoTorch:
    """An import hook that makes torch look absent, since some libraries import it if they can."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "torch":
            raise ModuleNotFoundError("An isolated process may not import torch.", name=name)


def _serve() -> None:
    sys.meta_path.insert(0, _NoTorch())
    requests, replies = private_stdin(), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # What libraries print must not get among the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    calls: SimpleQueue[list[Any]] = SimpleQueue()

    def listen() -> None:
        """Its own thread, so that the parent's end is noticed in the middle of a call."""
        try:
            while True:
                calls.put(_read(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        _write(replies, _answer(*calls.get()))


if __name__ == "__main__":
    _serve()
