"""Fetch a published file into the cache, where it appears whole or not at all."""

import hashlib
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import IO
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from laff_core.atomic_write import atomic_write
from laff_core.cache import cache_folder
from laff_core.errors import LaffError
from laff_core.progress import Listener, Progress, ignore

PATIENCE_SECONDS = 30
LARGEST = 2_000_000_000


def download(url: str, listener: Listener = ignore) -> Path:
    """The file under its own name. It is fetched once, through the system's proxy if it has one."""
    address = urlsplit(url)
    if address.scheme not in ("http", "https"):
        raise LaffError(f"{url} is not a web address.")
    folder = cache_folder() / "downloads" / hashlib.sha256(url.encode()).hexdigest()[:16]
    path = folder / PurePosixPath(address.path).name
    if not path.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        listener(Progress(f"Asking {address.hostname} for {path.name}", 0))
        try:
            with atomic_write(path) as draft, draft.open("wb") as stream:
                _copy(url, path.name, stream, listener)
        except (URLError, HTTPException, TimeoutError, ConnectionError) as error:
            raise LaffError(f"Could not download {url}: {_cause(error)}.") from error
    return path


def _copy(url: str, name: str, stream: IO[bytes], listener: Listener) -> None:
    request = Request(url, headers={"User-Agent": "laff"})
    with urlopen(request, timeout=PATIENCE_SECONDS) as response:
        if response.headers.get_content_type() == "text/html":
            raise URLError("a web page came instead, perhaps from a proxy or a login")
        total, done = response.length, 0
        while piece := response.read1(1 << 18):
            stream.write(piece)
            done += len(piece)
            if done > LARGEST:
                raise URLError(f"it is larger than {LARGEST / 1e9:.0f} GB")
            stage = f"Downloading {name}: {done / 1e6:.0f} MB"
            listener(Progress(stage, done / total if total else 0))
        if total and done < total:
            raise URLError(f"the connection closed after {done:,} of {total:,} bytes")


def _cause(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"the server answered {error.code} {error.reason}"
    reason = error.reason if isinstance(error, URLError) else error
    return getattr(reason, "strerror", None) or str(reason)
