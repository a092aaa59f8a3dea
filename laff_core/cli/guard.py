"""Keep other web pages from driving the app through a user's browser."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(headers: Headers, names: frozenset[str]) -> str | None:
    """Why a request may not be served, if it may not. `names` are this server's host names."""
    host = headers.get("host", "").lower()
    if not _is_ours(host, names):
        return "LAFF does not answer to this host name. To allow it, start with --allow-host NAME."
    origin = headers.get("origin")
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return "LAFF does not take requests from other web pages."
    return None


def _is_ours(host: str, names: frozenset[str]) -> bool:
    # A page can point its own name at this machine, and then counts as the same origin. It cannot
    # do that with a bare address.
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or name in names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


class SameOriginOnly:
    """ASGI middleware that checks Host and Origin on every route, and forbids framing."""

    def __init__(self, app: ASGIApp, names: frozenset[str]) -> None:
        self.app = app
        self.names = names

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Frame-Options"] = "SAMEORIGIN"
            await send(message)

        reason = None if scope["type"] == "lifespan" else refusal(Headers(scope=scope), self.names)
        if reason is None:
            await self.app(scope, receive, send_unframed)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(reason, status_code=403)(scope, receive, send)
