"""Showing what a role cannot do. The project's handle refuses it, whatever a page shows."""

from typing import Any

import streamlit as st

from laff_app.pages.shared import session
from laff_core.auth import permissions
from laff_core.frontend import Job, Role, role_refusal


def refusal(needed: Role, action: str = "do this") -> str | None:
    """Why this tab's user may not do what takes the role `needed`, if they may not."""
    return role_refusal(session.account().role, needed, action)


def may(needed: Role) -> bool:
    return refusal(needed) is None


def lock(needed: Role, disabled: bool = False, help: str | None = None) -> dict[str, Any]:
    """A widget's `disabled` and `help`."""
    reason = refusal(needed)
    return {"disabled": disabled or reason is not None, "help": reason or help}


def explain(needed: Role, action: str = "change anything here") -> None:
    if reason := refusal(needed, action):
        st.caption(f":material/lock: {reason}")


def to_cancel(job: Job) -> Role:
    return permissions.to_cancel(job.kind, job.params)
