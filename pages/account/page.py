"""Who I am, and what I may change about that."""

import streamlit as st

from laff_app.pages.account.people import show_people
from laff_app.pages.account.tokens import show_tokens
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_core import InputError, Project
from laff_core.auth import passwords
from laff_core.auth.account_admin import AccountAdmin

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
    sections = {"Password": _password, "API tokens": show_tokens}
    if roles.may("admin"):
        sections = {"Accounts": show_people, **sections}
    for tab, section in zip(st.tabs(list(sections), width=900), sections.values(), strict=True):
        with tab, shown_errors():
            section(session.desk())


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
