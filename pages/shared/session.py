"""What one browser tab is working on: its project, its user and its address."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import quote, unquote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import streamlit as st

from laff_core import Project
from laff_core.auth.account_admin import AccountAdmin
from laff_core.auth.guard import guarded
from laff_core.auth.service import Account, Accounts
from laff_core.auth.visitor import Visitor, login_cookie
from laff_core.frontend import NotFoundError

_LAUNCH = "laff_launch"
_PROJECT = "laff_project"
_PROJECT_ID = "laff_project_id"
_CURATOR = "laff_curator"
_LANGUAGE = "laff_language"
_VISITOR = "laff_visitor"
_VISIT_NUMBER = "laff_visit_number"
# Page state under this prefix belongs to one project, and goes when the project changes.
_SCOPED = "project/"


@dataclass(frozen=True)
class Launch:
    """What the server was started with. `project` is the one that a bare address opens."""

    workspace: Path
    project: str
    accounts: Accounts


def recognise(launch: Launch) -> Account | None:
    """Settle who this run is for. None means that they have to log in."""
    secret = st.context.cookies.get(login_cookie(st.context.headers.get("host", "")))
    known: Visitor | None = st.session_state.get(_VISITOR)
    if known and known.secret != secret:
        # A tab that reconnects under another login must keep nothing of the first.
        st.session_state.clear()
    if _VISITOR not in st.session_state:
        st.session_state[_VISITOR] = Visitor(launch.accounts, launch.accounts.logged_in, secret)
        set_curator(unquote(st.context.cookies.get(_CURATOR, "")))
        set_display_language(unquote(st.context.cookies.get(_LANGUAGE, "")))
    st.session_state[_LAUNCH] = launch
    return _visitor().account()


def begin(launch: Launch) -> list[str]:
    """Settle this run's project, and return the names of all that there are."""
    names = Project.names(launch.workspace)
    previous = st.session_state.get(_PROJECT)
    usual = next((name for name in (launch.project, *names) if name in names), None)
    # A tab stays with a project that has been deleted, or its next click would act on another.
    current = param("project") or previous or usual
    if current != previous or (current not in names and _PROJECT_ID in st.session_state):
        _drop_project_state()
    st.session_state[_PROJECT] = current
    return names


def was_replaced(name: str) -> bool:
    """Whether another project has taken the name of this tab's since its last run."""
    id = _shared_project(workspace(), name).id
    if replaced := st.session_state.get(_PROJECT_ID, id) != id:
        _drop_project_state()
    st.session_state[_PROJECT_ID] = id
    return replaced


def _drop_project_state() -> None:
    st.session_state.pop(_PROJECT_ID, None)
    for key in [key for key in st.session_state if str(key).startswith(_SCOPED)]:
        del st.session_state[key]


def note_page(page: str) -> None:
    last, number = st.session_state.get(_VISIT_NUMBER, (page, 0))
    st.session_state[_VISIT_NUMBER] = page, number + (page != last)


def visit_number() -> int:
    """A number that changes whenever this tab goes to another page."""
    return st.session_state[_VISIT_NUMBER][1]


def workspace() -> Path:
    return st.session_state[_LAUNCH].workspace


def account_admin() -> AccountAdmin:
    return AccountAdmin(st.session_state[_LAUNCH].accounts, _visitor())


def account() -> Account:
    return _visitor().require("viewer")


def login_fingerprint() -> str:
    return _visitor().fingerprint()


def account_name() -> str | None:
    """The name of this tab's account, or None where there are no accounts."""
    return account().name or None


def project_name() -> str | None:
    return st.session_state[_PROJECT]


def scoped(key: str) -> str:
    """A session or widget key whose value is dropped when the user changes project."""
    return f"{_SCOPED}{project_name()}/{key}"


def open_project(name: str, create: bool = False) -> Project:
    """A guarded project.

    The only way from a page to a project, so that every call is checked against the role.
    """
    if create:
        _visitor().require("admin")
        Project.create(workspace(), name, curator())
    return guarded(_shared_project(workspace(), name), _visitor())


def leave_project() -> None:
    """Let go of a project that this tab has deleted."""
    st.session_state[_PROJECT] = None


def _still_exists(project: Project) -> bool:
    """Any tab or program may delete a project, and make another of the same name."""
    try:
        project.settings()
    except NotFoundError:
        project.close()
        return False
    return True


@st.cache_resource(show_spinner=False, validate=_still_exists)
def _shared_project(workspace: Path, name: str) -> Project:
    """One object for all tabs, so that they share its models and caches."""
    return Project.open(workspace, name)


def curator() -> str:
    """The name that this tab's changes are stored under."""
    return account_name() or _visitor().given_name


def set_curator(name: str) -> None:
    _visitor().give_name(name)


def keep_curator() -> None:
    """Have the browser remember the name for its next visit."""
    _keep_cookie(_CURATOR, curator())


def display_language() -> str | None:
    """The language in which this person reads labels, in each project that has it."""
    return _visitor().display_language


def set_display_language(code: str | None) -> None:
    _visitor().display_language = code or None


def keep_display_language() -> None:
    _keep_cookie(_LANGUAGE, display_language() or "")


def _keep_cookie(name: str, value: str) -> None:
    cookie = f"{name}={quote(value, safe='')}; path=/; max-age=31536000; samesite=strict"
    st.html(
        f"<script>document.cookie = {json.dumps(cookie)}</script>", unsafe_allow_javascript=True
    )


def param(name: str) -> str | None:
    """A value from the address bar."""
    return st.query_params.get(name) or None


def set_params(**params: object) -> None:
    """Change the address bar in one step of the browser's history. None removes a value."""
    merged = {"project": project_name(), **st.query_params.to_dict(), **params}
    wanted = {name: str(value) for name, value in merged.items() if value is not None}
    if wanted != st.query_params.to_dict():
        st.query_params.from_dict(wanted)


def local_time(moment: datetime) -> str:
    """`moment` by the clock of the user's browser, such as "3 Mar 2025, 14:05"."""
    try:
        local = moment.astimezone(ZoneInfo(st.context.timezone or ""))
    except (ZoneInfoNotFoundError, ValueError):
        local = moment.astimezone(timezone(timedelta(minutes=-(st.context.timezone_offset or 0))))
    return f"{local.day} {local:%b %Y, %H:%M}"


def _visitor() -> Visitor:
    return st.session_state[_VISITOR]
