"""One account of each role."""

from laff_core.auth.guard import guarded
from laff_core.auth.service import Accounts
from laff_core.auth.visitor import Visitor
from laff_core.roles import ROLES

PASSWORD = "seven hives by the river"


def add_team(workspace):
    """They are called viewer-1, curator-1 and admin-1."""
    accounts = Accounts(workspace)
    for role in ROLES:
        accounts.add(f"{role}-1", PASSWORD, role)
    return accounts


def visitor(accounts, name):
    return Visitor(accounts, accounts.logged_in, accounts.log_in(name, PASSWORD, "127.0.0.1"))


def handle(project, accounts, role):
    return guarded(project, visitor(accounts, f"{role}-1"))
