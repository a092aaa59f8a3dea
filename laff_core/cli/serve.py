"""`laff serve`: the app, its REST API and one worker."""

import errno
import ipaddress
import re
import signal
import socket
import sys
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

import typer

from laff_core.cli.options import ProjectOption, WorkspaceOption, value
from laff_core.cli.supervisor import supervised
from laff_core.errors import InputError, LaffError

if TYPE_CHECKING:
    from laff_core.auth.service import Accounts

LOOPBACK = "127.0.0.1"
PORT = 8501
_UNENCRYPTED = "Passwords and tokens cross the network unencrypted, unless a proxy adds https."

HostOption = Annotated[
    str, value("ADDRESS", "Where to listen. Any other than loopback needs accounts.")
]
PortOption = Annotated[int, value("N", "The port, or 0 for any free one.", min=0, max=65535)]
BrowserOption = Annotated[bool, typer.Option(help="Open the app in a web browser.")]
AllowHostOption = Annotated[
    list[str] | None,
    value("NAME", "A further host name that users reach this server by. It may be repeated."),
]
AllowOriginOption = Annotated[
    list[str] | None,
    value("ORIGIN", "A web page, as https://HOST, that may call the API. It may be repeated."),
]

_STREAMLIT_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.allowedOrigins": [],
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "global.developmentMode": False,
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.level": "warning",
    # A full collection after every rerun takes longer than the rerun, once torch is loaded.
    "runner.postScriptGC": False,
    # These outrank a user's own Streamlit settings, which are meant for other apps.
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": 2000,
}


def serve(
    host: HostOption = LOOPBACK,
    port: PortOption = PORT,
    browser: BrowserOption = False,
    allow_host: AllowHostOption = None,
    allow_origin: AllowOriginOption = None,
    workspace: WorkspaceOption = None,
    project: ProjectOption = "default",
) -> None:
    """Serve the app and the REST API, with one worker."""
    origins = [checked_origin(origin) for origin in allow_origin or ()]
    accounts = accounts_for(workspace, host, allow_host or ())
    with listen(host, port) as listener:
        run_app(listener, accounts, project, browser, [host, *(allow_host or ())], origins)


def accounts_for(workspace: Path | None, host: str, host_names: Sequence[str]) -> "Accounts":
    """The workspace's accounts, which it must have if others could reach the server."""
    from laff_core.auth.service import Accounts

    accounts, reason = Accounts(workspace), exposure(host, host_names)
    if not accounts.required() and reason:
        raise InputError(
            f"{reason}, and the workspace has no accounts. Add one with `laff users add NAME`, "
            "and start again."
        )
    return accounts


def exposure(host: str, host_names: Sequence[str]) -> str | None:
    """Why people on other machines could reach the server, if they could."""
    if not ipaddress.ip_address(_address(host, 0)[1][0]).is_loopback:
        return f"With --host {host}, other machines could reach LAFF"
    for name in host_names:
        if not f".{name.lower()}".endswith(".localhost"):
            return f"With --allow-host {name}, other machines could reach LAFF through a proxy"
    return None


def checked_origin(origin: str) -> str:
    """The origin as a browser writes it."""
    form = r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]+)?/?"
    if not (parts := re.fullmatch(form, origin.lower())):
        raise InputError(
            f"“{origin}” is not an origin. Give --allow-origin the start of the page's address, "
            "such as https://catalogue.example or http://localhost:3000."
        )
    scheme, host, port = parts.groups("")
    is_usual = (scheme, port) in (("http", ":80"), ("https", ":443"))
    return f"{scheme}://{host}{'' if is_usual else port}"


def listen(host: str, port: int) -> socket.socket:
    """Take the port first of all, so that a busy one is reported before anything is started."""
    family, address = _address(host, port)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise LaffError(
                f"Port {port} is in use, perhaps by LAFF itself. "
                "Stop that program, or choose another port with --port."
            ) from None
        if error.errno == errno.EADDRNOTAVAIL:
            raise InputError(f"{host} is not an address of this machine. Check --host.") from None
        raise LaffError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit this. Without it, each small reply waits for the one before to be acked.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return family, socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
    except (socket.gaierror, UnicodeError):
        raise InputError(f"“{host}” is not a known host name or address. Check --host.") from None


def run_app(
    listener: socket.socket,
    accounts: "Accounts",
    project: str,
    browser: bool,
    host_names: Sequence[str],
    origins: Sequence[str] = (),
) -> None:
    """Serve on `listener` until a signal says to stop."""
    # Uvicorn raises the signal again once it has stopped, and the worker must still be stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    worker = [sys.executable, "-P", "-m", "laff_core", "worker", "--exit-with-stdin"]
    # The worker comes first, so that queued jobs start while the server's libraries load.
    with suppress(KeyboardInterrupt), supervised([*worker, "--workspace", str(accounts.folder)]):
        _run_server(listener, accounts, project, browser, host_names, origins)


def _run_server(
    listener: socket.socket,
    accounts: "Accounts",
    project: str,
    browser: bool,
    host_names: Sequence[str],
    origins: Sequence[str],
) -> None:
    import streamlit as st
    import uvicorn
    from streamlit.web.bootstrap import load_config_options

    from laff_core.api.access import PREFIX, Access
    from laff_core.api.limits import KEEP_ALIVE_SECONDS
    from laff_core.api.server import with_api

    workspace = accounts.folder
    host, port = listener.getsockname()[:2]
    own = {
        "server.address": host,
        "server.port": port,
        # A traceback names the server's files. It is in the log too.
        "client.showErrorDetails": "type" if accounts.required() else "full",
    }
    load_config_options({**_STREAMLIT_OPTIONS, **_theme(), **own})

    from laff_app.app import main
    from laff_app.pages.shared.notices import show_script_error
    from laff_app.pages.shared.session import Launch

    @asynccontextmanager
    async def announce(app: object) -> AsyncIterator[None]:
        print(f"LAFF is at {address_of(host, port)} (Ctrl+C stops it)", file=sys.stderr)
        print(f"REST API: {address_of(host, port)}{PREFIX}/", file=sys.stderr)
        print(f"Workspace: {workspace}", file=sys.stderr)
        if not ipaddress.ip_address(host).is_loopback:
            print(_UNENCRYPTED, file=sys.stderr)
        if browser:
            Thread(target=webbrowser.open, args=[address_of(host, port)], daemon=True).start()
        yield

    names = frozenset(name.lower() for name in (socket.gethostname(), *host_names))
    pages = st.App(
        partial(main, Launch(workspace, project, accounts)),
        lifespan=announce,
        on_script_error=show_script_error,
    )
    app = with_api(pages, workspace, Access(names, frozenset(origins)), accounts)
    # App.run would also watch files and look up this machine's public address on the internet.
    config = uvicorn.Config(
        app, log_level="warning", timeout_keep_alive=KEEP_ALIVE_SECONDS, timeout_graceful_shutdown=3
    )
    uvicorn.Server(config).run(sockets=[listener])


def address_of(host: str, port: int) -> str:
    """Where a browser on this machine finds the server."""
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _theme() -> dict[str, Any]:
    from laff_app.pages.shared.assets import asset_path

    return dict(_dotted(tomllib.loads(asset_path("theme.toml").read_text(encoding="utf-8"))))


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield from _dotted(entry, f"{prefix}{name}.")
        else:
            yield prefix + name, entry
