"""The Account page: a user's password and tokens."""

import streamlit as st

from laff_app.pages.account.people import show_people
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, empty_state, shown_errors, warn
from laff_core import InputError, Project
from laff_core.auth import names, passwords
from laff_core.auth.account_admin import AccountAdmin
from laff_core.auth.tokens import Token
from laff_core.frontend import ROLES, covers

_ABLE = {
    "viewer": "You can read, get suggestions and export.",
    "curator": "You can read, correct, fill the inbox, edit labels and retrain.",
    "admin": "You can do everything, in every project.",
}


def render(project: Project | None) -> None:
    st.title("Account", anchor=False)
    me = session.account()
    if not me.name:
        advice = "To share it with a team, run `laff users add NAME` on the server."
        empty_state("This workspace has no accounts", advice)
        return
    st.markdown(f"**{plain(me.name)}** :gray-badge[{me.role}] &nbsp; {_ABLE[me.role]}")
    sections = {"Password": _password, "API tokens": _show_tokens}
    if roles.may("admin"):
        sections = {"Accounts": show_people, **sections}
    for tab, section in zip(st.tabs(list(sections), width=900), sections.values(), strict=True):
        with tab, shown_errors():
            section(session.account_admin())


def _password(accounts: AccountAdmin) -> None:
    with st.form("own_password", border=False, width=360, clear_on_submit=True):
        current = st.text_input(
            "Current password", type="password", autocomplete="current-password"
        )
        new, again = (
            st.text_input(label, type="password", autocomplete="new-password")
            for label in ("New password", "New password again")
        )
        st.caption(
            f"At least {passwords.SHORTEST} characters. Changing it logs you out everywhere else. "
            "Your tokens keep working."
        )
        if st.form_submit_button("Change the password", type="primary"):
            with shown_errors():
                if new != again:
                    raise InputError("The two new passwords differ. Type them again.")
                accounts.change_password(current, new)
                st.success("Your password is changed.", icon=":material/check:")


def _show_tokens(accounts: AccountAdmin) -> None:
    st.markdown("A token lets a program use the REST API in your name, until you revoke it.")
    offered = [role for role in ROLES if covers(session.account().role, role)]
    form = st.form("new_token", border=False, clear_on_submit=True)
    with form, st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "What it is for", placeholder="such as catalogue", max_chars=names.LONGEST
        )
        role = st.selectbox("The token's role", offered, format_func=str.title, width=160)
        asked = st.form_submit_button("Create a token", type="primary")
    with st.container(), shown_errors():
        if asked:
            secret = accounts.create_token(name, role)
            st.success("Copy the token now. It is not shown again.", icon=":material/key:")
            st.code(secret, language=None)
            st.caption("Send it as `Authorization: Bearer TOKEN`, or as the password of Basic.")
    with st.container(key="laff_rows_tokens", gap=None):
        for token in reversed(accounts.tokens()):
            with st.container(key=f"token_{token.id}"):
                _row(accounts, token)


def _row(accounts: AccountAdmin, token: Token) -> None:
    def revoke() -> None:
        with shown_errors(warn):
            confirm_done(f"Revoked {accounts.revoke_token(token.id).name}.")

    name, use, action = st.columns([5, 3.5, 1.3], vertical_alignment="center")
    mine = token.account.id == session.account().id
    owner = "" if mine else f" :gray[of {plain(token.account.name)}]"
    name.markdown(f"**{plain(token.name)}** :gray-badge[{token.role}]{owner}")
    used = token.last_used_at and f"Last used {session.local_time(token.last_used_at)}"
    use.caption(f"Made {session.local_time(token.created_at)}  \n{used or 'Never used'}")
    action.button("Revoke", key=f"revoke_{token.id}", width="stretch", on_click=revoke)
