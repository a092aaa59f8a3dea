"""What surrounds every page: the sidebar, the choice of project and the display of errors."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from typing import NamedTuple

import streamlit as st

from laff_app.pages.shared import links, session
from laff_app.pages.shared.assets import asset_path
from laff_app.pages.shared.languages import choose_display_language
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_core.auth.service import Account

_STYLE = f"<style>{asset_path('app.css').read_text(encoding='utf-8')}</style>"
_LOGO = asset_path("logo.svg").read_text(encoding="utf-8")
_LOGIN_WATCH = asset_path("login_watch.js").read_text(encoding="utf-8")
_ICON = asset_path("icon.svg").read_text(encoding="utf-8")


class Entry(NamedTuple):
    """A page. Its code is `render` in pages/NAME/page.py, and NAME is its address too."""

    name: str
    icon: str
    needs_project: bool = True


_HOME = Entry("home", "home", needs_project=False)
_ACCOUNT = Entry("account", "person", needs_project=False)


def show_app(launch: session.Launch, groups: Mapping[str, Sequence[Entry]]) -> None:
    account = session.recognise(launch)
    if account is None:
        # The server answers this address with the login page by now.
        st.html("<script>location.reload()</script>", unsafe_allow_javascript=True)
        return
    names = session.begin(launch)
    entries = [_HOME, _ACCOUNT, *(entry for group in groups.values() for entry in group)]
    pages = {
        entry.name: st.Page(
            partial(_render, entry, names),
            title=entry.name.title(),
            url_path=entry.name,
            default=entry is _HOME,
        )
        for entry in entries
    }
    links.register(pages)
    # Streamlit's own menu would drop the project from the address, so the sidebar draws one.
    current = st.navigation(list(pages.values()), position="hidden")
    session.note_page(current.url_path)
    st.set_page_config(f"{current.title} · LAFF", _ICON, "wide", initial_sidebar_state=208)
    st.logo(_LOGO, size="large", icon_image=_ICON)
    with st.sidebar:
        _project_switcher(names, current.url_path or _HOME.name)
        if (name := session.project_name()) and name in names:
            with shown_errors():
                choose_display_language(session.open_project(name))
        _menu(groups)
        if account.name:
            _logged_in(account)
        else:
            _curator_name()
        if session.display_language():
            session.keep_display_language()
        st.html(_STYLE)
        watch = _LOGIN_WATCH.replace("STANDING", session.login_fingerprint())
        st.html(f"<script>{watch}</script>", unsafe_allow_javascript=True)
    current.run()


def _render(entry: Entry, names: Sequence[str]) -> None:
    name = session.project_name()
    with shown_errors():
        if name is not None and name in names:
            if session.was_replaced(name):
                advice = "A new project has the same name. Nothing that you just did was stored."
                empty_state("This project was deleted", advice, entry.name, "Open the new one")
                return
            project = session.open_project(name)
        elif entry.needs_project:
            _no_project(name)
            return
        else:
            project = None
        import_module(f"laff_app.pages.{entry.name}.page").render(project)


def _no_project(name: str | None) -> None:
    if name is None:
        empty_state("No project yet", "Make one, and give it documents and labels.", "start")
    else:
        advice = "Choose another in the sidebar, or make a new one."
        empty_state(f"There is no project called “{plain(name, 60)}”", advice, "start")


def _project_switcher(names: Sequence[str], page: str) -> None:
    if not names:
        return
    key, name = "laff_switcher", session.project_name()

    def switch() -> None:
        st.session_state["laff_switch_to"] = st.session_state[key]

    if chosen := st.session_state.pop("laff_switch_to", None):
        links.open_page(page, project=chosen)
    st.session_state[key] = name if name in names else None
    st.selectbox("Project", names, key=key, on_change=switch, label_visibility="collapsed")


def _menu(groups: Mapping[str, Sequence[Entry]]) -> None:
    with st.container(key="laff_menu", gap=None):
        for title, entries in groups.items():
            if entries:
                st.caption(title)
            for entry in entries:
                links.page_link(entry.name, entry.name.title(), f":material/{entry.icon}:")


def _logged_in(account: Account) -> None:
    with st.container(key="laff_account", gap=None):
        links.page_link(_ACCOUNT.name, plain(account.name, 18), f":material/{_ACCOUNT.icon}:")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(account.role.title())
            st.button("Log out", type="tertiary", on_click=session.account_admin().log_out)


def _curator_name() -> None:
    key = "laff_curator_box"
    st.session_state[key] = session.curator()
    st.text_input(
        "Your name",
        key=key,
        max_chars=60,
        icon=":material/person:",
        on_change=lambda: session.set_curator(st.session_state[key]),
    )
    session.keep_curator()
