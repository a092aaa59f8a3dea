"""Authentication middleware: a login cookie for the app, and a token for the API.

They settle who is asking. What that person may do to a project is up to `auth/guard.py`.
"""

import base64
import ipaddress
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from laff_core.api import login
from laff_core.api.access import host_name, refuse
from laff_core.api.problems import problem
from laff_core.auth.service import Account, Accounts
from laff_core.auth.tokens import Tokens
from laff_core.auth.visitor import ANYONE, Visitor, login_cookie
from laff_core.errors import ForbiddenError, LaffError

# Open tabs ask here whether they still show the right person.
FINGERPRINT_PATH = f"{login.PATH}/standing"

_READING = ("GET", "HEAD")
_VISITOR = "laff.visitor"
_FORWARDED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_NEEDS_ACCOUNTS = (
    "This request was passed on from elsewhere, and LAFF serves others only with accounts. "
    "Add one on the server with `laff users add NAME`."
)
# The cause may name the server's files, and it is not yet known who is asking.
_UNAVAILABLE = "LAFF cannot use its database just now. Try again soon, or run `laff doctor`."


class _AuthMiddleware:
    """ASGI middleware that fails shut."""

    def __init__(self, app: ASGIApp, accounts: Accounts) -> None:
        self._app, self._accounts = app, accounts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        visitor = self._visitor(connection)
        try:
            account = await run_in_threadpool(visitor.account)
        except LaffError:
            await refuse(scope, receive, send, 503, _UNAVAILABLE)
            return
        if account is ANYONE and _was_passed_on(connection.headers):
            await refuse(scope, receive, send, 403, _NEEDS_ACCOUNTS)
        else:
            await self._admit(visitor, account, scope, receive, send)

    def _visitor(self, connection: HTTPConnection) -> Visitor:
        cookie = connection.cookies.get(login_cookie(connection.headers.get("host", "")))
        return Visitor(self._accounts, self._accounts.logged_in, cookie)

    async def _admit(
        self, visitor: Visitor, account: Account | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        raise NotImplementedError


class CookieAuthMiddleware(_AuthMiddleware):
    """Authentication by login cookie, for the app.

    Before every page, file, upload, download and websocket.
    """

    def __init__(self, app: ASGIApp, accounts: Accounts) -> None:
        super().__init__(app, accounts)
        self._login = login.Login(accounts)

    async def _admit(
        self, visitor: Visitor, account: Account | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if scope["type"] == "websocket":
            if account is None:
                await refuse(scope, receive, send, 401, "Log in first.")
            else:
                await self._app(scope, _while_logged_in(visitor, receive, send), send)
            return
        try:
            answer = await self._own_answer(Request(scope, receive), visitor, account)
        except ClientDisconnect:
            return
        except ForbiddenError as error:
            answer = PlainTextResponse(str(error), 403)
        except LaffError:
            answer = PlainTextResponse(_UNAVAILABLE, 503)
        await (answer or self._app)(scope, receive, send)

    async def _own_answer(
        self, request: Request, visitor: Visitor, account: Account | None
    ) -> Response | None:
        scope = request.scope
        if scope["path"] == login.PATH:
            return await self._login.respond(request, visitor, account)
        if scope["path"] == FINGERPRINT_PATH:
            fingerprint = await run_in_threadpool(visitor.fingerprint)
            return PlainTextResponse(fingerprint, headers={"Cache-Control": "no-store"})
        if account is None:
            if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
                wanted = b"?".join(filter(None, [scope["raw_path"], scope["query_string"]]))
                return RedirectResponse(login.login_address(wanted.decode("latin-1")), 303)
            return PlainTextResponse(f"Log in first, at {login.PATH}.", 401)
        if request.method not in _READING:
            # These are uploads, which are held in memory before any page has seen them.
            await run_in_threadpool(visitor.require, "curator")
        return None


class TokenAuthMiddleware(_AuthMiddleware):
    """Authentication by token, for the API.

    A browser's login also serves for reading, so that links into the API work.
    """

    def __init__(self, app: ASGIApp, accounts: Accounts) -> None:
        super().__init__(app, accounts)
        self._tokens = Tokens(accounts)

    def _visitor(self, connection: HTTPConnection) -> Visitor:
        token = _token(connection.headers.get("authorization", ""))
        if token is None and connection.scope.get("method") in _READING:
            return super()._visitor(connection)
        return Visitor(self._accounts, self._tokens.holder, token)

    async def _admit(
        self, visitor: Visitor, account: Account | None, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if scope["type"] != "http":
            await refuse(scope, receive, send, 404, "The API has no websocket.")
        elif account is None:
            detail = (
                "This needs a token that has not been revoked: send `Authorization: Bearer TOKEN`. "
                "Make one on your account's page, or with `laff tokens create`."
            )
            # Some clients send a password only once they are asked for it.
            challenge = {"WWW-Authenticate": 'Bearer realm="LAFF", Basic realm="LAFF"'}
            await problem(401, detail, challenge)(scope, receive, send)
        else:
            await self._app({**scope, _VISITOR: visitor}, receive, send)


def _was_passed_on(headers: Headers) -> bool:
    """A proxy or a forwarded port makes everyone look as if they were on this machine."""
    with suppress(ValueError):
        address = ipaddress.ip_address(host_name(headers.get("host", "")))
        if not (address.is_loopback or address.is_unspecified):
            return True
    return any(name in headers for name in _FORWARDED)


def _while_logged_in(visitor: Visitor, receive: Receive, send: Send) -> Receive:
    """A websocket outlives the login that opened it, so each of its messages is checked."""

    async def checked() -> Message:
        message = await receive()
        if message["type"] == "websocket.receive":
            with suppress(LaffError):
                if await run_in_threadpool(visitor.account):
                    return message
            await send({"type": "websocket.close", "code": 1008})
            return {"type": "websocket.disconnect", "code": 1008}
        return message

    return checked


def _token(authorization: str) -> str | None:
    """With Basic it is the password, under any name."""
    scheme, _, value = authorization.strip().partition(" ")
    if scheme.lower() == "bearer":
        return value.strip()
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(value).decode("latin-1").rpartition(":")[2]
    return None


def visitor_of(request: Request) -> Visitor:
    return request.scope[_VISITOR]
