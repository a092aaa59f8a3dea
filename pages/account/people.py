"""An admin's list of accounts."""

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors, warn
from laff_core.auth import names, passwords
from laff_core.auth.account_admin import AccountAdmin
from laff_core.auth.service import Account
from laff_core.frontend import PURPOSES, ROLES

_LAST_ADMIN = "This is the last admin. Make someone else an admin first."
_PASSWORD_HELP = f"At least {passwords.SHORTEST} characters. They can change it once logged in."


def show_people(accounts: AccountAdmin) -> None:
    everyone = accounts.everyone()
    admins = [account for account in everyone if account.role == "admin"]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("A role holds in every project, and a change applies at once.", width="stretch")
        if st.button("Add an account", type="primary", icon=":material/person_add:"):
            _add(accounts)
    with st.container(key="laff_rows_accounts", gap=None):
        for account in everyone:
            with st.container(key=f"account_{account.id}"):
                _row(accounts, account, is_last_admin=admins == [account])
    st.caption("  \n".join(f"**{role.title()}** · {PURPOSES[role]}" for role in ROLES))


def _row(accounts: AccountAdmin, account: Account, is_last_admin: bool) -> None:
    name, role, actions = st.columns([4.5, 2, 3.2], vertical_alignment="center")
    is_me = account.id == session.account().id
    with name, st.container(gap=None):
        st.markdown(f"**{plain(account.name)}**" + " :gray[(you)]" * is_me)
        last = account.last_login_at
        st.caption(f"Last logged in {session.local_time(last)}" if last else "Has not logged in")
    # The stored role is in the key, so that the box follows a change made elsewhere.
    key = f"role_{account.id}_{account.role}"

    def set_role() -> None:
        with shown_errors(warn):
            chosen, st.session_state[key] = st.session_state[key], account.role
            changed = accounts.set_role(account.name, chosen)
            confirm_done(f"{changed.name} now has the role {changed.role}.")

    st.session_state.setdefault(key, account.role)
    role.selectbox(
        f"Role of {plain(account.name)}",
        ROLES,
        format_func=str.title,
        key=key,
        on_change=set_role,
        disabled=is_last_admin,
        label_visibility="collapsed",
    )
    with actions, st.container(horizontal=True, horizontal_alignment="right"):
        if not is_me and st.button("Set a password", key=f"reset_{account.id}"):
            _reset(accounts, account)
        help = _LAST_ADMIN if is_last_admin else None
        if st.button("Remove", key=f"remove_{account.id}", disabled=is_last_admin, help=help):
            _remove(accounts, account)


@st.dialog("Add an account")
def _add(accounts: AccountAdmin) -> None:
    with st.form("new_account", border=False):
        name = st.text_input(
            "Name", max_chars=names.LONGEST, help="For logging in, and on their corrections."
        )
        password = _new_password()
        role = st.radio(
            "Role",
            ROLES,
            ROLES.index("curator"),
            format_func=str.title,
            captions=list(PURPOSES.values()),
        )
        if st.form_submit_button("Add the account", type="primary"):
            with shown_errors():
                confirm_done(f"Added {accounts.add(name, password, role).name}.")
                st.rerun()


@st.dialog("Set a password")
def _reset(accounts: AccountAdmin, account: Account) -> None:
    st.markdown(f"This logs **{plain(account.name)}** out everywhere. Their tokens keep working.")
    with st.form("reset_password", border=False):
        password = _new_password()
        if st.form_submit_button("Set the password", type="primary"):
            with shown_errors():
                accounts.reset_password(account.name, password)
                confirm_done(f"Changed the password of {account.name}.")
                st.rerun()


@st.dialog("Remove this account?")
def _remove(accounts: AccountAdmin, account: Account) -> None:
    st.markdown(
        f"**{plain(account.name)}** is logged out, and their tokens stop working. "
        "Their corrections stay, under their name."
    )
    if st.button("Remove the account", type="primary"):
        with shown_errors():
            accounts.remove(account.name)
            confirm_done(f"Removed {account.name}.")
            st.rerun()


def _new_password() -> str:
    return st.text_input(
        "Their password", type="password", autocomplete="new-password", help=_PASSWORD_HELP
    )
