"""The client of a side interpreter, by the protocol that `server.py` describes."""

import atexit
import re
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from laff_core.child_process import ChildProcess
from laff_core.errors import LaffError
from laff_core.segmentation.blocks import blocks
from laff_core.segmentation.side import installation
from laff_core.segmentation.stretches import Stretch, bounded, cut_at, limited

SERVER = Path(__file__).with_name("server.py")
# In code points. spaCy refuses a text of over a million, and its parser needs much memory.
_LONGEST_BLOCK = 50_000
_WHITE_SPACE = re.compile(r"\s")


class Library:
    """One library, running in a side interpreter of its own."""

    def __init__(self, name: str) -> None:
        self.name = name
        python = installation.python(name)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        try:
            # -I keeps our packages and the user's out of its sight.
            command = (python, "-I", SERVER, name)
            self._process = ChildProcess(command, stdout=subprocess.PIPE, stderr=self._log)
        except OSError as error:
            self._log.close()
            raise self._failure(f"{python} would not start: {error.strerror}") from error

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        """The reply. A failure ends the process, so that no later request gets this one's."""
        try:
            reply = self._exchange(request)
            if "error" in reply:
                raise self._failure(reply["error"])
            return reply
        except BaseException:
            self.close()
            raise

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        self._process.stop()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        with suppress(OSError, ValueError):
            self._process.send(request)
            if (reply := self._process.receive()) is not None:
                return reply
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        raise self._failure(", saying ".join(["it stopped", *last_words]))

    def _failure(self, cause: str) -> LaffError:
        return LaffError(
            f"The {self.name} segmenter failed in its side interpreter ({cause[:300]}). "
            "Check its model, or install it afresh with `laff segmenters setup --again`."
        )


# Starting one takes seconds, so each stays for as long as this process does.
_running: dict[tuple[str, Path | None], tuple[object, Library]] = {}
_lock = threading.Lock()


def split(text: str, name: str, model: Path | None) -> list[Stretch]:
    """Lines are treated as by every segmenter, and the library finds the sentences in them."""
    stretches = [part for block in blocks(text) for part in limited(text, *block, _LONGEST_BLOCK)]
    # Blackstone would end a sentence at each line break that is left, hard wraps included.
    request = {"texts": [_WHITE_SPACE.sub(" ", text[start:end]) for start, end in stretches]}
    with _lock:
        cuts = _loaded(name, model).ask(request)["cuts"]
    pairs = zip(stretches, cuts, strict=True)
    return bounded(text, [part for whole, found in pairs for part in cut_at(text, *whole, found)])


@atexit.register
def stop_all() -> None:
    while _running:
        _running.popitem()[1][1].close()


def _loaded(name: str, model: Path | None) -> Library:
    version = installation.python(name), model and model.stat().st_mtime_ns
    if (name, model) in _running:
        loaded_version, library = _running[name, model]
        if loaded_version == version and library.running:
            return library
        _running.pop((name, model))[1].close()
    library = Library(name)
    library.ask({"load": model and str(model)})
    _running[name, model] = version, library
    return library
