"""The login page: the only page that needs no login."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import jinja2
from anyio import CapacityLimiter, to_thread
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

import laff_app
from laff_core.auth import passwords
from laff_core.auth.rate_limiter import TooManyAttemptsError
from laff_core.auth.service import LOGIN_LASTS, Account, Accounts
from laff_core.auth.visitor import ANYONE, Visitor, login_cookie

PATH = "/login"
_FORM_BYTES = 20_000
_MOST_WAITING = 32
_ASSETS = Path(laff_app.__path__[0], "assets")
_UNCACHED = {"Cache-Control": "no-store"}


def login_address(wanted: str) -> str:
    return PATH if wanted == "/" else f"{PATH}?{urlencode({'next': wanted})}"


def own_path(wanted: str) -> str:
    """`wanted` if it is a path on this server, and otherwise "/".

    Browsers read //x and /\\x as another host, and first drop any tab or line break.
    """
    is_own = re.fullmatch(r"/(?!/)[!-\[\]-~]{0,4000}", wanted) and not wanted.startswith(PATH)
    return wanted if is_own else "/"


class Login:
    """The handler of the login form."""

    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        # Threads of their own, so that a flood of attempts leaves the app's alone.
        self._threads = CapacityLimiter(passwords.AT_ONCE)

    async def respond(
        self, request: Request, visitor: Visitor, account: Account | None
    ) -> Response:
        wanted = own_path(request.query_params.get("next", "/"))
        onward = RedirectResponse(wanted, 303, _UNCACHED)
        if request.method != "POST":
            return onward if account else _page(wanted, logged_out=bool(visitor.secret))
        if account is ANYONE:
            return onward
        form = await _form(request)
        name = form.get("name", "")
        try:
            if self._threads.statistics().tasks_waiting >= _MOST_WAITING:
                raise TooManyAttemptsError(5)
            attempt = name, form.get("password", ""), request.client.host if request.client else ""
            secret = await to_thread.run_sync(
                self._accounts.log_in, *attempt, limiter=self._threads
            )
        except TooManyAttemptsError as error:
            response = _page(wanted, name, str(error), 429)
            response.headers["Retry-After"] = str(error.seconds)
            return response
        if secret is None:
            return _page(wanted, name, "The name or the password is wrong.", 401)
        if account and visitor.secret:
            # Tabs that are open under the browser's earlier login must not go on as that person.
            await to_thread.run_sync(self._accounts.log_out, visitor.secret)
        # A proxy may not say that it speaks https, but the browser does.
        addresses = (f"{request.scope['scheme']}:", request.headers.get("origin", ""))
        onward.set_cookie(
            login_cookie(request.headers.get("host", "")),
            secret,
            int(LOGIN_LASTS.total_seconds()),
            secure=any(address.startswith("https:") for address in addresses),
            httponly=True,
            # Strict would show the login page to whoever follows a link from another site.
            samesite="lax",
        )
        return onward


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for part in request.stream():
        body += part
        if len(body) > _FORM_BYTES:
            return {}
    return dict(parse_qsl(body.decode(errors="replace")))


def _page(
    wanted: str, name: str = "", refusal: str = "", status: int = 200, logged_out: bool = False
) -> Response:
    action = login_address(wanted)
    html = _template().render(action=action, name=name, refusal=refusal, logged_out=logged_out)
    return HTMLResponse(html, status, _UNCACHED)


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(str(_ASSETS)), autoescape=True)
    icon = (_ASSETS / "icon.svg").read_text(encoding="utf-8")
    return pages.get_template("login.html", globals={"icon": icon})
