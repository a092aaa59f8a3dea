"""Host and origin checks, which keep other web pages out. Every request passes through here."""

import ipaddress
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote, urlsplit

from fastapi import Depends, Header
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from laff_core.api.problems import problem

PREFIX = "/v1"
ANONYMOUS = "api"

_ALWAYS = {"X-Frame-Options": "SAMEORIGIN", "Referrer-Policy": "same-origin"}
_API = {**_ALWAYS, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
# Whatever a page holds, the browser asks no other site for anything.
_POLICY = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'"
_APP = {**_ALWAYS, "Content-Security-Policy": _POLICY}


@dataclass(frozen=True, slots=True)
class Access:
    """The hosts and origins that the server accepts.

    In lower case: the server's host names, and the web pages that may call its API.
    """

    names: frozenset[str] = frozenset()
    origins: frozenset[str] = frozenset()

    def refusal(self, headers: Headers, to_api: bool) -> str | None:
        """Why a request may not be served, if it may not."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_ours(host):
            return (
                "LAFF does not answer to this host name. To allow it, start with --allow-host NAME."
            )
        if origin is None:
            welcome = not _is_embedded(headers)
        else:
            own = (f"http://{host}", f"https://{host}")
            welcome = origin.lower() in own or (to_api and origin.lower() in self.origins)
        if welcome:
            return None
        remedy = " To let one call the API, start with --allow-origin ORIGIN." if to_api else ""
        return f"LAFF does not take requests from other web pages.{remedy}"

    def _is_ours(self, host: str) -> bool:
        # A page can point its own name at this machine, and then counts as the same origin. It
        # cannot do that with a bare address.
        try:
            name = host_name(host)
            return name == "localhost" or name in self.names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def host_name(host: str) -> str:
    """A Host header without its port. A malformed one raises ValueError."""
    return urlsplit(f"//{host}").hostname or ""


def _is_embedded(headers: Headers) -> bool:
    """Other pages ask for images, scripts and frames with no Origin. A link is fine."""
    foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return foreign and headers.get("sec-fetch-dest") != "document"


def is_api(scope: Scope) -> bool:
    return scope["type"] != "lifespan" and f"{scope['path']}/".startswith(f"{PREFIX}/")


async def refuse(scope: Scope, receive: Receive, send: Send, status: int, reason: str) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    else:
        response = problem(status, reason) if is_api(scope) else PlainTextResponse(reason, status)
        await response(scope, receive, send)


class AccessMiddleware:
    """ASGI middleware that refuses foreign hosts and origins, around all that is served."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_API if to_api else _APP)
            await send(message)

        to_api = is_api(scope)
        reason = self._access.refusal(Headers(scope=scope), to_api)
        if reason is None:
            await self._app(scope, receive, send_guarded)
        else:
            await refuse(scope, receive, send_guarded, 403, reason)


async def caller(
    name: Annotated[
        str,
        Header(
            alias="LAFF-User",
            max_length=600,
            description="The name that changes are stored under, percent-encoded. "
            "Where there are accounts it is ignored, and they take the account's name.",
        ),
    ] = ANONYMOUS,
) -> str:
    """The name that a request gives. The project's handle puts an account's in its place."""
    # Headers arrive as Latin-1, but curl sends a name as it was typed.
    with suppress(UnicodeError):
        name = name.encode("latin-1").decode()
    return " ".join(unquote(name).split()) or ANONYMOUS


Caller = Annotated[str, Depends(caller)]
