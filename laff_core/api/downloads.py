"""The route that serves the app's downloads.

A page registers an `Offer`. When its button is pressed, the browser has the file written, polls
until that is done, and then fetches it. So a failure is a message on the page and never half a
file, and no request stays open long enough for a proxy to give up on it.
"""

import asyncio
import logging
import os
import re
import secrets
import tempfile
import time
import unicodedata
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread
from typing import IO
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from laff_core.auth.service import Accounts
from laff_core.auth.visitor import Visitor, login_cookie
from laff_core.errors import CancelledError, ForbiddenError, LaffError, NotFoundError
from laff_core.jobs.failures import known_cause
from laff_core.progress import Listener, Progress
from laff_core.roles import Role

logger = logging.getLogger(__name__)

PREFIX = "/downloads"
# A file that nobody has asked about for this long is given up, finished or not.
EXPIRY_SECONDS = 300.0
_POLL_SECONDS, _GLANCE_SECONDS = 0.5, 0.02
_CHUNK_BYTES = 1 << 18
_PATH = re.compile(rf"{PREFIX}/(\w+)(/start|/status)?")
_HEADERS = {"Cache-Control": "private, no-store", "X-Content-Type-Options": "nosniff"}
_EXPIRED = "This download has expired. Reload its page in LAFF, and press the button again."

# Writes a whole file, and may return notes on it for the user.
Writer = Callable[[IO[bytes], Listener], Sequence[str] | None]


def _token() -> str:
    return secrets.token_hex(16)


@dataclass(frozen=True)
class Offer:
    """A file that one account may have, for as long as it holds `role`."""

    name: str
    write: Writer
    account: int
    role: Role = "viewer"
    token: str = field(default_factory=_token)


# Weak, so that an offer ends with the session of the tab that shows it.
_offers: weakref.WeakValueDictionary[str, Offer] = weakref.WeakValueDictionary()


def register(offer: Offer) -> str:
    """The address that starts this download, for as long as the caller keeps `offer`."""
    _offers[offer.token] = offer
    return f"{PREFIX}/{offer.token}/start"


class _Download:
    """One writing of an offer, to a nameless file that not even a crash leaves behind."""

    def __init__(self, offer: Offer, folder: Path) -> None:
        self.offer, self.token = offer, _token()
        self.asked_at = time.monotonic()
        self.fraction, self.size, self.done = 0.0, 0, False
        self.notes: Sequence[str] = ()
        self.error: str | None = None
        self._reading = Lock()
        Thread(target=self._write, args=[folder], daemon=True).start()

    def idle_seconds(self) -> float:
        return time.monotonic() - self.asked_at

    def chunks(self) -> Iterator[bytes]:
        for position in range(0, self.size, _CHUNK_BYTES):
            with self._reading:
                self._file.seek(position)
                chunk = self._file.read(_CHUNK_BYTES)
            yield chunk

    def _write(self, folder: Path) -> None:
        try:
            # In the workspace, since the system's own folder for such files may be in memory.
            with tempfile.TemporaryFile(dir=folder) as file:
                self.notes = self.offer.write(file, self._report) or ()
                file.flush()
                self.size = file.seek(0, os.SEEK_END)
                # A second handle, which keeps the file until its last reader has finished.
                self._file = os.fdopen(os.dup(file.fileno()), "rb")
                weakref.finalize(self, self._file.close)
        except Exception as error:
            if not (cause := known_cause(error)):
                logger.exception("Writing %r failed", self.offer.name)
            self.error = cause or "Something went wrong on the server, and its log says what."
        finally:
            self.done = True

    def _report(self, progress: Progress) -> None:
        if self.idle_seconds() > EXPIRY_SECONDS:
            raise CancelledError(_EXPIRED)
        self.fraction = progress.fraction


class DownloadRoute:
    """ASGI middleware that answers under PREFIX. It belongs behind the app's login."""

    def __init__(self, app: ASGIApp, accounts: Accounts) -> None:
        self._app, self._accounts = app, accounts
        self._downloads: dict[str, _Download] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(f"{PREFIX}/"):
            await self._app(scope, receive, send)
            return
        try:
            response = await self._respond(Request(scope))
        except LaffError as error:
            status = {NotFoundError: 410, ForbiddenError: 403}.get(type(error), 503)
            response = PlainTextResponse(str(error), status)
        response.headers.update(_HEADERS)
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        if request.method != "GET":
            return PlainTextResponse("This route takes GET.", 405, {"Allow": "GET"})
        path = _PATH.fullmatch(request.scope["path"])
        token, step = path.groups() if path else ("", None)
        if step == "/start" and (offer := _offers.get(token)):
            await run_in_threadpool(self._authorise, request, offer)
            started = _Download(offer, self._accounts.folder)
            self._downloads[started.token] = started
            self._expire(started.token)
            return await _status(started)
        if step == "/start" or not (download := self._downloads.get(token)):
            raise NotFoundError(_EXPIRED)
        await run_in_threadpool(self._authorise, request, download.offer)
        download.asked_at = time.monotonic()
        if step or download.error or not download.done:
            return await _status(download)
        headers = {
            "Content-Disposition": attachment(download.offer.name),
            "Content-Length": str(download.size),
        }
        return StreamingResponse(download.chunks(), 200, headers, "application/octet-stream")

    def _authorise(self, request: Request, offer: Offer) -> None:
        secret = request.cookies.get(login_cookie(request.headers.get("host", "")))
        account = Visitor(self._accounts, self._accounts.logged_in, secret).require(offer.role)
        if account.id != offer.account:
            raise ForbiddenError("This download is another account's. Start your own in LAFF.")

    def _expire(self, token: str) -> None:
        if (left := EXPIRY_SECONDS - self._downloads[token].idle_seconds()) > 0:
            asyncio.get_running_loop().call_later(left, self._expire, token)
        else:
            del self._downloads[token]


async def _status(download: _Download) -> Response:
    """A long poll: 202 while the file is being written, and 200 once it can be fetched."""
    deadline = time.monotonic() + _POLL_SECONDS
    while not download.done and time.monotonic() < deadline:
        await asyncio.sleep(_GLANCE_SECONDS)
    address = f"{PREFIX}/{download.token}"
    if not download.done:
        return JSONResponse({"status": f"{address}/status", "fraction": download.fraction}, 202)
    if download.error:
        return PlainTextResponse(download.error, 500)
    return JSONResponse({"file": address, "notes": download.notes})


def attachment(name: str) -> str:
    """A Content-Disposition header (RFC 6266), with an ASCII name for clients that need one."""
    name = re.sub(r"[\x00-\x1f\x7f/\\]", "-", name)
    unaccented = (x for x in unicodedata.normalize("NFKD", name) if not unicodedata.combining(x))
    fallback = re.sub(r"[^A-Za-z0-9._-]+", "_", "".join(unaccented))
    return f"attachment; filename=\"{fallback}\"; filename*=UTF-8''{quote(name, safe='')}"
